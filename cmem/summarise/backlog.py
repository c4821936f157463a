"""Which stored sessions `cmem summarise` gives to the model."""

from collections.abc import Sequence
from shutil import which

from cmem.model import Session
from cmem.results import Backlog
from cmem.settings import OWN_AGENT
from cmem.store.project import ProjectStore
from cmem.summarise import calls, work


def backlog(project: ProjectStore, sessions: Sequence[Session], most: int) -> Backlog:
    """The newest unwritten sessions that fit in what is left of today's calls, so that the cap cuts off the oldest."""
    if project.settings["summary.provider"] == OWN_AGENT:  # a synced session's agent may not be on this machine
        present = set(filter(which, {session.agent for session in sessions}))
        sessions = [session for session in sessions if session.agent in present]
    allowed = max(project.settings["summary.daily_calls"] - calls.usage(project.home)["calls"], 0)
    chosen: list[tuple[Session, int]] = []
    left = allowed
    for session in sorted(sessions, key=lambda each: each.ended, reverse=True):
        if not (needed := work.estimate(project, [session.id])):
            continue
        # One that is longer than a day's calls is begun all the same, or it would never be written.
        if len(chosen) == most or not left or (needed > left and chosen):
            return Backlog(chosen[::-1], allowed, more=True)
        chosen.append((session, needed))
        left = max(left - needed, 0)
    return Backlog(chosen[::-1], allowed, more=False)
