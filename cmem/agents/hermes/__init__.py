"""Hermes Agent. It has no hooks or MCP servers for one run, so a wrapped run has those only once they are installed."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cmem import disk
from cmem.agents import config, options
from cmem.agents.base import Agent, Change, Env, Event, Launch, Plan, Trail
from cmem.agents.database import has_tables, reading
from cmem.agents.hermes import transcript as state
from cmem.agents.payload import mapping, string, to_event
from cmem.agents.plugin_files import is_our_server, removed, written
from cmem.errors import CmemError
from cmem.model import Found, Json, Report, Transcript

if TYPE_CHECKING:
    from cmem.agents.hermes.yamlfile import YamlFile

_ENABLED = ["plugins", "enabled", "cmem"]
_SERVER = ["mcp_servers", config.SERVER]
_MANIFEST = 'name: cmem\ndescription: "A memory shared with your other coding agents"\n'
_RESUMES = ("--resume", "-r", "--continue", "-c")
_TAKES_VALUE = (
    *_RESUMES,
    *("-z", "--oneshot", "-m", "--model", "--provider", "-t", "--toolsets", "-s", "--skills", "-p", "--profile"),
    "--usage-file",
)


class Hermes(Agent):
    name = "hermes"
    title = "Hermes Agent"
    brief_cap = 25_000  # an environment variable holds 128 kB

    def recognises(self, path: Path, head: bytes) -> bool:
        return has_tables(path, head, "sessions", "messages", "schema_version")

    def read(self, transcript: Transcript, cursor: Json | None, report: Report) -> Iterator[Found]:
        with reading(transcript.path) as database:
            yield from state.read(database, transcript.source, cursor)

    def history(self, env: Env) -> Iterable[Path]:
        root = _root(env)
        return [*root.glob("state.db"), *sorted(root.glob("profiles/*/state.db"))]

    def converses(self, argv: list[str]) -> bool:
        informs = options.given(argv, "-h", "--help", "-V", "--version")
        resumes = options.given(argv[:2], *_RESUMES)  # a title may follow, in several words
        return (resumes or options.words(argv, _TAKES_VALUE)[:1] in ([], ["chat"], ["acp"])) and not informs

    def launch(self, launch: Launch) -> Plan:
        """The brief joins the system prompt, with a mark by which the database tells this run's sessions."""
        home = _home(launch.env, _value(launch.argv, "--profile", "-p"))
        marks = {"database": str(home / "state.db"), "mark": f"(session {os.urandom(8).hex()})", "resumed": ""}
        try:
            theirs, hooked = _settings(home).value, _hooked(home) is not None
        except (CmemError, OSError):  # Hermes then runs on its defaults
            theirs, hooked = {}, False
        hint, persona = (string(mapping(theirs.get("agent")).get(key)) for key in ("environment_hint", "system_prompt"))
        hooked = hooked and not options.given(launch.argv, "--safe-mode", "--ignore-user-config")
        resumes = options.given(launch.argv, *_RESUMES) and not options.given(launch.argv, "-z", "--oneshot")
        full_screen = _is_full_screen(launch, theirs)
        hints = (launch.env.get("HERMES_ENVIRONMENT_HINT") or hint, "" if resumes else launch.brief, marks["mark"])
        env = {"HERMES_ENVIRONMENT_HINT": "\n\n".join(filter(None, hints))}
        if resumes:
            with suppress(CmemError, OSError):
                marks["resumed"] = _resumed(home, _value(launch.argv, *_RESUMES), "tui" if full_screen else "cli")
        if not resumes or not launch.brief:
            return Plan(launch.argv, env, marks=marks)
        # A resumed session keeps its stored system prompt. Only the classic prompt reads this other variable.
        if hooked or full_screen:
            notice = "" if hooked else "a resumed --tui session gets the brief only after `cmem install hermes`"
            return Plan(launch.argv, env, marks=marks, briefed=False, notice=notice)
        persona = launch.env.get("HERMES_EPHEMERAL_SYSTEM_PROMPT") or persona
        env["HERMES_EPHEMERAL_SYSTEM_PROMPT"] = f"{persona}\n\n{launch.brief}".strip()
        return Plan(launch.argv, env, marks=marks)

    def locate(self, trail: Trail) -> Iterable[Transcript]:
        path = trail.marks["database"]
        if not os.path.exists(path):
            return []
        with reading(path) as database:
            query = "SELECT id FROM sessions WHERE started_at >= ? AND instr(system_prompt, ?)"
            ours = {row[0] for row in database.execute(query, (trail.started - 1, trail.marks["mark"]))}
            ours.update(filter(None, [trail.marks["resumed"]]))
            sessions = {key: kin for each in sorted(ours) for key, kin in state.sessions(database, each).items()}
        for session in sessions.values():
            if session["parent_session_id"] in ours and session["started_at"] >= trail.started:
                ours.add(session["id"])
        roots = (session["root"] for session in sessions.values() if session["id"] in ours)
        return [Transcript(path, root) for root in dict.fromkeys(roots)]

    def event(self, payload: Json, env: Env) -> Event:
        event = to_event(payload)
        prompt = state.typed(event.prompt)
        return event._replace(
            kind="other" if event.prompt and not prompt else event.kind,
            transcript=Transcript(event.transcript.path, event.source) if event.transcript and event.source else None,
            prompt=prompt,
        )

    def answer(self, event: Event, context: str, notice: str) -> str:
        return context

    def install(self, cmem: list[str], env: Env) -> list[Change]:
        home = _home(env)
        settings = _settings(home)
        server = config.server_entry(cmem)
        if settings.has(*_SERVER) and not is_our_server(settings.get(*_SERVER)):
            raise CmemError(f"{settings.path} has another MCP server named cmem", "rename or remove it and try again")
        if any(settings.get(*_SERVER, field) != value for field, value in server.items()):
            settings.remove(_SERVER)
        settings.add(_ENABLED)
        # Hermes gives a server only the variables that are named, and leaves the name in place of an unset one.
        passed = {"CMEM_RUN": "${CMEM_RUN}", **{name: env[name] for name in ("CMEM_HOME",) if name in env}}
        settings.add(_SERVER, {**server, "env": passed})
        files = {
            "plugin.yaml": _MANIFEST,
            "__init__.py": Path(__file__).with_name("plugin.py").read_text("utf-8"),
            "cmem.json": json.dumps({"cmem": cmem, "platforms": state.OWN_DOORS}),
        }
        return written(_plugin(home), files) + settings.changes()

    def uninstall(self, env: Env) -> list[Change]:
        home = _home(env)
        settings = _settings(home)
        if is_our_server(settings.get(*_SERVER)):
            settings.remove(_SERVER)
        if not (files := removed(_plugin(home), "plugin.yaml", "__init__.py", "__pycache__/__init__.*.pyc")):
            return settings.changes()
        settings.remove(_ENABLED)
        return settings.changes() + files

    def installed(self, env: Env) -> list[str] | None:
        return _hooked(_home(env))


