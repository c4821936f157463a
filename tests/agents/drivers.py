"""How to set up and drive Codex, Gemini CLI, OpenCode and aider, so that one test can run against each."""

import json

from tests.agents.harness import CMEM, install


class Driver:
    """An agent in a lab, pointed at the mock and with its first-run questions answered."""

    name = ""
    flags = ()
    ready = ""  # on the screen once a prompt can be typed
    clear = "/clear"
    compact, compacted = "/compact", ""  # the command, and what shows that it is done
    quit = "/quit"

    def __init__(self, lab):
        install(self.name)
        self.lab, self.machine, self.mock = lab, lab.machine, lab.mock
        self.home, self.folder = lab.machine.home, lab.machine.folder
        self.prepare()

    def write(self, path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
        return path

    def command(self, args, wrap):
        """`wrap` holds the options of `cmem start`, or is None to run the agent on its own."""
        return [*([] if wrap is None else [*CMEM, "start", *wrap, "--"]), self.name, *self.flags, *args]

    def run(self, *args, wrap=(), **options):
        return self.lab.run(*self.command(args, wrap), **options)

    def terminal(self, *args, wrap=()):
        return self.lab.terminal(*self.command(args, wrap))

    def open(self, *args, wrap=()):
        terminal = self.terminal(*args, wrap=wrap)
        terminal.wait(self.ready)
        return terminal

    def close(self, terminal):
        terminal.enter(self.quit)
        assert terminal.exit_status() == 0

    def start_afresh(self, terminal):
        terminal.enter(self.clear)
        terminal.until(lambda: self.cleared(terminal.text), "a cleared conversation")

    def cleared(self, screen):
        return "Answer " not in screen and self.ready in screen

    def compress(self, terminal):
        terminal.enter(self.compact)
        terminal.wait(self.compacted)

    def hook(self):
        self.machine.run("install", self.name)


class Codex(Driver):
    name = "codex"
    ready = "mock-model default"
    compacted = "Context compacted"

    def prepare(self):
        self.lab.env["MOCK_API_KEY"] = "dummy"
        self.settings = self.write(
            self.home / ".codex" / "config.toml",
            f"""\
model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
developer_instructions = "OWN-INSTRUCTIONS"
mcp_optional_startup_grace_ms = 60_000 # a busy machine starts the server slowly

[analytics]
enabled = false

[features]
plugins = false
apps = false
daemon_updates = false
daemon_auto_start = false

[model_providers.mock]
name = "mock"
base_url = "{self.mock.url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"

[projects."{self.folder}"]
trust_level = "trusted"
""",
        )

    def once(self, prompt):
        return ["exec", "--sandbox", "danger-full-access", prompt]

    def again(self, prompt):
        return ["exec", "resume", "--last", prompt]

    def fork(self, source, prompt):
        return ["exec", "fork", source, prompt]

    def shell(self, command):
        return {"tool": "exec_command", "input": {"cmd": command}}

    def approve_hooks(self, terminal):
        terminal.wait("Hooks need review")
        terminal.until(lambda: "Trust all" in terminal.text)
        terminal.send("2")
        terminal.send("\r")
        terminal.until(lambda: "Hooks need review" not in terminal.text)
        terminal.wait(self.ready)

    def hook(self):
        super().hook()
        terminal = self.terminal(wrap=None)
        self.approve_hooks(terminal)
        self.close(terminal)


class Gemini(Driver):
    name = "gemini"
    ready = "Type your message"
    compact, compacted = "/compress", "compressed from"

    def prepare(self):
        # A fixed model spares the router's extra request.
        self.lab.env.update(GOOGLE_GEMINI_BASE_URL=self.mock.url, GEMINI_API_KEY="dummy", GEMINI_MODEL="gemini-2.5-pro")
        self.settings = self.write(
            self.home / ".gemini" / "settings.json",
            {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
                "privacy": {"usageStatisticsEnabled": False},
                "telemetry": {"enabled": False},
            },
        )
        self.write(self.home / ".gemini" / "trustedFolders.json", {str(self.folder): "TRUST_FOLDER"})
        self.write(self.home / ".gemini" / "GEMINI.md", "OWN-INSTRUCTIONS")

    def once(self, prompt):
        return ["--yolo", "-p", prompt]

    def again(self, prompt):
        return ["--resume", "latest", "-p", prompt]

    def shell(self, command):
        return {"tool": "run_shell_command", "input": {"command": command}}


class OpenCode(Driver):
    name = "opencode"
    ready = "Ask anything"
    clear = "/new"
    compacted = "Compaction ·"
    quit = "/exit"

    def prepare(self):
        switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        self.lab.env.update({f"OPENCODE_DISABLE_{name}": "1" for name in switches}, npm_config_offline="true")
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.mock.url}/v1", "apiKey": "dummy"},
            "models": {"m": {"limit": {"context": 200_000, "output": 8_000}}},
        }
        self.settings = self.write(
            self.home / ".config" / "opencode" / "opencode.json",
            {
                "$schema": "https://opencode.ai/config.json",  # else OpenCode adds it
                "model": "mock/m",
                "share": "disabled",
                "autoupdate": False,
                "enabled_providers": ["mock"],
                "provider": {"mock": provider},
                "instructions": [str(self.write(self.home / "own.md", "OWN-INSTRUCTIONS"))],
            },
        )

    def once(self, prompt):
        return ["run", prompt]

    def again(self, prompt):
        return ["run", "--continue", prompt]

    def fork(self, source, prompt):
        return ["run", "--session", source, "--fork", prompt]

    def shell(self, command):
        return {"tool": "bash", "input": {"command": command, "description": "Run it"}}


class Aider(Driver):
    name = "aider"
    flags = (
        *("--model", "openai/gpt-4o", "--no-analytics", "--no-check-update", "--no-show-release-notes"),
        *("--no-show-model-warnings", "--no-gitignore", "--map-tokens", "0"),
    )
    ready = "\n>"
    clear = "/reset"

    def prepare(self):
        self.lab.env.update(OPENAI_API_BASE=f"{self.mock.url}/v1", OPENAI_API_KEY="dummy")
        self.lab.env["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
        # A fresh cache of prices keeps aider from fetching one.
        self.write(self.home / ".aider" / "caches" / "model_prices_and_context_window.json", {"mock": {}})
        own = self.write(self.home / "own.md", "OWN-INSTRUCTIONS")
        self.settings = self.write(self.home / ".aider.conf.yml", f"read: [{own}]\n")

    def once(self, prompt):
        return ["--yes-always", "--message", prompt]

    def again(self, prompt):
        return ["--restore-chat-history", "--message", prompt]

    def cleared(self, screen):
        return "chat history cleared" in screen


DRIVERS = {driver.name: driver for driver in (Codex, Gemini, OpenCode, Aider)}
