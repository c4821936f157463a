"""A folder that cmem fills for an agent whose hooks are plugins. Its cmem.json shows that it is ours."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cmem.agents.base import Change
from cmem.agents.payload import mapping
from cmem.errors import CmemError

OURS = "cmem.json"


def written(folder: Path, files: Mapping[str, str]) -> list[Change]:
    if not (folder / OURS).exists() and any((folder / name).exists() for name in files):
        raise CmemError(f"{folder} holds another plugin", "rename or remove it and try again")
    changes = (Change(folder / name, files[name].encode()) for name in sorted(files, key=lambda name: name != OURS))
    return [change for change in changes if not change.path.exists() or change.path.read_bytes() != change.content]


def removed(folder: Path, *patterns: str) -> list[Change]:
    ours = (folder / OURS).exists()
    return [Change(path, None) for pattern in (*patterns, OURS) if ours for path in sorted(folder.glob(pattern))]


def is_our_server(entry: Any) -> bool:
    """Whether an MCP server's entry, wherever the agent keeps it, runs cmem."""
    command, args = mapping(entry).get("command"), mapping(entry).get("args")
    words = [os.path.basename(str(word)) for word in (command, *(args if isinstance(args, list) else ()))]
    return words[-2:] == ["cmem", "mcp"]
