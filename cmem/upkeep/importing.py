"""Importing files, folders or every agent's history. It can be interrupted and repeated."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from cmem import agents, formats
from cmem.errors import CmemError, explain
from cmem.formats import claude_mem, markdown
from cmem.model import ID_LENGTH, KEPT, Draft, Found, Note, Progress, Report, Source, Summary, Transcript, make_id
from cmem.settings import excluded
from cmem.store import notes, sessions
from cmem.store.catalog import Catalog
from cmem.store.home import Home
from cmem.store.project import ProjectStore
from cmem.store.projects import usable_name
from cmem.text import fold
from cmem.upkeep.catalog.refresh import mending, refresh
from cmem.upkeep.catch_up import Bookmark, signature
from cmem.upkeep.memories import noting
from cmem.upkeep.recording import Recorder, by_source, safe_text

_HEAD = 1 << 16
_SKIPPED_FOLDERS = {".git", "node_modules", "__pycache__", ".venv"}
_DATA_SUFFIXES = {".json", ".jsonl", ".ndjson", ".db", ".sqlite", ".sqlite3", ".sql"}
Read = Callable[[Path, Report], Iterator[Found]]


class Tally:
    """What is new to one project."""

    def __init__(self, project: ProjectStore) -> None:
        self.read: set[str] = set()  # sessions, new or not
        self.sessions: set[str] = set()
        self.turns: set[str] = set()
        self.notes: set[str] = set()
        self.had = mending(lambda: _ids(project)) if project.exists else set()


def _ids(project: ProjectStore) -> set[str]:
    refresh(project)
    return {each for names in Catalog(project).ids().values() for each in names}


def histories() -> list[Path]:
    """claude-mem's database comes last, as a real transcript of the same session is better."""
    found = [path for name in agents.NAMES for path in agents.named(name).history(os.environ)]
    found += [path for name in agents.NAMES for path in agents.named(name).memories(os.environ)]
    return [*found, *filter(Path.is_file, [claude_mem.default_path(os.environ)])]


def files_under(path: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(path):
        inner[:] = sorted(set(inner) - _SKIPPED_FOLDERS)
        yield from (file for name in sorted(names) if (file := Path(folder, name)).is_file())


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD)


def _is_part(path: Path) -> bool:
    head = _head(path)
    return any(agents.named(name).is_part(path, head) for name in agents.NAMES)


def reader_for(path: Path, part: bool = False) -> Read | None:
    """A part of a session is for its own agent to read, however like a chat file it looks."""
    head = _head(path)
    for agent in map(agents.named, agents.NAMES):
        if agent.recognises(path, head):
            return lambda path, report, read=agent.read: read(Transcript(str(path)), None, report)  # type: ignore[misc]
    known = None if part else formats.for_file(path, head)
    return known.read if known else None


