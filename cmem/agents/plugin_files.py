"""A folder that cmem fills for an agent whose hooks are plugins. Its cmem.json shows that it is ours."""

from collections.abc import Mapping
from pathlib import Path

from cmem import disk
from cmem.agents.base import Change, taken

OURS = "cmem.json"


def written(folder: Path, files: Mapping[str, str]) -> list[Change]:
    """The changes that write a plugin. `OURS` is written first and removed last, so an interrupted run can resume."""
    if not (folder / OURS).exists() and any((folder / name).exists() for name in files):
        raise taken(folder, "holds another plugin")
    changes = (Change(folder / name, files[name].encode()) for name in sorted(files, key=lambda name: name != OURS))
    return [change for change in changes if not change.path.exists() or change.path.read_bytes() != change.content]


def removed(folder: Path, *patterns: str) -> list[Change]:
    if not (folder / OURS).exists():
        return []
    return [Change(path, None) for pattern in (*patterns, OURS) for path in sorted(folder.glob(pattern))]


def cmem_of(folder: Path) -> list[str] | None:
    """The command that the plugin runs."""
    return disk.read_state(folder / OURS, {"cmem": [str]}).get("cmem")
