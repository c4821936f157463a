"""`Memory`: reads one project and keeps its notes."""

from collections.abc import Callable
from typing import TypeVar

from cmem.catalog.refresh import retry_if_damaged
from cmem.errors import explain
from cmem.model import Hit, short
from cmem.record.catch_up import catch_up_all
from cmem.store.home import Home, current_folder, folder_or_root
from cmem.store.project import ProjectStore
from cmem.store.projects import valid_name

_T = TypeVar("_T")


class Memory:
    """One project's memory: the named one, else the current folder's. Failures raise `CmemError`."""

    def __init__(self, project: str | None = None) -> None:
        self._name = None if project is None else valid_name(project)
        self._folder = folder_or_root() if self._name else current_folder()

    def search(self, query: str, limit: int = 10, mode: str | None = None) -> list[Hit]:
        """The best matches, best first. `mode` is keyword, semantic or hybrid."""
        from cmem.search import hits as search_hits

        return self._do(lambda it: search_hits.search([it], query, limit=limit, mode=mode))

    def context(self, budget: int | None = None, about: str = "") -> str:
        """The brief that the next session would get."""
        from cmem.brief.sources import brief

        return self._do(lambda it: brief(it, self._folder, budget=budget, about=about, tools=it.settings["mcp"]).text)

    def remember(self, text: str, type: str = "", pin: bool = False) -> str:
        """Keep a note, or update the one that it repeats, and return its id."""
        from cmem.notes import drafts

        note = self._do(lambda it: drafts.draft(it, text, type=type))._replace(pinned=pin)
        return short(self._do(lambda it: drafts.keep(it, note), create=True).note.id)

    def _do(self, work: Callable[[ProjectStore], _T], create: bool = False) -> _T:
        try:
            home = Home()
            catch_up_all(home, lambda _: None)
            project = home.project(self._name, self._folder, create)
            return retry_if_damaged(lambda: work(project))
        except OSError as error:
            raise explain(error) from error
