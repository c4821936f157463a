"""Importing files, folders or every agent's history. It can be interrupted and repeated."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from cmem.model import Draft, Found, Progress, Report, Transcript
from cmem.record.bookmarks import Bookmark, changed
from cmem.record.recorder import by_source
from cmem.store.home import Home
from cmem.transfer.intake import Storing
from cmem.transfer.readers import Reading


class Importer:
    """A fault of a file is noted in `reading` and the import goes on. A fault of the store ends it."""

    def __init__(self, home: Home, project: str | None, report: Report, *, since: float = 0, dry: bool = False) -> None:
        self.home, self.since, self.dry = home, since, dry
        self.reading = Reading(report)
        self.storing = Storing(home, project, report, since, dry)

    def run(self, files: Sequence[tuple[Path, bool]], progress: Progress) -> None:
        """Each file comes with whether the user named it, and not just a folder above it."""
        for done, (path, named) in enumerate(files):
            if self.since and changed(str(path)) < self.since:
                continue
            mark = Bookmark(self.home, Transcript(str(path)))
            session = self._store(mark.follow(self.reading.file(path, named)), progress, done, len(files))
            if mark.cursor and mark.last and isinstance(mark.last.item, Draft) and not self.dry:
                mark.save(session=session, mode=None, time=mark.last.item.time, waiting=False)

    def run_piped(self, data: bytes, progress: Progress) -> None:
        self._store(self.reading.piped(data), progress, 0, 1)

    def _store(self, found: Iterable[Found], progress: Progress, done: int, total: int) -> str:
        """Returns the last session."""
        session = ""
        for source, items in by_source(found):
            session = self.storing.take(source, items)
            turns = sum(len(tally.turns) for tally in self.storing.tallies.values())
            progress(f"importing, {turns:,} turns", done, total)
        return session
