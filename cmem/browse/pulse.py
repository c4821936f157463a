"""Noticing that a running session, or another command, has changed the memory."""

import time
from typing import NamedTuple

from cmem.browse.scope import Scope
from cmem.catalog.refresh import refresh
from cmem.record.catch_up import catch_up_all
from cmem.state import runs
from cmem.store.files import GLOBAL
from cmem.store.home import Home
from cmem.store.project import ProjectStore

SHORTEST, _LONGEST = 1.0, 5.0  # seconds between two looks
_SHARE = 0.01  # of one core, that looking may take


class Pulse(NamedTuple):
    project: str
    live: bool  # whether a session is being recorded
    stamp: object  # differs whenever a list might
    problems: tuple[str, ...]
    pause: float = _LONGEST


def pulse(scope: Scope) -> Pulse:
    """If nothing has changed, this looks at the sizes of files and unseals no turn."""
    began, problems = time.thread_time(), list[str]()
    catch_up_all(Home(), problems.append)
    project = scope.project()
    home, overview = project.home, refresh(project, scope.progress)
    stamp: list[object] = [overview.version, overview.tombstones, time.localtime().tm_yday]
    if home.store.exists():
        stamp += project.listing("notes"), project.listing("verdicts"), home.store.listing([f"{GLOBAL}/notes"])
        stamp += (each.name for each in home.projects())
    live = any(_records(run, project, scope) for run in runs.all_open(home))
    pause = min(_LONGEST, max(SHORTEST, (time.thread_time() - began) / _SHARE))
    return Pulse(project.name, live, stamp, (*problems, *overview.problems), pause)


def _records(run: runs.Run, project: ProjectStore, scope: Scope) -> bool:
    if run.agent == runs.EDITOR or run.private:
        return False
    return run.project == project.id or (not run.project and run.covers(str(scope.folder)))
