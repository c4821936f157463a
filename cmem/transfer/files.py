"""Which files an import covers."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from cmem import agents
from cmem.errors import CmemError, explain
from cmem.model import Report
from cmem.transfer.formats import claude_mem

_SKIPPED_FOLDERS = {".git", "node_modules", "__pycache__", ".venv"}


class File(NamedTuple):
    path: Path
    named: bool = False  # the user named this file, and not just a folder above it


def histories(report: Report) -> list[File]:
    """claude-mem's database comes last, as a real transcript of the same session is better."""
    transcripts: list[Path] = []
    memories: list[Path] = []
    for agent in map(agents.named, agents.NAMES):
        try:
            transcripts += agent.history(os.environ)
            memories += agent.memories(os.environ)
        except OSError as error:
            report(f"could not look for {agent.title}'s history: {explain(error).message}")
    database = claude_mem.default_path(os.environ)
    return [File(path) for path in (*transcripts, *memories, *filter(Path.is_file, [database]))]


def expand(paths: Iterable[Path]) -> Iterator[File]:
    for path in paths:
        if path.is_dir():
            yield from map(File, _under(path))
        elif path.is_file():
            yield File(path, named=True)
        elif path.exists():
            raise CmemError(f"{path} is not a regular file", "`cmem import -` reads a pipe")
        else:
            raise CmemError(f"there is no file or folder {path}", "check the path")


def _under(top: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(set(inner) - _SKIPPED_FOLDERS)
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(names)))
