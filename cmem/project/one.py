"""`Project`: all that can be done with one project's memory."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from cmem import disk, settings
from cmem.errors import CmemError, UnknownId, UsageError
from cmem.model import AUTOMATIC, PINNED, RETIRED, Card, Fact, Hit, Json, Note, Rule, Session, short
from cmem.project.base import Conditions, Facade
from cmem.state import runs
from cmem.store import restrictions
from cmem.store.project import ProjectStore

if TYPE_CHECKING:
    from cmem.catalog.ids import Target
    from cmem.catalog.memories import Reader
    from cmem.catalog.watch import Watch
    from cmem.reports import Backlog, Opened, Saved, Size, Status
    from cmem.results import Brief, Overview, Recall, Stated

_T = TypeVar("_T")


class Project(Facade):
    """One project's memory. A project that does not exist yet is empty, and is made by its first note or turn."""

    def __init__(
        self,
        store: ProjectStore,
        conditions: Conditions,
        folder: Path | None = None,
        create: Callable[[], ProjectStore] | None = None,
        watch: Watch | None = None,
    ) -> None:
        self._store, self._conditions, self._create, self._watch = store, conditions, create, watch
        self._folder = folder or disk.folder_or_root()
        self._others: list[ProjectStore] = []  # where ids and searches also reach
        self._refreshed: set[str] = set()  # project ids

    @property
    def name(self) -> str:
        return self._store.name

    @property
    def id(self) -> str:
        return self._store.id

    @property
    def exists(self) -> bool:
        return self._store.exists

    @property
    def settings(self) -> settings.Settings:
        return self._store.settings

    def restrictions(self) -> list[str]:
        return sorted(restrictions.in_force(self._store.identity))

    def unknown(self) -> CmemError:
        """The error for a project that was named and does not exist."""
        close = self._store.home.nearest_name(self.name)
        hint = f"did you mean {close}?" if close else "`cmem projects` lists them"
        return CmemError(f"there is no project {self.name}", hint)

    def neighbours(self) -> list[str]:
        """The names of the other projects that `--all` covers."""
        return [each.name for each in self._store.neighbours()]

    def widen(self) -> Project:
        """From now on, ids and searches reach the neighbours too."""
        self._others = self._store.neighbours()
        return self

    def check_injectable(self) -> None:
        if self.exists:
            self._store.check_injectable()

    def _refresh(self, store: ProjectStore) -> Overview:
        from cmem.catalog.refresh import refresh

        overview = (self._watch.refresh if self._watch else refresh)(store, self._conditions.progress)
        self._refreshed.add(store.id)
        return overview

    def _read(self, work: Callable[[Reader], _T], store: ProjectStore | None = None) -> _T:
        """Run work on a current catalog, and again if that proves damaged. So it must not write, print or ask."""
        from cmem.catalog.memories import Reader
        from cmem.catalog.refresh import retry_if_damaged

        store = store or self._store
        outdated = self._conditions.current and store.id not in self._refreshed

        def attempt() -> _T:
            nonlocal outdated
            if outdated:
                self._refresh(store)
            outdated = True  # a retry always refreshes
            return work(Reader(store, self._folder))

        return retry_if_damaged(attempt)

    def _find(self, written: str, session: str = "") -> Target:
        from cmem.catalog import ids

        prefix = ids.prefix_of(written)
        for store in (self._store, *self._others):
            if target := self._read(lambda reader: ids.find(reader.project, prefix, session), store):
                return target
        raise UnknownId(f"no memory has the id {prefix}", ids.HINT)

    # Reading

    def overview(self) -> Overview:
        return self._refresh(self._store)

    def size(self) -> Size | None:
        """None if the catalog has never been made, and the door did not ask for a current one."""
        from cmem.catalog import recent
        from cmem.catalog.refresh import last_overview
        from cmem.reports import Size
        from cmem.results import Overview

        def measure(_: Reader) -> Size | None:
            if not (overview := last_overview(self._store) if self.exists else Overview()):
                return None
            last = max((session.ended for session in recent.read(self._store).sessions), default=None)
            return Size(overview.sessions, overview.turns, last)

        return self._read(measure)

    def status(self) -> Status:
        from cmem.admin import status
        from cmem.reports import Size

        return status.status(self._store, self._folder, self.size() or Size(0, 0, None))

    def problems(self) -> list[str]:
        from cmem.admin import status

        return self._read(lambda _: status.problems(self._store, self._folder, self.overview()))

    def signs(self, overview: Overview) -> list[object]:
        """A value that differs whenever a listing might. If nothing has changed, no turn is unsealed for it."""
        from cmem.store.files import GLOBAL

        store, home = self._store, self._store.home
        if not home.store.exists():
            return []
        files = store.listing("notes"), store.listing("verdicts"), home.store.listing([f"{GLOBAL}/notes"])
        return [overview.version, overview.tombstones, files, [each.name for each in home.projects()]]

    def is_being_recorded(self) -> bool:
        live = (run for run in runs.all_open(self._store.home) if run.agent != runs.EDITOR and not run.private)
        return any(run.project == self.id or (not run.project and run.covers(str(self._folder))) for run in live)

    def search(self, query: str, *, limit: int = 10, **filters: Any) -> list[Hit]:
        """The filters are `mode`, `type`, `file`, `since` and `until`."""
        from cmem.search.hits import search

        _, warn, progress, _ = self._conditions
        stores = [self._store, *self._others]
        return search(stores, query, limit=limit, progress=progress, watch=self._watch, warn=warn, **filters)

    def complete(self, word: str) -> list[str]:
        from cmem.search.completion import complete

        stores = [self._store, *self._others] if self._store.home.store.exists() else []
        return complete(stores, word, self._conditions.progress)

    def sessions(self) -> list[Session]:
        """Oldest first."""
        return self._read(lambda reader: reader.catalog.sessions() if self.exists else [])

    def session(self, identifier: str) -> tuple[Session, list[Card], list[Stated]]:
        """A session with its turns and facts, by its whole id."""
        return self._read(lambda reader: reader.contents(identifier))

    def session_of(self, written: str) -> str:
        """The whole id of a session, from its own id or one of its turns'."""
        target = self._find(written)
        if not target.session:
            hint = "`cmem timeline` lists the sessions"
            raise UsageError(f"{short(target.id)} is a {target.kind}, not a session or a turn", hint)
        return target.session

    def timeline(
        self, written: str | None = None, *, before: int = 3, after: int = 3, limit: int = 10
    ) -> tuple[list[Opened], str]:
        """The turns around a memory, and its whole id; without one, the last `limit` sessions."""
        if written is None:
            return self._read(lambda reader: reader.latest_sessions(limit)), ""
        target = self._find(written)
        return self._read(lambda reader: reader.around(target, before, after), target.project), target.id

    def open(self, written: str, session: str = "") -> Opened:
        """Giving the memory's session saves a search of the catalog."""
        target = self._find(written, session)
        return self._read(lambda reader: reader.open(target), target.project)

    def show(self, ids: Iterable[str]) -> list[Opened | UnknownId]:
        """One wrong id does not spoil the batch. Any other failure is raised."""
        shown: list[Opened | UnknownId] = []
        for written in ids:
            try:
                shown.append(self.open(written))
            except (UnknownId, UsageError) as error:
                shown.append(UnknownId(error.message, error.hint))
        return shown

    def count_uses(self, hits: Sequence[Hit]) -> None:
        from cmem.store import uses

        for store in (self._store, *self._others):
            if ids := [hit.id for hit in hits if hit.project == store.name]:
                uses.count_if_possible(store, ids)

    def brief(self, *, tools: bool | None = None, **options: Any) -> Brief:
        """The options are those of `brief.sources.brief`. Without `tools`, the `mcp` setting decides."""
        from cmem.brief.sources import brief
        from cmem.catalog.refresh import refresh_if_possible, retry_if_damaged

        store, deadline = self._store, time.monotonic() + self._conditions.patience

        def compose() -> Brief:
            refresh_if_possible(store, self._conditions.progress, deadline)
            return brief(store, self._folder, tools=self.settings["mcp"] if tools is None else tools, **options)

        return retry_if_damaged(compose)

    def recall(self, prompt: str, **options: Any) -> Recall:
        """A prompt waits for this, so the catalog is taken as it stands."""
        from cmem.brief.recall import recall

        return recall(self._store, self._folder, prompt, **options)

    def try_recall(self, prompt: str) -> Recall:
        """What a new session's first prompt would get, once the index is up to date. It counts as no use."""
        from cmem.results import Recall
        from cmem.search.update import update

        if not self.settings["inject"]:
            return Recall(reason="the setting inject is off")
        if self._store.exists:
            update(self._store, self._conditions.progress)
        return self.recall(prompt)

    def export(self) -> Iterator[Json]:
        from cmem.transfer.export import chat_lines, digests

        return chat_lines(self._store, self._read(lambda _: digests(self._store)))

    def export_markdown(self) -> Iterator[tuple[str, str]]:
        """Each file's name and text."""
        from cmem.transfer.export import markdown_files

        return self._read(lambda _: markdown_files(self._store, self._folder))

    # Facts and notes

    def facts(self) -> list[tuple[Stated, str]]:
        """The facts that the brief draws on, in force or not, each with its stage."""
        return self._read(lambda reader: [(each, reader.stage(each)) for each in reader.recent_facts()])

    def judge(self, written: str, verdict: str) -> list[Fact | Note]:
        """An id is a fact's, a turn's (for all its facts) or, to pin and unpin, a note's. Returns what changed."""
        from cmem.catalog.facts import judge
        from cmem.store import notes

        if _is_notes(written) and verdict in (PINNED, AUTOMATIC):
            target = self._find(written)
            note = next(note for note in target.project.notes() if note.id == target.id)
            notes.save(target.project, note._replace(pinned=verdict == PINNED))
            return [note]
        store, chosen, of_turn = self._facts_named(written)
        return [*judge(store, chosen, verdict, of_turn)]

    def _facts_named(self, written: str) -> tuple[ProjectStore, list[Stated], list[Stated]]:
        """The project that holds them, the facts that the id names, and all of their turn's."""
        from cmem.catalog.facts import Facts

        for store in (self._store, *self._others):
            if store.exists and (judged := Facts(store).judged(written)):
                return store, [judged], []
        target, ending = self._find(written), written.strip().lower().partition(".")[2]
        if target.kind != "turn":
            hint = (
                "`cmem edit` changes it; `cmem forget` erases it"
                if target.kind == "note"
                else "`cmem facts` lists them"
            )
            raise UsageError(f"{short(target.id)} is a {target.kind}, not a fact", hint)
        of_session = self._read(lambda reader: reader.facts(target.session), target.project)
        of_turn = [each for each in of_session if each.fact.turn == target.id]
        if not (chosen := [each for each in of_turn if each.fact.id.endswith(ending)]):
            hint = "`cmem facts` lists them; `cmem remember --pin` keeps anything"
            raise CmemError(f"{written[:40]} names no fact", hint)
        return target.project, chosen, of_turn

    def notes(self) -> list[Note]:
        """The project's notes and the global ones, oldest first."""
        return self._store.notes()

    def caveats(self, notes: Iterable[Note]) -> dict[str, str]:
        """By a note's id: what has happened to the files that it names since it was written."""
        from cmem.catalog.memories import Reader

        reader = Reader(self._store, self._folder)
        return {note.id: reader.note(note).caveat for note in notes}

    def remember(
        self,
        text: str,
        *,
        type: str = "",
        name: str = "",
        description: str = "",
        pin: bool = False,
        is_global: bool = False,
        by_agent: bool = False,
        replaces: str = "",
        updates: Callable[[Note], bool] = lambda _: False,
    ) -> Saved:
        """Keep a note. `updates` is asked whether it should overwrite one that says nearly the same."""
        from cmem.notes import drafts

        note = drafts.draft(self._store, text, type=type, name=name, description=description)
        if self._create and not is_global:
            self._store = self._create()
        note = note._replace(pinned=pin, is_global=is_global, by_agent=by_agent)
        if replaces:
            return self._replace(replaces, note, bool(name))
        return drafts.keep(self._store, note, bool(name), updates)

    def _replace(self, written: str, note: Note, named: bool) -> Saved:
        """A note becomes the next revision of the one that it replaces. A fact is retired, once the note is safe."""
        from cmem.catalog.facts import judge
        from cmem.notes import drafts, replacement
        from cmem.reports import Saved

        if _is_notes(written):
            target = self._find(written)
            old = next(each for each in self.notes() if each.id == target.id)
            replacement.check_note(old, note)
            return Saved(drafts.save(self._store, note, old), replaced=old)
        store, facts, of_turn = self._facts_named(written)
        fact = replacement.choose_fact(facts, note)
        saved = drafts.keep(self._store, note, named, lambda _: False)
        return saved._replace(retired=judge(store, [fact], RETIRED, of_turn)[0])

    def is_private(self, run_id: str) -> bool:
        """Whether nothing may be kept of the session that a run, or else this folder, stands for."""
        home, folder = self._store.home, str(self._folder)
        run = runs.read(home, run_id) or runs.detached_over(home, folder)
        return settings.private() or bool(run and run.private) or settings.excluded(self.settings, self.name, folder)

    def edit_note(self, written: str, again: Callable[[CmemError], bool]) -> bool:
        """Open a note in the user's editor; True if it changed. `again` is asked whether to reopen an invalid text."""
        from cmem.notes.editor import edit_note

        if (target := self._find(written)).kind != "note":
            raise UsageError(f"{short(target.id)} is a {target.kind}, and only notes can be edited", "see `cmem notes`")
        return edit_note(target.project, target.id, again)

    # Rules

    def rules(self) -> list[Rule]:
        """The rules that wait for the user's verdict."""
        return [self._worded(rule) for rule in self._pending()]

    def _pending(self) -> list[Rule]:
        from cmem.rules import promotion

        return self._read(lambda _: promotion.pending(self._store))

    def _worded(self, rule: Rule) -> Rule:
        from cmem.rules import promotion

        return promotion.worded(self._store, rule, self.evidence)

    def evidence(self, rule: Rule) -> list[Card]:
        return self._read(lambda reader: reader.cards(rule.evidence))

    def rules_file(self) -> Path | None:
        """Where an approved rule goes. None in a folder of another project."""
        from cmem.rules import promotion

        return promotion.file_for(self._store, self._folder)

    def approve(self, written: str, path: Path, text: str = "") -> Rule:
        from cmem.rules import promotion

        rule = promotion.find(self._store, self._pending(), written)
        rule = rule._replace(text=text) if text else self._worded(rule)
        promotion.approve(self._store, rule, path)
        return rule

    def reject(self, written: str) -> Rule:
        from cmem.rules import promotion
        from cmem.store import verdicts

        rule = promotion.find(self._store, self._pending(), written)
        verdicts.save_rule(self._store, rule, verdicts.REJECTED)
        return rule

    # Changes to the whole

    def forget(self, ids: Iterable[str], *, dry_run: bool = False) -> list[tuple[str, Hit]]:
        """Returns the kind and the hit of each memory."""
        from cmem.erase.forget import forget

        targets = list({target.id: target for target in map(self._find, ids)}.values())
        gone = [(t.kind, self._read(partial(_hit_of, t), t.project)) for t in targets]
        if not dry_run:
            forget(self._store.home, targets)
            for store in {target.project.id: target.project for target in targets}.values():
                for problem in self._refresh(store).problems:
                    self._conditions.warn(f"a line that cannot be read may hold a copy: {problem}")
        return gone

    def forget_everything(self) -> None:
        from cmem.erase.forget import forget_project

        self.overview()  # turns may have arrived while the user was being asked
        forget_project(self._store, self._read(lambda reader: list(reader.catalog.ids())))

    def reindex(self) -> Overview:
        from cmem.admin.reindex import reindex

        return reindex(self._store, self._conditions.progress)

    def rename(self, name: str) -> None:
        import shlex

        if (other := self._store.home.project(name)).exists and other.id != self.id:
            hint = f"to join them: cmem projects merge {shlex.join([self.name, name])}"
            raise CmemError(f"there is a project {other.name} already", hint)
        self._store.home.rename(self._store, name)

    def merge_into(self, other: Project) -> None:
        if self._store.store.root != other._store.store.root:
            raise CmemError("the two projects are in different stores", "give them the same `store` setting first")
        self._store.home.rename(self._store, other.name, other._store)

    def model_calls(self, sessions: Collection[str]) -> int | None:
        """The model calls that these sessions need, before the daily cap. None if the project has no model."""
        from cmem.summarise import calls, work

        return work.estimate(self._store, sessions) if calls.uses_model(self._store) else None

    def backlog(self, most: int, *, afresh: bool) -> Backlog:
        """The sessions to give to the model next. With `afresh`, also those that were given up."""
        from cmem.summarise import calls
        from cmem.summarise.backlog import backlog

        if not calls.uses_model(self._store):
            raise CmemError(f"{self.name} has no model to write its memory", "`cmem setup --model` turns one on")
        if afresh:
            calls.start_afresh(self._store)
        return backlog(self._store, self.sessions(), most)

    def summarise(self, sessions: Collection[str]) -> None:
        """For a user who asks in person: a pause after a failure ends, and what was given up is tried again."""
        from cmem.summarise import calls, work

        calls.start_afresh(self._store)
        for done, session in enumerate(work.in_order(self._store, sessions)):
            if progress := self._conditions.progress:
                progress("summarising with the model", done, len(sessions))
            work.summarise_due(self._store, session, ended=True, deadline=float("inf"))


def _is_notes(written: str) -> bool:
    """Whether an id is that of a note."""
    from cmem.catalog.ids import prefix_of

    return prefix_of(written).startswith("n")


def _hit_of(target: Target, reader: Reader) -> Hit:
    """The target's hit. It keeps the target's id, although a pruned turn opens as its session."""
    return reader.open(target).hit._replace(id=short(target.id))
