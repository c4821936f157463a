"""Gathers what recall adds to a prompt. `render.compact` words it."""

import time
from collections.abc import Collection
from pathlib import Path

from cmem.catalog import memories
from cmem.catalog.tables import Catalog
from cmem.model import short
from cmem.render import compact, decay
from cmem.search.hits import relevant
from cmem.store import uses
from cmem.store.project import ProjectStore
from cmem.store.sessions import local_state


def recall(
    project: ProjectStore, folder: Path, prompt: str, *, session: str, seen: Collection[str], budget: int, cap: int
) -> tuple[str, list[str]]:
    """The text to add to a prompt, and the short ids of the memories in it."""
    if budget <= 0 or not project.exists or not prompt.strip():
        return "", []
    project.check_injectable()
    now, counts, limits = time.time(), uses.read(project), decay.thresholds_in(project.settings)
    live = {short(each) for each in (session, *local_state(project.home, session).get("last", ()))}
    live.update(map(short, Catalog(project).lent(session)))

    def skip(identifier: str, holder: str | None, moment: float) -> bool:
        name, holder = short(identifier), short(holder or "")
        if name in seen or name in live or holder in live:
            return True
        return bool(holder) and decay.stage(moment, counts[name] + counts[holder], now, limits) == "archived"

    hits = relevant(project, prompt, skip=skip)
    reader = memories.Reader(project, folder)
    return compact.recall([memory for hit in hits if (memory := reader.behind(hit))], budget, cap, now)
