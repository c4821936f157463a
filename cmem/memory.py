"""`Memory`: reads one project and keeps its notes."""

from collections.abc import Callable
from typing import TypeVar

from cmem.errors import explain
from cmem.model import Hit, short
from cmem.store.home import Home, current_folder, folder_or_root
from cmem.store.project import ProjectStore
from cmem.store.projects import valid_name
from cmem.upkeep.catalog.refresh import mending
from cmem.upkeep.catch_up import catch_up_all

_T = TypeVar("_T")


class Memory:
    """One project's memory: the named one, else the current folder's. Failures raise `CmemError`."""

    def __init__(self, project: str | None = None) -> None:
        self._name = None if project is None else valid_name(project)
        self._folder = folder_or_root() if self._name else current_folder()

    def search(self, query: str, limit: int = 10, mode: str | None = None) -> list[Hit]:
        """The best matches, best first. `mode` is keyword, semantic or hybrid."""
        from cmem.upkeep.index import finding

        return self._do(lambda it: finding.search([it], query, limit=limit, mode=mode))

    def context(self, budget: int | None = None, about: str = "") -> str:
        """The brief that the next session would get."""
        from cmem.upkeep.memories.briefing import brief

        return self._do(lambda it: brief(it, self._folder, budget=budget, about=about, tools=it.settings["mcp"]).text)

    def remember(self, text: str, type: str = "", pin: bool = False) -> str:
        """Keep a note, or update the one that it repeats, and return its id."""
        from cmem.upkeep.memories import noting

        note = self._do(lambda it: noting.draft(it, text, type=type))._replace(pinned=pin)
        return short(self._do(lambda it: noting.keep(it, note), create=True).note.id)

    def _do(self, work: Callable[[ProjectStore], _T], create: bool = False) -> _T:
        try:
            home = Home()
            catch_up_all(home, lambda _: None)
            project = home.project(self._name, self._folder, create)
            return mending(lambda: work(project))
        except OSError as error:
            raise explain(error) from error
