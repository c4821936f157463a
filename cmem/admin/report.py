"""What a recording came to."""

from pathlib import Path

from cmem import jobs
from cmem.catalog.memories import Reader
from cmem.reports import SessionReport
from cmem.rules import promotion
from cmem.store.project import ProjectStore


def reports(project: ProjectStore, wanted: list[str], deadline: float) -> list[SessionReport]:
    """Finish the summaries and the index of these sessions. One without turns has no report."""
    jobs.settle(project, wanted, deadline)
    reader = Reader(project, Path("/"))
    found = [session for session in reader.catalog.sessions() if session.id in wanted]
    rules = promotion.pending(project, deadline) if found else []
    return [
        SessionReport(
            project.name,
            session,
            [each.fact for each in reader.facts(session.id) if each.in_force],
            [rule for rule in rules if reader.catalog.digest(session.id).entries.keys() & rule.evidence],
            reader.handoff(session.id),
        )
        for session in found
    ]
