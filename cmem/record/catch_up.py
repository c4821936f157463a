"""Catch up on a transcript. The wrapper, a hook and every other command trigger this; `import` shares its recorder.

A transcript's cursor moves only after its turns are safe in the store, so being killed costs a second read at most.
"""

import math
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from cmem import agents, disk
from cmem.agents.base import Trail
from cmem.errors import CmemError, explain, wants_traceback
from cmem.model import Draft, Found, Report, Source, Transcript
from cmem.record.bookmarks import Bookmark, changed, signature
from cmem.settings import excluded
from cmem.state import due, runs
from cmem.state.runs import Run
from cmem.store import restrictions, sessions, tombstones
from cmem.store.home import Home
from cmem.store.project import ProjectStore

_COARSEST_TICK = 2  # seconds, of any file system's times


def catch_up(home: Home, run: Run, agent: str, transcript: Transcript, report: Report, *, final: bool) -> Draft | None:
    """Store the new turns, or tombstone them if the run is private, and return the last one read.

    A turn that is still going on waits for `final`, as each revision of it would be stored whole.
    """
    mark = Bookmark(home, transcript)
    if not mark.signature:
        return None
    session = mark.old.get("session", "")
    if run.kind == runs.DETACHED and mark.elsewhere and not run.covers(mark.elsewhere):
        return None
    resumable = bool(mark.old) and mark.old.get("mode") == run.private_from
    resumable = resumable and (run.private or _intact(home, session))
    if resumable and mark.old["signature"] == mark.signature and not (final and mark.old["waiting"]):
        if session and session not in run.sessions and mark.old["time"] >= run.started:
            runs.update(home, run, lambda old: old.with_session(session))
        return None
    from cmem.record.recorder import by_source

    def read() -> Iterator[Found]:
        cursor = mark.old.get("cursor") if resumable else None
        try:
            yield from agents.named(agent).read(transcript, cursor, report)
        except Exception:
            if not signature(transcript.path):  # the transcript was deleted while it was being read
                return
            if cursor:  # the cursor may be damaged or another release's, so the next try starts from the top
                mark.drop()
            raise

    folders = set()
    for source, items in by_source(mark.follow(read())):
        folders.add(source.folder)
        if run.kind == runs.DETACHED and not run.covers(source.folder):
            if mark.cursor:
                break
            continue
        session = take(home, run, source, (item for item in items if isinstance(item, Draft)), final=final)
    last = mark.last.item if mark.last and isinstance(mark.last.item, Draft) else None
    if last and run.kind == runs.DETACHED and mark.cursor and not run.covers(folder := folders.pop()):
        mark.cursor = None
        mark.save(folder=folder)
    elif last:
        mark.save(session=session, mode=run.private_from, time=last.time, waiting=not (final or last.finished))
    return last


def _intact(home: Home, session: str) -> bool:
    project = home.project_with_id(sessions.local_state(home, session).get("project", "")) if session else None
    return project is not None and sessions.as_left(project, session)


def take(home: Home, run: Run, source: Source, drafts: Iterable[Draft], *, final: bool = True) -> str:
    """Give one session's turns to the store or to the tombstones, as the run demands. Returns the session's id."""
    from cmem.record.recorder import Recorder

    session = sessions.session_id(source)
    private: list[str] = []
    touched = run.kind != runs.DETACHED

    def public() -> Iterator[Draft]:
        nonlocal touched
        for draft in drafts:
            touched |= draft.time >= run.started
            if draft.time >= run.recorded_until:
                private.append(sessions.turn_id(source, draft))
            else:
                yield draft

    if run.recorded_until > run.started:
        recorder = Recorder(_project_of(home, run), source)
        if excluded(recorder.project.settings, recorder.project.name, source.folder):
            return take(home, run._replace(private_from=run.started), source, drafts)
        written = recorder.record(public(), since=run.started if run.kind == runs.DETACHED else 0, final=final)
        due.note_turns(recorder.project, session, len(written.new))
    else:
        for _ in public():
            pass
    if run.private and touched:
        _withhold(home, session, private)
    if touched and session not in run.sessions:
        runs.update(home, run, lambda old: old.with_session(session))
    return session


