"""OpenClaw. Its turns run in a Gateway that serves many clients, or, in local mode, in the command itself.

Only local mode can be wrapped. Either way a plugin carries the brief and names the sessions.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cmem import disk
from cmem.agents import config, options
from cmem.agents.base import Agent, Change, Env, Event, Launch, Plan
from cmem.agents.database import has_tables, is_database, reading
from cmem.agents.handoff import private_file
from cmem.agents.openclaw import transcript as events
from cmem.agents.openclaw.json5 import Json5File
from cmem.agents.payload import string, to_event
from cmem.agents.plugin_files import OURS, is_our_server, removed, written
from cmem.errors import CmemError
from cmem.lines import decode
from cmem.model import Found, Json, Report, Transcript

_ENTRY = {"enabled": True, "hooks": {"allowConversationAccess": True}}
_SERVER = ("mcp", "servers", config.SERVER)
_TAKES_VALUE = ("--profile", "--container", "--log-level")
_PASSED = ("CMEM_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME")
_MANIFESTS = {
    "package.json": {"name": "cmem", "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.js"]}},
    "openclaw.plugin.json": {
        "id": "cmem",
        "description": "A memory shared with your other coding agents",
        "activation": {"onStartup": True},
        "configSchema": {"type": "object", "additionalProperties": False},
    },
}


class OpenClaw(Agent):
    name = "openclaw"
    title = "OpenClaw"
    hook_cap = 40_000
    after_install = "restart the Gateway, if one is running"

    def recognises(self, path: Path, head: bytes) -> bool:
        if has_tables(path, head, "session_windows", "transcript_events"):
            return True
        text = decode(head)  # other programs built on the same library write this format too
        ours = (path.parent.name == "sessions" and path.parent.parent.parent.name == "agents") or "openclaw" in text
        return ours and re.match(r'\s*\{\s*"type":\s*"session",\s*"version"', text) is not None

    def read(self, transcript: Transcript, cursor: Json | None, report: Report) -> Iterator[Found]:
        if is_database(transcript.path):
            with reading(transcript.path) as database:
                yield from events.read_database(database, transcript.source, cursor, report)
        else:
            yield from events.read_file(transcript.path, cursor, report)

    def history(self, env: Env) -> Iterable[Path]:
        for state in dict.fromkeys([_state(env), *sorted(_home(env).glob(".openclaw-*"))]):
            yield from sorted(state.glob("agents/*/agent/openclaw-agent.sqlite"))
            for index in sorted(state.glob("agents/*/sessions/sessions.json")):
                yield from _older_sessions(index)

    def converses(self, argv: list[str]) -> bool:
        informs = options.given(argv, "-h", "--help", "-V", "--version")
        command = next(iter(options.words(argv, _TAKES_VALUE)), "tui")
        return command in ("agent", "chat", "terminal", "tui", "resume") and not informs

    def launch(self, launch: Launch) -> Plan:
        """Settings for this run include the user's. They lie beside them, as OpenClaw finds much from that folder."""
        argv, plain = launch.argv, Plan(launch.argv, briefed=False)
        if not _is_local(argv):
            return plain._replace(
                notice="OpenClaw's Gateway runs this session, out of reach of `cmem start` and its options; "
                "`cmem install openclaw` gives it the memory, and `openclaw chat` can be wrapped"
            )
        profile = next(iter(options.values(argv, "--profile")), "dev" if options.given(argv, "--dev") else "")
        theirs = _settings(launch.env, profile)
        pinned = options.given(argv, "--config", "--isolated", "--auth-env-only", "--container")
        if pinned or theirs.get("plugins", "enabled") is False or _has(theirs, "plugins", "deny"):
            return plain._replace(notice="OpenClaw will not load cmem's plugin, so this run has no memory")
        ours = _overlay(launch, theirs, _plugin(launch.env, profile))
        path = theirs.path.with_name(f"cmem-run-{os.urandom(6).hex()}.json")
        disk.replace(path, json.dumps(ours).encode(), durable=False)
        roots = (launch.env.get("OPENCLAW_INCLUDE_ROOTS"), str(theirs.path.resolve().parent))  # it may be a link
        env = {"OPENCLAW_CONFIG_PATH": str(path), "OPENCLAW_INCLUDE_ROOTS": ":".join(filter(None, roots))}
        return plain._replace(env=env, litter=(str(path),))

    def event(self, payload: Json, env: Env) -> Event:
        event = to_event(payload)
        path, source = event.transcript.path if event.transcript else "", event.source
        if path and not source:  # the local terminal gives only the session's key
            with suppress(CmemError, OSError), reading(path) as database:
                source = events.current_session(database, string(payload.get("session_key")))
        transcript = Transcript(path, source) if path and source else None
        return event._replace(source=source, transcript=transcript, prompt=events.typed(event.prompt))

    def answer(self, event: Event, context: str, notice: str) -> str:
        return context

    def install(self, cmem: list[str], env: Env) -> list[Change]:
        settings, plugin = _settings(env), _plugin(env)
        if any(settings.get(*keys, "$include") for keys in ((), ("plugins",), ("mcp",))):
            raise CmemError(
                f"{settings.path} takes its plugins or MCP servers from an included file",
                "it was left alone; move those settings into it and try again",
            )
        if settings.get(*_SERVER) is not None and not is_our_server(settings.get(*_SERVER)):
            raise CmemError(f"{settings.path} has another MCP server named cmem", "rename or remove it and try again")
        if not _has(settings, "plugins", "load", "paths", item=str(plugin)):
            settings.append(["plugins", "load", "paths"], str(plugin))
        settings.set(["plugins", "entries", "cmem", "enabled"], True)
        settings.set(["plugins", "entries", "cmem", "hooks", "allowConversationAccess"], True)
        if settings.get("plugins", "allow") and not _has(settings, "plugins", "allow"):
            settings.append(["plugins", "allow"], "cmem")
        passed = {name: env[name] for name in _PASSED if name in env}
        server = {**config.server_entry(cmem), "cwd": _workspace(settings, env), **({"env": passed} if passed else {})}
        for field, value in server.items():
            settings.set([*_SERVER, field], value)
        return written(plugin, _files(cmem)) + settings.changes()

    def uninstall(self, env: Env) -> list[Change]:
        settings, plugin = _settings(env), _plugin(env)
        if is_our_server(settings.get(*_SERVER)):
            settings.remove(_SERVER)
        if _has(settings, "plugins", "load", "paths", item=str(plugin)):
            settings.remove(["plugins", "entries", "cmem"])
            for keys, item in ((("plugins", "allow"), "cmem"), (("plugins", "load", "paths"), str(plugin))):
                if _has(settings, *keys, item=item):
                    settings.remove([*keys, settings.get(*keys).index(item)])
        return settings.changes() + removed(plugin, "index.js", *_MANIFESTS)

    def installed(self, env: Env) -> list[str] | None:
        return _installed(_settings(env), _plugin(env))


