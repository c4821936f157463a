"""Hermes's environment for one wrapped run. The brief joins the system prompt, with a mark that names the run."""

import os
from contextlib import suppress
from pathlib import Path

from cmem.agents import config, options
from cmem.agents.base import Launch, Plan
from cmem.agents.database import reading
from cmem.agents.delivery import paragraphs
from cmem.agents.hermes import settings
from cmem.agents.hermes.conventions import RESUMING, home
from cmem.agents.payload import mapping, string
from cmem.errors import CmemError
from cmem.model import Json

_HINT = "HERMES_ENVIRONMENT_HINT"
_PERSONA = "HERMES_EPHEMERAL_SYSTEM_PROMPT"


def plan(launch: Launch) -> Plan:
    argv = launch.argv
    folder = home(launch.env, _value(argv, "--profile", "-p"))
    marks = {"database": str(folder / "state.db"), "mark": f"(session {os.urandom(8).hex()})", "resumed": ""}
    try:
        file = settings.load(folder)
        theirs, hooked = file.value, config.can_run(settings.hooked_cmem(file))
    except (CmemError, OSError):  # Hermes then runs on its defaults
        theirs, hooked = {}, False
    hooked = hooked and not options.given(argv, "--safe-mode", "--ignore-user-config")
    resumes = options.given(argv, *RESUMING) and not options.given(argv, "-z", "--oneshot")
    full_screen = _is_full_screen(launch, theirs)
    hint = launch.env.get(_HINT) or string(mapping(theirs.get("agent")).get("environment_hint"))
    env = {_HINT: paragraphs(hint, "" if resumes else launch.brief, marks["mark"])}
    if resumes:
        with suppress(CmemError, OSError):
            marks["resumed"] = _resumed(folder, _value(argv, *RESUMING), "tui" if full_screen else "cli")
    if not resumes or not launch.brief:
        return Plan(argv, env, marks=marks)
    # A resumed session keeps its stored system prompt, so use the persona. The full-screen interface ignores it.
    if hooked or full_screen:
        notice = "" if hooked else "a resumed --tui session gets the brief only after `cmem install hermes`"
        return Plan(argv, env, marks=marks, briefed=False, notice=notice)
    persona = launch.env.get(_PERSONA) or string(mapping(theirs.get("agent")).get("system_prompt"))
    return Plan(argv, env | {_PERSONA: paragraphs(persona, launch.brief)}, marks=marks)


def _value(argv: list[str], *names: str) -> str:
    """An option's value. Some options may go without one, so a following option does not count."""
    return next((value for value in options.values(argv, *names) if not value.startswith("-")), "")


def _is_full_screen(launch: Launch, theirs: Json) -> bool:
    preferred = launch.env.get("HERMES_TUI") == "1" or mapping(theirs.get("display")).get("interface") == "tui"
    refused = options.given(launch.argv, "--cli", "-q", "--query")
    return options.given(launch.argv, "--tui") or (preferred and not refused)


def _resumed(folder: Path, wanted: str, door: str) -> str:
    """The session that Hermes will pick: by id, by title, or the one last used."""
    named = "id = :it OR title = :it OR substr(title, 1, length(:it) + 2) = :it || ' #' ORDER BY id = :it DESC,"
    latest = """source IN ('cli', :it) ORDER BY source = :it DESC,
        coalesce((SELECT max(timestamp) FROM messages WHERE session_id = sessions.id), started_at) DESC,"""
    query = f"SELECT id FROM sessions WHERE {named if wanted else latest} started_at DESC LIMIT 1"
    with reading(str(folder / "state.db")) as database:
        rows = database.execute(query, {"it": wanted or door})
        return next((string(row[0]) for row in rows), "")
