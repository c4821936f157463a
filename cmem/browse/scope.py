"""The project being browsed, and the way into the store for each piece of work."""

from collections.abc import Callable
from pathlib import Path
from threading import RLock
from typing import NamedTuple, TypeVar

from cmem.model import Progress
from cmem.project import Cmem, Project

INDEX = RLock()
"""Held while the search index is in use: a process keeps one open copy, whose readers are not made for threads."""

_T = TypeVar("_T")


class Scope(NamedTuple):
    name: str | None  # None for the folder's project, which may not exist yet
    folder: Path
    progress: Progress | None = None

    def named(self, name: str) -> "Scope":
        return self._replace(name=name or self.name)

    def run(self, work: Callable[[Project], _T]) -> _T:
        """Run work on the project as last catalogued. The pulse refreshes the catalog, so the cursor stays quick."""
        return work(Cmem(progress=self.progress, current=False).project(self.name, self.folder))
