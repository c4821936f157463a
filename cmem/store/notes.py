"""Writing a note's next revision, and naming all of them for a tombstone."""

import os

from cmem.model import Json, Note, make_id
from cmem.store.files import GLOBAL
from cmem.store.note_revisions import FIELDS, content, heads_of
from cmem.store.project import ProjectStore
from cmem.store.seal import Record


def head_versions(project: ProjectStore) -> dict[str, str]:
    return {identifier: record.body["version"] for identifier, record in heads_of(project.note_records()).items()}


def save(project: ProjectStore, note: Note, base: str | None = None) -> None:
    """Save a revision. `base` is the version that the edit began from; a newer one may have arrived since."""
    if not note.is_global:
        project.check_allowed()
    with project.store.lock():
        records = project.note_records()
        head = heads_of(records).get(note.id)
        old = next((r.body for r in records if r.body["version"] == base), head.body if head else None)
        body: Json = {field: getattr(note, field) for field in FIELDS} | {
            "id": note.id,
            "version": make_id("v", os.urandom(16).hex()),
            "revision": old["revision"] + 1 if old else 1,
            "replaces": [*old["replaces"], old["version"]] if old else [],
        }
        # The same text saved on two machines is one revision under two versions.
        twins = (r.body for r in records if old and r.body["id"] == old["id"] and content(r.body) == content(old))
        body["replaces"] = sorted({*body["replaces"], *(twin["version"] for twin in twins)})
        store, owner = (project.home.store, GLOBAL) if note.is_global else (project.store, project.id)
        store.add(Record("note", owner, body))


def origins(project: ProjectStore, identifier: str) -> list[str]:
    """The ids that a tombstone must name to erase this note and its history, but not a concurrent edit of it."""
    records = project.note_records()
    heads = heads_of(records)
    body = heads[identifier].body
    others = [head.body for name, head in heads.items() if name != identifier]
    twins = {r.body["version"] for r in records if r.body["id"] == body["id"] and content(r.body) == content(body)}
    whole = [] if any(other["id"] == body["id"] for other in others) else [body["id"]]
    return [*whole, *twins, *body["replaces"]]
