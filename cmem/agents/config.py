"""Our entries in an agent's settings: hooks in the shape that Claude Code gave them, and the MCP server.

Each function edits a `JsonFile`, whose `changes()` is what `install` and `uninstall` return. What such hooks send and
answer is in `payload.py`; `handoff.py` passes text to an agent off argv.
"""

import os
import shlex
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from cmem.agents.jsonfile import JsonFile
from cmem.errors import CmemError
from cmem.model import Json

SERVER = "cmem"
Events = Mapping[str, Json]
"""An event's name to its hook's other fields, such as the timeout."""


def hook_command(cmem: list[str], agent: str) -> str:
    return shlex.join([*cmem, "hook", agent])


def cmem_in(command: Any, agent: str) -> list[str] | None:
    """The cmem that a hook's command line runs, wherever it lives; None for someone else's hook."""
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return None
    ours = len(words) > 2 and words[-2:] == ["hook", agent] and os.path.basename(words[-3]) == "cmem"
    return words[:-2] if ours and not {";", "&&", "||", "|"} & set(words) else None


def hook_table(cmem: list[str], agent: str, events: Events) -> Json:
    """The value of a `hooks` key that holds ours alone."""
    hook = {"type": "command", "command": hook_command(cmem, agent)}
    return {event: [{"hooks": [{**hook, **fields}]}] for event, fields in events.items()}


def add_hooks(file: JsonFile, cmem: list[str], agent: str, events: Events) -> None:
    """A hook of ours that is there already keeps its place and whatever the user has tuned."""
    for event, (group,) in hook_table(cmem, agent, events).items():
        places = [place for place in _our_hooks(file, agent) if place[1] == event]
        for place in places:
            file.set([*place, "command"], hook_command(cmem, agent))
        if not places:
            file.append(["hooks", event], group)


def remove_hooks(file: JsonFile, agent: str) -> None:
    for place in reversed(_our_hooks(file, agent)):
        alone = len(file.get(*place[:-1])) == 1
        file.remove(place[:-2] if alone else place)


def hooked_cmem(file: JsonFile, agent: str) -> list[str] | None:
    return next((cmem_in(file.get(*place, "command"), agent) for place in _our_hooks(file, agent)), None)


def server_entry(cmem: list[str]) -> Json:
    return {"command": cmem[0], "args": [*cmem[1:], "mcp"]}


def add_server(file: JsonFile, entry: Json, key: str = "mcpServers") -> None:
    if file.get(key, SERVER) is None:
        file.set([key, SERVER], entry)
    elif has_server(file, key):
        for field, value in entry.items():
            file.set([key, SERVER, field], value)
    else:
        raise CmemError(f"{file.path} has another MCP server named {SERVER}", "rename or remove it and try again")


def remove_server(file: JsonFile, key: str = "mcpServers") -> None:
    if has_server(file, key):
        file.remove([key, SERVER])


def has_server(file: JsonFile, key: str = "mcpServers") -> bool:
    parts = (file.get(key, SERVER, field) for field in ("command", "args"))
    words = [os.path.basename(str(word)) for part in parts for word in (part if isinstance(part, list) else [part])]
    return ("cmem", "mcp") in pairwise(words)


def _our_hooks(file: JsonFile, agent: str) -> list[list[str | int]]:
    table = file.get("hooks")
    return [
        ["hooks", event, group, "hooks", hook]
        for event in (table if isinstance(table, dict) else ())
        for group in _indexes(table[event])
        for hook in _indexes(file.get("hooks", event, group, "hooks"))
        if cmem_in(file.get("hooks", event, group, "hooks", hook, "command"), agent)
    ]


def _indexes(items: Any) -> range:
    return range(len(items) if isinstance(items, list) else 0)
