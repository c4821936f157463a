"""`Memory`: reads one project and keeps its notes."""

from cmem.disk import current_folder, folder_or_root
from cmem.model import Hit, short
from cmem.project import Cmem, Project
from cmem.settings import valid_name


class Memory:
    """One project's memory: the named one, else the current folder's. Failures raise `CmemError`."""

    def __init__(self, project: str | None = None) -> None:
        self._name = None if project is None else valid_name(project)
        self._folder = folder_or_root() if self._name else current_folder()

    def search(self, query: str, limit: int = 10, mode: str | None = None) -> list[Hit]:
        """The best matches, best first. `mode` is keyword, semantic or hybrid."""
        return self._project().search(query, limit=limit, mode=mode)

    def context(self, budget: int | None = None, about: str = "") -> str:
        """The brief that the next session would get."""
        return self._project().brief(budget=budget, about=about).text

    def remember(self, text: str, type: str = "", pin: bool = False) -> str:
        """Keep a note, or update the one that it repeats, and return its id."""
        return short(self._project().remember(text, type=type, pin=pin).note.id)

    def _project(self) -> Project:
        return Cmem().project(self._name, self._folder)
