"""OpenCode. One plugin file is all that `install` adds; a wrapped run names the same plugin in its environment."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cmem.agents import options
from cmem.agents.base import Agent, Change, Env, Event, Launch, Plan, Trail
from cmem.agents.payload import mapping, to_event
from cmem.errors import CmemError
from cmem.lines import decode
from cmem.model import Found, Json, Report, Transcript

_COMMANDS = (
    *("completion", "mcp", "attach", "debug", "providers", "auth", "agent", "upgrade", "uninstall", "models", "stats"),
    *("export", "import", "github", "session", "plugin", "plug", "db"),
)
_VALUED = ("--log-level", "--port", "--hostname", "-m", "--model", "-s", "--session", "--prompt", "--agent")
_COMMAND_LINE = r"(?m)^const CMEM = (\[.*\]);$"
_PURE = "without plugins OpenCode does not tell which session is this run's, so it is left to `cmem import`"


def _folder(env: Env, variable: str, default: str) -> Path:
    return Path(env.get(variable) or Path(env.get("HOME") or Path.home(), default), "opencode").absolute()


def _databases(env: Env) -> list[Path]:
    """The one in use comes first. A build from another release channel has a database of its own."""
    data = _folder(env, "XDG_DATA_HOME", ".local/share")
    if chosen := env.get("OPENCODE_DB"):
        return [data / chosen]
    found = (path for path in data.glob("opencode*.db") if path.is_file())
    return sorted(found, key=_last_written, reverse=True) or [data / "opencode.db"]


def _last_written(database: Path) -> float:
    return max(path.stat().st_mtime for path in (database, Path(f"{database}-wal")) if path.exists())


def _plugin_path(env: Env) -> Path:
    folder = env.get("OPENCODE_CONFIG_DIR") or _folder(env, "XDG_CONFIG_HOME", ".config")
    return Path(folder, "plugins", "cmem.js").absolute()


def _plugin(cmem: list[str]) -> str:
    text = Path(__file__).with_name("plugin.js").read_text(encoding="utf-8")
    return re.sub(_COMMAND_LINE, lambda _: f"const CMEM = {json.dumps(cmem)};", text)


class OpenCode(Agent):
    name = "opencode"
    title = "OpenCode"
    hook_cap = 100_000

    def recognises(self, path: Path, head: bytes) -> bool:
        from cmem.agents.database import has_tables

        if has_tables(path, head, "session", "message", "part"):
            return True
        text = decode(head)
        start = "".join(text[:2048].split())
        if start.startswith("{"):
            described = '"projectID":' in start and '"directory":' in start
            return described and (start.startswith('{"info":') or path.absolute().parent.parent.name == "session")
        return path.suffix == ".sql" and bool(
            re.search(r"CREATE TABLE \W?(?:part|message)\W?\s*\([^;]*session_id", text)
        )

    def is_part(self, path: Path, head: bytes) -> bool:
        """Its older storage has a file for each message and part, which are read through their session's."""
        for folder in path.absolute().parents[:3]:
            if all((folder / name).is_dir() for name in ("session", "message", "part")):
                return not path.absolute().is_relative_to(folder / "session") or b'"parentID"' in head
        return False

    def read(self, transcript: Transcript, cursor: Json | None, report: Report) -> Iterator[Found]:
        from cmem.agents.opencode import storage

        return storage.read(transcript, cursor, report)

    def history(self, env: Env) -> Iterable[Path]:
        older = _folder(env, "XDG_DATA_HOME", ".local/share").glob("storage/session/*/*.json")
        return [*filter(Path.is_file, _databases(env)), *sorted(older)]

    def converses(self, argv: list[str]) -> bool:
        manages = any(word in _COMMANDS for word in options.words(argv, _VALUED)[:1])
        return not manages and not options.given(argv, "-h", "--help", "-v", "--version", "--attach")

    def launch(self, launch: Launch) -> Plan:
        from cmem.agents.handoff import hand_over, private_file

        try:
            settings = mapping(json.loads(launch.env.get("OPENCODE_CONFIG_CONTENT") or "{}"))
        except ValueError:
            raise CmemError("OPENCODE_CONFIG_CONTENT is not plain JSON", "take out its comments") from None
        # OpenCode joins these lists to those in the user's files.
        plugin = Path(private_file(_plugin(launch.cmem), launch.runtime, "cmem.js"))
        settings["plugin"] = [*settings.get("plugin", ()), plugin.as_uri()]
        fds: tuple[int, ...] = ()
        if launch.brief:
            brief, fds = hand_over(launch.brief, launch.runtime, "brief.md", inherits=False)
            settings["instructions"] = [*settings.get("instructions", ()), brief]
        if launch.mcp:
            settings["mcp"] = {"cmem": {"type": "local", "command": [*launch.cmem, "mcp"]}, **settings.get("mcp", {})}
        sessions = private_file("", launch.runtime, "sessions")
        pure = options.given(launch.argv, "--pure") or launch.env.get("OPENCODE_PURE") in ("1", "true")
        places = {name: launch.env.get(name, "") for name in ("HOME", "XDG_DATA_HOME", "OPENCODE_DB")}
        return Plan(
            launch.argv,
            {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "CMEM_OPENCODE_SESSIONS": sessions},
            fds=fds,
            marks={"sessions": sessions, "places": places},
            notice=_PURE if pure else "",
        )

    def locate(self, trail: Trail) -> Iterable[Transcript]:
        """The plugin notes each session before its first prompt is stored."""
        with suppress(OSError, KeyError):
            sessions = Path(trail.marks["sessions"]).read_text().split()
            return [Transcript(str(_databases(trail.marks["places"])[0]), one) for one in dict.fromkeys(sessions)]
        return []

    def event(self, payload: Json, env: Env) -> Event:
        event = to_event(payload)
        transcript = Transcript(str(_databases(env)[0]), event.source) if event.source else None
        return event._replace(transcript=transcript)

    def answer(self, event: Event, context: str, notice: str) -> str:
        return json.dumps({"context": context, "notice": notice}, ensure_ascii=False) if context or notice else ""

    def install(self, cmem: list[str], env: Env) -> list[Change]:
        path, content = _plugin_path(env), _plugin(cmem).encode()
        if path.exists() and not self.installed(env):
            raise CmemError(f"{path} is another plugin", "rename or remove it and try again")
        return [] if path.exists() and path.read_bytes() == content else [Change(path, content)]

    def uninstall(self, env: Env) -> list[Change]:
        return [Change(_plugin_path(env), None)] if self.installed(env) else []

    def installed(self, env: Env) -> list[str] | None:
        with suppress(FileNotFoundError, ValueError):
            if found := re.search(_COMMAND_LINE, decode(_plugin_path(env).read_bytes())):
                return [str(word) for word in json.loads(found[1])]
        return None


AGENT = OpenCode()