class Importer:
    def __init__(self, home: Home, project: str | None, report: Report, *, since: float = 0, dry: bool = False) -> None:
        self.home, self.report, self.since, self.dry = home, report, since, dry
        self.tallies: dict[str, Tally] = {}
        self.withheld = 0  # turns that were private, excluded or forgotten
        self.empty: list[Path] = []  # files that gave nothing
        self.unknown: list[Path] = []  # data files in a folder that are in no known format
        self.passed_over: list[Path] = []  # files in a folder that rightly give nothing
        self.failed: list[CmemError] = []
        self.read = 0
        self._name = project
        self._excluding = any(each.settings["exclude"] for each in home.projects())
        self._told: set[str] = set()
        self._projects: dict[tuple[str, str], ProjectStore] = {}

    def run(self, files: Sequence[tuple[Path, bool]], progress: Progress) -> None:
        """A fault of a file is noted and the import goes on. A fault of the store ends it."""
        for done, (path, named) in enumerate(files):
            for _ in self._file(path, named):
                turns = sum(len(tally.turns) for tally in self.tallies.values())
                progress(f"importing, {turns:,} turns", done, len(files))

    def _file(self, path: Path, named: bool) -> Iterator[str]:
        """Yields each session when it has been stored."""
        if self.since and max(signature(str(path))[::2], default=0) < self.since * 1e9:
            return
        mark = Bookmark(self.home, Transcript(str(path)))
        session = ""
        for source, items in by_source(mark.follow(self._found(path, named))):
            session = self._take(source, items)
            yield session
        if mark.cursor and mark.last and isinstance(mark.last.item, Draft) and not self.dry:
            mark.save(session=session, mode=None, time=mark.last.item.time, waiting=False)

    def _found(self, path: Path, named: bool) -> Iterator[Found]:
        try:
            part = not named and _is_part(path)
            read = reader_for(path, part) or (markdown.read if named and path.suffix.lower() == ".md" else None)
            if read:
                found = read(path, self.report)
                if first := next(found, None):
                    self.read += 1
                    yield from chain([first], found)
                elif part:
                    self.passed_over.append(path)
                elif read is not markdown.read or not markdown.holds_no_notes(path):
                    self.empty.append(path)
            elif part or not (named or _DATA_SUFFIXES.intersection(map(str.lower, path.suffixes))):
                self.passed_over.append(path)
            elif not path.stat().st_size:
                self.empty.append(path)
            elif named:
                raise CmemError(
                    f"{path} is no transcript, chat file or note",
                    'chat JSON Lines has a message a line: {"role": "user", "content": "…"}',
                )
            else:
                self.unknown.append(path)
        except Exception as error:
            if os.environ.get("CMEM_DEBUG") and not isinstance(error, CmemError | OSError):
                raise
            told = explain(error)
            self.failed.append(told if str(path) in told.message else CmemError(f"{path}: {told.message}", told.hint))

    def _project(self, source: Source, create: bool) -> ProjectStore:
        key = (self._name or source.project, source.folder)
        if key not in self._projects or (create and not self._projects[key].exists):
            if self._name or source.project:
                project = self.home.project(self._name or usable_name(source.project), create=create)
            elif source.folder:
                project = self.home.project_in(Path("/", source.folder.replace("\\", "/").replace("\0", "")), create)
            else:
                project = self.home.project(create=create)
            self._projects[key] = project
        return self._projects[key]

    def _tally(self, project: ProjectStore) -> Tally:
        if project.name not in self.tallies:
            self.tallies[project.name] = Tally(project)
        return self.tallies[project.name]

    def _take(self, source: Source, items: Iterator[Draft | Note | Summary]) -> str:
        project = self._project(source, create=False)
        others: list[Note | Summary] = []

        def only_drafts() -> Iterator[Draft]:
            for item in items:
                if isinstance(item, Draft):
                    yield item
                else:
                    others.append(item)

        holder = (self._excluding and sessions.owner(self.home, sessions.session_id(source))) or project
        barred = [each for each in (project, holder) if excluded(each.settings, each.name, source.folder)]
        if barred and (reason := barred[0].why_not_recorded()) and reason not in self._told:
            self._told.add(reason)
            self.report(reason)
        if barred or self._is_buried(source):
            self.withheld += sum(1 for _ in only_drafts())
            return ""
        session = "" if self._has_original(source) else self._turns(source, only_drafts())
        for item in [*others, *(item for item in items if not isinstance(item, Draft))]:
            if isinstance(item, Note):
                self._note(source, item)
            elif not self.dry:
                self._summary(source, item)
        return session

    def _original(self, source: Source) -> str:
        return sessions.session_id(source._replace(agent=source.original_agent or source.agent))

    def _is_buried(self, source: Source) -> bool:
        return self.home.store.exists() and self._original(source) in self.home.tombstones()

    def _has_original(self, source: Source) -> bool:
        """Whether this is another tool's account of a session that was recorded at first hand."""
        session = self._original(source)
        return bool(source.original_agent) and bool(
            sessions.owner(self.home, session) or sessions.local_state(self.home, session)
        )

    def _turns(self, source: Source, drafts: Iterator[Draft]) -> str:
        earlier = []
        for first in drafts:
            if first.time >= self.since:
                break
            earlier.append(Draft(first.origin, first.time, ""))  # only to be counted
        else:
            return ""
        project = sessions.owner(self.home, sessions.session_id(source)) or self._project(source, not self.dry)
        tally, every = self._tally(project), chain(earlier, [first], drafts)
        if project.exists:
            recorder = Recorder(project, source, first)
            session, (new, withheld) = recorder.session, recorder.record(every, since=self.since, dry=self.dry)
        else:
            session, withheld = sessions.session_id(source), 0
            new = [sessions.turn_id(source, draft) for draft in every if draft.time >= self.since]
        self.withheld += withheld
        tally.read.add(session)
        if fresh := set(new) - tally.had - tally.turns:
            tally.turns |= fresh
            tally.sessions.add(session)
        return session

    @cached_property
    def _note_holders(self) -> dict[str, set[str]]:
        holders: dict[str, set[str]] = {}
        for project in self.home.projects():
            with suppress(CmemError):  # its own store may be unmounted
                for note in (each for each in project.notes() if not each.is_global):
                    holders.setdefault(note.id, set()).add(project.id)
        return holders

    def _note(self, source: Source, note: Note) -> None:
        if note.time < self.since:
            return
        project = self._project(source, not self.dry)
        try:
            note = noting.made_safe(project, note)
        except CmemError as error:
            self.report(f"a note was skipped: {error.message}")
            return
        scope = sessions.scope_for(project, Source(sessions.CHAT, ""))
        note = note._replace(id=note.id if _is_id("n", note.id) else make_id("n", scope, fold(note.id or note.name)))
        # Tombstones apply across projects, so a copy under the same id would take the original with it.
        if note.id in self._note_holders and project.id not in self._note_holders[note.id]:
            note = note._replace(id=make_id("n", scope, note.id))
        if project.exists:
            old = next((each for each in project.notes() if each.id == note.id), None)
            if note.id in project.tombstones or (
                old and (old.time >= note.time or old._replace(time=note.time) == note)
            ):
                return
        self._tally(project).notes.add(note.id)
        if not self.dry:
            notes.save(project, note)

    def _summary(self, source: Source, summary: Summary) -> None:
        recorder = Recorder(self._project(source, True), source)
        safe, session = safe_text(recorder.project), recorder.session
        if summary.session != session and summary.author != KEPT:  # its turns have other ids in this project
            return

        def turn(old: str) -> str:
            return old if summary.session == session and _is_id("t", old) else make_id("t", session, old)

        facts = tuple(
            fact._replace(
                text=safe(fact.text),
                turn=turn(fact.turn),
                session=session,
                branch=safe(fact.branch),
                files=tuple(map(safe, fact.files)),
            )
            for fact in summary.facts
        )
        titles = {turn(old): (safe(title), kind) for old, (title, kind) in summary.titles.items()}
        moved = Summary(session, safe(summary.topic), facts, tuple(map(turn, summary.turns)), titles, summary.author)
        recorder.writer.add_summary(moved, source, old=True)
        self._tally(recorder.project)


def _is_id(letter: str, text: str) -> bool:
    """An exported file may have been edited, and an id is shown as it is."""
    return len(text) == ID_LENGTH and text.startswith(letter) and text.isascii() and text.isalnum() and text.islower()


def expand(paths: Sequence[Path]) -> Iterable[tuple[Path, bool]]:
    """Each file, and whether it was named itself."""
    for path in paths:
        if not path.exists():
            raise CmemError(f"there is no file or folder {path}", "check the path")
        if not path.is_dir() and not path.is_file():
            raise CmemError(f"{path} is not a regular file", "save it to a file, and import that")
        yield from ((file, False) for file in files_under(path)) if path.is_dir() else [(path, True)]