def _is_local(argv: list[str]) -> bool:
    words = options.words(argv, _TAKES_VALUE)
    return words[:1] in (["chat"], ["terminal"]) or words[:2] == ["agent", "exec"] or options.given(argv, "--local")


def _overlay(launch: Launch, theirs: Json5File, plugin: Path) -> Json:
    """OpenClaw merges objects with the included ones and joins lists, so nothing that is there may be repeated."""
    ours: Json = {"$include": [str(theirs.path)]} if theirs.path.exists() else {}
    if not _installed(theirs, plugin):
        for name, text in _files(launch.cmem).items():
            private_file(text, launch.runtime, f"plugin/{name}")
        ours["plugins"] = {"load": {"paths": [str(launch.runtime / "plugin")]}, "entries": {"cmem": _ENTRY}}
        if theirs.get("plugins", "allow"):
            ours["plugins"]["allow"] = ["cmem"]
    server = theirs.get(*_SERVER)
    if launch.mcp and (server is None or is_our_server(server)):
        names = (name for name, value in launch.env.items() if value and (name in _PASSED or name.startswith("CMEM_")))
        passed = {name: f"${{{name}}}" for name in names}  # by name, as a value may be a secret
        entry = {**({} if server else config.server_entry(launch.cmem)), "cwd": str(launch.folder), "env": passed}
        ours["mcp"] = {"servers": {config.SERVER: entry}}
    return ours


def _home(env: Env) -> Path:
    home = env.get("HOME") or str(Path.home())
    return Path(re.sub(r"^~(?=/|$)", lambda _: home, env.get("OPENCLAW_HOME") or home))


def _path(text: str, env: Env) -> Path:
    return _home(env) / text[2:] if text.startswith("~/") else Path(text).absolute()


def _state(env: Env, profile: str = "") -> Path:
    profile = profile or env.get("OPENCLAW_PROFILE", "")
    suffix = "" if profile in ("", "default") else f"-{profile}"
    return _path(env.get("OPENCLAW_STATE_DIR") or f"~/.openclaw{suffix}", env)


def _settings(env: Env, profile: str = "") -> Json5File:
    return Json5File(_path(env.get("OPENCLAW_CONFIG_PATH") or str(_state(env, profile) / "openclaw.json"), env))


def _plugin(env: Env, profile: str = "") -> Path:
    return _state(env, profile) / "cmem-plugin"


def _workspace(settings: Json5File, env: Env) -> str:
    chosen = string(settings.get("agents", "defaults", "workspace")) or env.get("OPENCLAW_WORKSPACE_DIR")
    return str(_path(chosen, env) if chosen else _state(env) / "workspace")


def _files(cmem: list[str]) -> dict[str, str]:
    """OpenClaw runs a copy of the script, away from the other files, so the script holds its own settings."""
    settings = json.dumps({"cmem": cmem, "notOwn": events.NOT_OWN})
    script = Path(__file__).with_name("plugin.js").read_text("utf-8").replace("= {};", f"= {settings};", 1)
    return {OURS: settings, "index.js": script, **{name: json.dumps(value) for name, value in _MANIFESTS.items()}}


def _has(settings: Json5File, *keys: str, item: str = "cmem") -> bool:
    return isinstance(items := settings.get(*keys), list) and item in items


def _installed(settings: Json5File, plugin: Path) -> list[str] | None:
    loaded = _has(settings, "plugins", "load", "paths", item=str(plugin))
    enabled = settings.get("plugins", "entries", "cmem", "enabled")
    return disk.read_state(plugin / OURS).get("cmem") if loaded and enabled else None


def _older_sessions(index: Path) -> list[Path]:
    """The files beside an older version's index, less those that it lists under a key that is not the user's own."""
    entries = disk.read_state(index).items()
    others = {each.get("sessionId") for key, each in entries if isinstance(each, dict) and not events.is_own(key)}
    return [path for path in sorted(index.parent.glob("*.jsonl")) if path.name[:36] not in others]


AGENT = OpenClaw()
