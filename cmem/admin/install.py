"""Carrying out the changes to an agent's files that `install` and `uninstall` ask for."""

import os
from collections.abc import Iterator
from contextlib import suppress
from difflib import unified_diff
from itertools import takewhile
from pathlib import Path

from cmem import disk
from cmem.agents.base import Change
from cmem.lines import decode
from cmem.state import due

_XDG = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")


def command() -> list[str]:
    """What runs cmem, with the variables that choose our folders, which an agent launched from an editor may lack."""
    names = ("CMEM_HOME",) if os.environ.get("CMEM_HOME") else _XDG
    given = [f"{name}={Path(os.environ[name]).expanduser().absolute()}" for name in names if os.environ.get(name)]
    return ["/usr/bin/env", *given, *due.command()] if given else due.command()


def carry_out(changes: list[Change], dry_run: bool) -> Iterator[tuple[Path, str]]:
    """Each file that differs, with its diff or with what was done to it."""
    for change in (each for each in changes if _content(each.path) != each.content):
        if dry_run:
            yield change.path, _diff(change)
        else:
            _apply(change)
            yield change.path, f"{'Removed' if change.content is None else 'Wrote'} {change.path}"


def _diff(change: Change) -> str:
    before, after = (decode(data or b"").splitlines() for data in (_content(change.path), change.content))
    return "\n".join(unified_diff(before, after, str(change.path), str(change.path), n=1, lineterm=""))


def _apply(change: Change) -> None:
    path, content = change
    if content is None:
        path.unlink()
        with suppress(OSError):  # our own folders go once they are empty
            for folder in takewhile(_is_ours, path.parents):
                folder.rmdir()
    elif os.path.lexists(path):
        disk.replace_users_file(path, content)
    else:
        disk.replace(path, content)


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _is_ours(folder: Path) -> bool:
    return (folder.parent if folder.name == "__pycache__" else folder).name in ("cmem", "cmem-plugin")
