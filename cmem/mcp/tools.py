"""What the agent's tools do. They see one project, and files inside its folder only."""

import time
from contextlib import suppress
from pathlib import Path

from cmem import settings
from cmem.catalog import ids as catalog_ids
from cmem.catalog import memories
from cmem.catalog.watch import Watch
from cmem.errors import CmemError
from cmem.model import short
from cmem.notes import drafts
from cmem.record.catch_up import catch_up_all
from cmem.render import compact
from cmem.search import hits as search_hits
from cmem.state import runs
from cmem.store import uses
from cmem.store.checkouts import Checkout
from cmem.store.home import Home
from cmem.store.project import ProjectStore
from cmem.times import parse_moment

_MOST = 50
_UNFOLDED_TOKENS = 6000


class Tools:
    def __init__(self, name: str | None, folder: Path, run: str) -> None:
        self._name, self._folder, self._run = name, folder, run
        self._id = ""  # once known, so that neither a rename nor another `start` here moves this server
        self._watch = Watch()
        self._used: list[str] = []  # ids whose uses are not written yet

    def _project(self, create: bool = False) -> ProjectStore:
        if settings.switched_off():
            raise CmemError("cmem is switched off for this session")
        home = Home(2)
        # The caller's own transcript has always grown, by a turn that is not finished.
        catch_up_all(home, lambda _: None, deadline=time.monotonic() + 1, attended=False)
        project = home.project_with_id(self._id) or home.project(self._name, self._folder, create)
        self._id = project.id
        return project

    def _readable(self) -> ProjectStore:
        project = self._project()
        if project.exists:
            project.check_injectable()
        return project

    def search(
        self, query: str, limit: int = 10, type: str = "", file: str = "", since: str = "", until: str = ""
    ) -> str:
        project, now = self._readable(), time.time()
        warnings: list[str] = []
        hits = search_hits.search(
            [project],
            query,
            limit=min(max(limit, 1), _MOST),
            type=type or None,
            file=file or None,
            since=parse_moment(since, now) if since else None,
            until=parse_moment(until, now, end=True) if until else None,
            watch=self._watch,
            warn=warnings.append,
        )
        self._used += (hit.id for hit in hits[:3])
        lines = list(map(compact.hit_line, hits)) or ["No hits. Try other words, or timeline for recent sessions."]
        return "\n".join(lines + warnings)

    def timeline(self, id: str = "", before: int = 3, after: int = 3) -> str:
        project = self._readable()
        self._watch.refresh(project)
        reader = memories.Reader(project, self._folder)
        target = catalog_ids.find([project], id) if id else None
        before, after = (min(max(count, 0), _MOST) for count in (before, after))
        entries = reader.around(target, before, after) if target else reader.latest_sessions(10)
        lines = (compact.entry_line(each, reader.now, bool(target and target.id == each.id)) for each in entries)
        return "\n".join(lines) or "No sessions yet."

    def get_observations(self, ids: list[str], whole: bool = False) -> str:
        project = self._readable()
        reader, parts, used = memories.Reader(project, self._folder), [], []
        for written in dict.fromkeys(ids[:_MOST]):
            try:
                memory = reader.open(catalog_ids.find([project], written))
            except CmemError as error:  # one wrong id does not spoil the batch
                parts.append(f"{error.message}\n")
                continue
            parts.append(compact.opened(memory, reader.now, None if whole else compact.OPENED_TOKENS))
            used.append(memory.id)
        self._used += used
        return "\n".join(parts)

    def count_uses(self) -> None:
        """Apart from the tools, so that no answer waits for the disk."""
        ids, self._used = self._used, []
        with suppress(CmemError, OSError):
            if ids and (project := Home(2).project_with_id(self._id)):
                uses.count_if_possible(project, ids)

    def remember(self, text: str, type: str = "project", name: str = "") -> str:
        project = self._project()
        run = runs.read(project.home, self._run) or runs.detached_over(project.home, str(self._folder))
        if (
            settings.private()
            or (run and run.private)
            or settings.excluded(project.settings, project.name, str(self._folder))
        ):
            raise CmemError("this session is not recorded, so nothing is kept")
        note = drafts.draft(project, text, type=type, name=name)._replace(by_agent=True)
        saved = drafts.keep(self._project(create=True), note, bool(name))
        like = saved.similar
        similar = (
            f' It is like {short(like.id)}; to update a note of yours, give its name: "{like.name}".' if like else ""
        )
        return f"{'Updated' if saved.replaced else 'Kept'} {short(saved.note.id)}.{similar}"

    def _root(self) -> Path:
        return Checkout(self._folder, Home().folders.state).root

    def smart_search(self, query: str, path: str = ".") -> str:
        from cmem import outline

        return outline.search(query, self._root(), path).text

    def smart_outline(self, file_path: str) -> str:
        from cmem import outline

        return outline.outline(self._path(file_path), self._root()).text

    def smart_unfold(self, file_path: str, symbol_name: str) -> str:
        from cmem import outline

        return outline.unfold(self._path(file_path), symbol_name, self._root(), _UNFOLDED_TOKENS).text

    def _path(self, written: str) -> Path:
        """From the agent's folder, else from the top of the repository."""
        return self._folder / written if (self._folder / written).exists() else Path(written)