def _value(argv: list[str], *names: str) -> str:
    return next((value for value in options.values(argv, *names) if not value.startswith("-")), "")


def _given_home(env: Env) -> Path:
    return Path(env.get("HERMES_HOME") or Path(env.get("HOME") or Path.home(), ".hermes")).absolute()


def _root(env: Env) -> Path:
    home = _given_home(env)
    return home.parent.parent if home.parent.name == "profiles" else home


def _home(env: Env, profile: str = "") -> Path:
    """The folder of the profile that is named, else of the one in use."""
    root = _root(env)
    if not profile and root != _given_home(env):
        return _given_home(env)
    with suppress(OSError, ValueError):
        profile = profile or (root / "active_profile").read_text("utf-8").strip()
    return root if profile in ("", "default") else root / "profiles" / profile


def _plugin(home: Path) -> Path:
    return home / "plugins" / "cmem"


def _settings(home: Path) -> "YamlFile":
    from cmem.agents.hermes.yamlfile import YamlFile

    return YamlFile(home / "config.yaml")


def _hooked(home: Path) -> list[str] | None:
    cmem = disk.read_state(_plugin(home) / "cmem.json").get("cmem")
    settings = _settings(home)
    return cmem if settings.has(*_ENABLED) and not settings.has("plugins", "disabled", "cmem") else None


def _is_full_screen(launch: Launch, settings: Json) -> bool:
    preferred = launch.env.get("HERMES_TUI") == "1" or mapping(settings.get("display")).get("interface") == "tui"
    refused = options.given(launch.argv, "--cli", "-q", "--query")
    return options.given(launch.argv, "--tui") or (preferred and not refused)


def _resumed(home: Path, wanted: str, door: str) -> str:
    """The session that Hermes will pick: by id, by title, or the one last used."""
    named = "id = :it OR title = :it OR substr(title, 1, length(:it) + 2) = :it || ' #' ORDER BY id = :it DESC,"
    latest = """source IN ('cli', :it) ORDER BY source = :it DESC,
        coalesce((SELECT max(timestamp) FROM messages WHERE session_id = sessions.id), started_at) DESC,"""
    query = f"SELECT id FROM sessions WHERE {named if wanted else latest} started_at DESC LIMIT 1"
    with reading(str(home / "state.db")) as database:
        rows = database.execute(query, {"it": wanted or door})
        return next((string(row[0]) for row in rows), "")


AGENT = Hermes()
