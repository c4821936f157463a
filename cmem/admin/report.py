"""What a recording came to."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cmem import jobs
from cmem.catalog.memories import Reader
from cmem.catalog.refresh import retry_if_damaged
from cmem.model import Fact, Rule, Session
from cmem.rules import promotion
from cmem.store.home import Home
from cmem.store.project import ProjectStore
from cmem.store.sessions import owner


class SessionReport(NamedTuple):
    project: ProjectStore
    session: Session
    facts: list[Fact]  # those in force
    rules: list[Rule]  # pending, with evidence in this session


def reports(home: Home, sessions: Sequence[str], deadline: float = math.inf) -> list[SessionReport]:
    """Finish the summaries and the index of these sessions. One without turns has no report."""
    owned: dict[str, tuple[ProjectStore, list[str]]] = {}
    for session in sessions:
        if project := owner(home, session):
            _, its_sessions = owned.setdefault(project.id, (project, []))
            its_sessions.append(session)
    made = []
    for project, wanted in owned.values():
        made += retry_if_damaged(partial(_reports_in, project, wanted, deadline))
    return made


def _reports_in(project: ProjectStore, wanted: list[str], deadline: float) -> list[SessionReport]:
    jobs.settle(project, wanted, deadline)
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
