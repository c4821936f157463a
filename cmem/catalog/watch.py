"""`refresh` for a process that lives long, without a `stat` of every session's file each time."""

import os
import time

from cmem.catalog.refresh import last_overview, refresh
from cmem.model import Progress
from cmem.results import Overview
from cmem.store.project import ProjectStore

TICK = 2.0  # of the coarsest file system: a change within it may leave a folder's time as it was
TRUST = 30.0  # seconds after which a file that another program changed in place is seen all the same


class Watch:
    """A folder's time moves when a file arrives, goes or is replaced, and when cmem appends to one."""

    def __init__(self) -> None:
        self._signs: object = None
        self._checked = 0.0

    def refresh(self, project: ProjectStore, progress: Progress | None = None) -> Overview:
        now, overview = time.time(), last_overview(project)
        folders = (f"{project.store.root}/{identifier}/sessions" for identifier in project.ids)
        changed = {folder: _changed(folder) for folder in folders}
        signs = (overview, changed, project.tombstones.version)
        if overview and signs == self._signs and 0 <= now - self._checked < TRUST:
            return overview
        overview = refresh(project, progress)
        self._signs, self._checked = signs if now - max(changed.values(), default=0) > TICK else None, now
        return overview


def _changed(folder: str) -> float:
    try:
        return os.stat(folder).st_ctime
    except OSError:
        return 0