def _project_of(home: Home, run: Run) -> ProjectStore:
    if project := home.project_with_id(run.project):
        return project
    return home.project(run.name, create=True) if run.name else home.project_in(Path(run.folder), create=True)


def _withhold(home: Home, session: str, turns: list[str]) -> None:
    """Tombstone private turns. A session that was never recorded is tombstoned whole, its future turns included."""
    recorded, known = bool(sessions.local_state(home, session)), None
    with suppress(CmemError, OSError):
        recorded = recorded or sessions.owner(home, session) is not None
        known = home.tombstones() if home.store.exists() else None
    if ids := [each for each in (turns if recorded else [session, *turns]) if not (known and each in known)]:
        tombstones.wait(home.folders.state, tombstones.make(tombstones.PRIVATE, ids, [session] if recorded else []))
    flush_tombstones(home)


def flush_tombstones(home: Home) -> None:
    with suppress(CmemError, OSError):
        if disk.names_in(home.folders.state / "withheld"):
            tombstones.flush(home.folders.state, home.store)


def trail_of(run: Run) -> Trail:
    return Trail(run.folder, run.started, run.pid, run.marks)


def catch_up_run(home: Home, run: Run, report: Report, *, final: bool = False) -> Run:
    """One transcript's failure does not keep the others from being read; the first is raised afterwards."""
    run = runs.read(home, run.id) or run
    if run.wraps_agent:
        for found in agents.named(run.agent).locate(trail_of(run)):
            if run.with_transcript(run.agent, found) is not run:
                run = runs.update(home, run, partial(Run.with_transcript, agent=run.agent, transcript=found))
    failures = []
    for agent, path, source in _changed_since(home, run) if run.kind == runs.DETACHED else run.transcripts:
        try:
            catch_up(home, run, agent, Transcript(path, source), report, final=final)
        except Exception as error:
            failures.append(error)
    if failures:
        raise failures[0]
    return runs.read(home, run.id) or run


def _changed_since(home: Home, run: Run) -> Iterator[list[str]]:
    """The transcripts written to since a detached run began, but for those that another run looks after."""
    taken = {path for other in runs.all_open(home) for _, path, _ in other.transcripts if path.endswith(".jsonl")}
    for name in agents.NAMES:
        for path in map(str, agents.named(name).history(os.environ)):
            if path not in taken and changed(path) >= run.started - _COARSEST_TICK:
                yield [name, path, ""]


def close(home: Home, run: Run, report: Report) -> Run:
    """Finish a run. If its turns cannot be stored now it stays open, and a later command tries again."""
    try:
        run = catch_up_run(home, run, report, final=True)
    finally:  # even if storing failed, the agent's own state is moved back
        if run.wraps_agent:
            try:
                agents.named(run.agent).settle(trail_of(run))
            except (CmemError, OSError) as error:
                report(explain(error).message)
    for session in run.sessions:
        due.note_end(home, session)
    runs.tidy(home, run)
    return run


def catch_up_all(home: Home, report: Report, *, deadline: float = math.inf, attended: bool = True) -> None:
    """Bring every open run up to date, and close those that are over. Private ones go first.

    Without `attended`, those that a wrapper or hooks are recording are left to them.
    """
    restrictions.publish_if_possible(home)
    flush_tombstones(home)
    for run in sorted(runs.all_open(home), key=lambda run: (not run.private, run.kind == runs.DETACHED)):
        if time.monotonic() > deadline:
            break
        try:
            if runs.is_over(home, run):
                close(home, run, report)
            elif attended or run.kind == runs.DETACHED or run.private:
                catch_up_run(home, run, report)
        except Exception as error:
            if wants_traceback(error):
                raise
            report(f"a session of {run.agent or 'an agent'} could not be saved yet: {explain(error).message}")
