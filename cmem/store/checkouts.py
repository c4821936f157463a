"""What this device knows of its folders: each repository's marks, and the project last given to `start` there."""

import os
from contextlib import suppress
from pathlib import Path

from cmem import disk
from cmem.git import repository_of
from cmem.model import make_id
from cmem.settings import usable_name


class Checkout:
    def __init__(self, folder: Path, state: Path) -> None:
        self.folder = Path(os.path.realpath(folder))
        self.repository = repository_of(self.folder)
        self.root = self.repository.root if self.repository else self.folder
        self.name = usable_name(self.repository.name if self.repository else self.folder.name)
        self._key = make_id("", self.repository.birth if self.repository else str(self.folder))
        self._path = state / "places" / self._key
        self._known = disk.read_state(self._path, {"given?": {str: str}, "marks?": [str]})

    def bound(self) -> list[str]:
        """The ids of the projects given here and in the folders above, nearest first. Worktrees share them."""
        here = self.folder.relative_to(self.root)
        given = self._known.get("given", {})
        return [given[str(part)] for part in (here, *here.parents) if str(part) in given]

    def bind(self, project: str) -> None:
        if self._known.setdefault("given", {}).get(here := str(self.folder.relative_to(self.root))) != project:
            self._known["given"][here] = project
            disk.write_state(self._path, self._known)

    def marks(self, device: str) -> set[str]:
        if not self.repository:
            return set()
        # Git is asked once, or after each move of HEAD while the repository has no commit.
        settled = any(mark.startswith("root:") for mark in self._known.get("marks", ()))
        if not settled and self._known.get("head") != (head := self.repository.head_stamp()):
            self._known.update(marks=self.repository.marks(), head=head)
            with suppress(OSError):
                disk.write_state(self._path, self._known)
        return {*self._known.get("marks", ()), f"path:{device}:{self._key}"}
