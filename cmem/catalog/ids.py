"""Which memory an id names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cmem.catalog.refresh import refresh
from cmem.catalog.tables import Catalog
from cmem.errors import CmemError, UsageError
from cmem.store.project import ProjectStore


class Target(NamedTuple):
    project: ProjectStore
    kind: str  # turn, session or note
    id: str
    session: str = ""


def find(projects: Sequence[ProjectStore], written: str) -> Target:
    """The one memory that an id, its beginning, or a fact's id names, in the first project that has any."""
    prefix = written.strip().strip("[]#,").lower().partition(".")[0]
    if not re.fullmatch(r"[a-z][0-9a-z]{3,15}", prefix):
        raise UsageError(f"{written[:40]!r} is not an id", "`cmem search` and `cmem timeline` print ids")
    for project in projects:
        found = _targets(project, prefix)
        if len(found) > 1:
            raise CmemError(f"{prefix} is the start of several ids", f"give one of {', '.join(list(found)[:5])}")
        if found:
            return next(iter(found.values()))
    raise CmemError(f"no memory has the id {prefix}", "`cmem search` and `cmem timeline` print ids")


def _targets(project: ProjectStore, prefix: str) -> dict[str, Target]:
    if prefix[0] == "n":
        notes = project.notes() if project.home.store.exists() else []
        return {note.id: Target(project, "note", note.id) for note in notes if note.id.startswith(prefix)}
    if not project.exists or prefix[0] not in "st":
        return {}
    refresh(project)
    catalog = Catalog(project)
    if prefix[0] == "s":
        return {session: Target(project, "session", session, session) for session in catalog.holding(prefix)}
    return {
        turn: Target(project, "turn", turn, digest.id)
        for digest in map(catalog.digest, catalog.holding(prefix))
        for turn in digest.ids()
        if turn.startswith(prefix) and turn not in digest.lent
    }
