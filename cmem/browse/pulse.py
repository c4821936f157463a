"""Noticing that a running session, or another command, has changed the memory."""

import time
from typing import NamedTuple

from cmem.browse.scope import Scope
from cmem.project import Cmem

SHORTEST, _LONGEST = 1.0, 5.0  # seconds between two looks
_SHARE = 0.01  # the share of one core that watching may take


class Pulse(NamedTuple):
    project: str
    live: bool  # whether a session is being recorded
    stamp: object  # differs whenever a list might
    problems: tuple[str, ...]
    pause: float = _LONGEST


def take_pulse(scope: Scope) -> Pulse:
    """If nothing has changed, this looks at the sizes of files and unseals no turn."""
    began, problems = time.thread_time(), list[str]()
    project = Cmem(warn=problems.append, progress=scope.progress).project(scope.name, scope.folder)
    overview, live = project.overview(), project.is_being_recorded()
    stamp = [project.signs(overview), time.localtime().tm_yday]
    pause = min(_LONGEST, max(SHORTEST, (time.thread_time() - began) / _SHARE))
    return Pulse(project.name, live, stamp, (*problems, *overview.problems), pause)
