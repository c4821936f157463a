"""Which memory an id names."""

import re
from typing import NamedTuple

from cmem.catalog.tables import Catalog
from cmem.errors import UnknownId, UsageError
from cmem.store.project import ProjectStore

HINT = "`cmem search` and `cmem timeline` print ids"


class Target(NamedTuple):
    project: ProjectStore
    kind: str  # turn, session or note
    id: str
    session: str = ""


def prefix_of(written: str) -> str:
    """An id or its beginning. That of a fact stands for its turn."""
    prefix = written.strip().strip("[]#,").lower().partition(".")[0]
    if not re.fullmatch(r"[a-z][0-9a-z]{3,15}", prefix):
        raise UsageError(f"{written[:40]!r} is not an id", HINT)
    return prefix


def find(project: ProjectStore, prefix: str, session: str = "") -> Target | None:
    """With the memory's session, one digest is read instead of the whole catalog."""
    found = _targets(project, prefix, session) or (_targets(project, prefix, "") if session else {})
    if len(found) > 1:
        raise UnknownId(f"{prefix} is the start of several ids", f"give one of {', '.join(list(found)[:5])}")
    return next(iter(found.values()), None)


def _targets(project: ProjectStore, prefix: str, session: str) -> dict[str, Target]:
    if prefix[0] == "n":
        return {note.id: Target(project, "note", note.id) for note in project.notes() if note.id.startswith(prefix)}
    if not project.exists or prefix[0] not in "st":
        return {}
    catalog = Catalog(project)
    sessions = (
        [name for name in catalog.digest_names() if name.startswith(session)] if session else catalog.holding(prefix)
    )
    if prefix[0] == "s":
        return {name: Target(project, "session", name, name) for name in sessions if name.startswith(prefix)}
    return {
        turn: Target(project, "turn", turn, digest.id)
        for digest in map(catalog.digest, sessions)
        for turn in digest.ids()
        if turn.startswith(prefix) and turn not in digest.lent
    }
