"""Claude Code. Reading and launching are in modules of their own, so that a hook imports only what it uses."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from cmem.agents.base import Agent, Change, Env, Event, Launch, Plan, Trail
from cmem.agents.payload import to_answer, to_event
from cmem.model import Found, Json, Report, Transcript

HOOKS = {event: {"timeout": 10} for event in ("SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "SessionEnd")}
PLUGIN = "cmem@cmem"  # as the repository's marketplace installs it


def config_folder(env: Env) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or _home(env) / ".claude").expanduser().absolute()


def _home(env: Env) -> Path:
    return Path(env.get("HOME") or Path.home())


def _servers_file(env: Env) -> Path:
    return (config_folder(env) if env.get("CLAUDE_CONFIG_DIR") else _home(env)) / ".claude.json"


class Claude(Agent):
    name = "claude"
    title = "Claude Code"
    after_install = "restart Claude Code to load the hooks"

    def recognises(self, path: Path, head: bytes) -> bool:
        from cmem.agents.claude.transcript import recognises

        return recognises(head)

    def is_part(self, path: Path, head: bytes) -> bool:
        beside = "tool-results" in path.parts[-3:-1] or path.name.endswith(".meta.json")
        return beside or b'"isSidechain":true' in head.partition(b"\n")[0].replace(b" ", b"")

    def read(self, transcript: Transcript, cursor: Json | None, report: Report) -> Iterator[Found]:
        from cmem.agents.claude.transcript import read

        return read(transcript.path, cursor, report)

    def history(self, env: Env) -> Iterable[Path]:
        paths = config_folder(env).glob("projects/*/*.jsonl")
        return sorted(path for path in paths if not path.name.startswith("agent-"))  # subagents, in older versions

    def memories(self, env: Env) -> Iterable[Path]:
        return sorted(config_folder(env).glob("projects/*/memory/**/*.md"))

    def converses(self, argv: list[str]) -> bool:
        from cmem.agents.claude.launch import converses

        return converses(argv)

    def launch(self, launch: Launch) -> Plan:
        from cmem.agents.claude.launch import plan

        return plan(launch, config_folder(launch.env), HOOKS)

    def locate(self, trail: Trail) -> Iterable[Transcript]:
        from cmem.agents.claude.trail import locate

        return locate(trail)

    def event(self, payload: Json, env: Env) -> Event:
        event = to_event(payload)
        if event.name == "StopFailure":  # its last message is the API's error, which no turn will hold
            return event._replace(reply="")
        if event.prompt:
            from cmem.agents.claude.transcript import typed

            return event._replace(prompt=typed(event.prompt))
        return event

    def answer(self, event: Event, context: str, notice: str) -> str:
        return to_answer(event, context, notice)

    def install(self, cmem: list[str], env: Env) -> list[Change]:
        from cmem.agents import config
        from cmem.agents.jsonfile import JsonFile

        settings, servers = JsonFile(config_folder(env) / "settings.json"), JsonFile(_servers_file(env))
        config.add_hooks(settings, cmem, self.name, HOOKS)
        config.add_server(servers, {"type": "stdio", **config.server_entry(cmem)})
        return settings.changes() + servers.changes()

    def uninstall(self, env: Env) -> list[Change]:
        from cmem.agents import config
        from cmem.agents.jsonfile import JsonFile

        settings, servers = JsonFile(config_folder(env) / "settings.json"), JsonFile(_servers_file(env))
        config.remove_hooks(settings, self.name)
        config.remove_server(servers)
        return settings.changes() + servers.changes()

    def installed(self, env: Env) -> list[str] | None:
        from cmem.agents import config
        from cmem.agents.jsonfile import JsonFile

        settings = JsonFile(config_folder(env) / "settings.json")
        return config.hooked_cmem(settings, self.name) or (["cmem"] if settings.get("enabledPlugins", PLUGIN) else None)


AGENT = Claude()
