"""What a recording came to, and ending one by hand."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cmem.errors import CmemError, UsageError
from cmem.model import Fact, Report, Rule, Session, short
from cmem.store.catalog import Catalog
from cmem.store.home import Home
from cmem.store.project import ProjectStore
from cmem.store.sessions import owner
from cmem.upkeep import catch_up, due, job, runs
from cmem.upkeep.catalog.refresh import mending, refresh
from cmem.upkeep.memories import promotion
from cmem.upkeep.memories.reading import Reader, Target, find
from cmem.upkeep.runs import Run


class SessionReport(NamedTuple):
    project: ProjectStore
    session: Session
    facts: list[Fact]  # those in force
    rules: list[Rule]  # pending, with evidence in this session


def reports(home: Home, sessions: Sequence[str], deadline: float = math.inf) -> list[SessionReport]:
    """Finish the summaries and the index of these sessions. One without turns has no report."""
    owned = [(project, session) for session in sessions if (project := owner(home, session))]
    projects = {project.id: project for project, _ in owned}

    def of(project: ProjectStore) -> list[SessionReport]:
        wanted = [session for holder, session in owned if holder.id == project.id]
        job.settle(project, wanted, deadline)
        reader = Reader(project, Path("/"))
        found = [session for session in reader.catalog.sessions() if session.id in wanted]
        rules = promotion.pending(project, deadline) if found else []
        return [
            SessionReport(
                project,
                session,
                [each.fact for each in reader.facts(session.id) if each.in_force],
                [rule for rule in rules if reader.catalog.digest(session.id).entries.keys() & rule.evidence],
            )
            for session in found
        ]

    return [report for project in projects.values() for report in mending(lambda: of(project))]  # noqa: B023


def shown_id(run: Run) -> str:
    return short(run.sessions[-1] if run.sessions and run.kind != runs.DETACHED else run.id)


def is_in(run: Run, project: ProjectStore) -> bool:
    if run.project or run.agent == runs.EDITOR:
        return run.project in project.ids
    return project.home.project(run.name or None, Path(run.folder)).name == project.name


def choose(project: ProjectStore, written: str | None, anywhere: bool) -> Run | Target:
    """What `stop` means: an open recording, else a session that has ended."""
    every = runs.all_open(project.home)
    if written:
        prefix = written.strip().lower()
        named = [run for run in every if len(prefix) > 3 and any(i.startswith(prefix) for i in (run.id, *run.sessions))]
        if named:
            return named[0]
        if (target := find([project, *project.home.projects()], written)).kind != "session":
            raise UsageError(
                f"{short(target.id)} is a {target.kind}, not a session", "`cmem status` lists what is open"
            )
        return target
    here = [run for run in every if is_in(run, project)]
    candidates = every if anywhere and not here and not project.exists else here
    # A detached recording stands for the sessions inside it, and one that has been stopped is not open.
    candidates = [run for run in candidates if run.kind == runs.DETACHED or not _inside(run, candidates)]
    candidates = [run for run in candidates if not run.private or run.kind == runs.DETACHED] or candidates[-1:]
    if len(candidates) > 1:
        listed = ", ".join(f"{shown_id(run)} ({run.agent or 'detached'})" for run in candidates)
        raise UsageError(f"several recordings are open: {listed}", "name one: cmem stop ID")
    if candidates:
        return candidates[0]
    refresh(project)
    if not project.exists or not (sessions := Catalog(project).sessions()):
        raise CmemError(f"nothing has been recorded in {project.name}", "`cmem start` begins a session")
    return Target(project, "session", sessions[-1].id, sessions[-1].id)


def _inside(run: Run, others: list[Run]) -> bool:
    return any(
        each.kind == runs.DETACHED and each.covers(run.folder) and each.started <= run.started for each in others
    )


def stop(home: Home, run: Run, warn: Report) -> list[str]:
    """End a recording and return its sessions. An agent that goes on does so in private."""
    if run.kind == runs.DETACHED:
        inner = [other for other in runs.all_open(home) if other.kind != runs.DETACHED and _inside(other, [run])]
        sessions = [session for other in inner for session in stop(home, other, warn)]
        return list(dict.fromkeys(sessions + catch_up.close(home, run, warn).sessions))
    run = catch_up.catch_up_run(home, run, warn, final=True)
    runs.update(home, run, lambda old: old if old.private else old._replace(private_from=time.time()))
    for session in run.sessions:
        due.note_end(home, session)
    return run.sessions


def withhold(home: Home, run: Run) -> None:
    """For `--discard`: all of a run that goes on is private, the turn under way included."""
    runs.update(home, run, lambda old: old._replace(private_from=old.started))
