"""Notes. Each revision lists those it replaces, so two edits made apart both survive, as two notes."""

import os

from cmem.model import Json, Note, make_id
from cmem.store.bodies import rank
from cmem.store.files import GLOBAL
from cmem.store.project import ProjectStore
from cmem.store.seal import Record

_FIELDS = ("name", "description", "body", "type", "time", "pinned", "by_agent")


def _records(project: ProjectStore) -> list[Record]:
    main = project.home.store
    shared = project.records(main.listing([f"{GLOBAL}/notes"]), main)
    return [*shared, *project.records(project.listing("notes"))]


def _heads(records: list[Record]) -> dict[str, Record]:
    """The revisions that nothing replaces, by the id under which each is shown."""
    replaced = {version for record in records for version in record.body["replaces"]}
    heads: dict[str, Record] = {}
    for record in sorted(records, key=lambda record: rank(record.body), reverse=True):
        body = record.body
        first = heads.get(body["id"])
        if body["version"] not in replaced and not (first and _content(first.body) == _content(body)):
            heads[make_id("n", body["version"]) if first else body["id"]] = record
    return heads


def _content(body: Json) -> list[object]:
    return [body[field] for field in _FIELDS if field != "time"]


def read(project: ProjectStore) -> list[Note]:
    """The project's notes and the global ones, oldest first."""
    notes = (
        Note(identifier, **{field: record.body[field] for field in _FIELDS}, is_global=record.project == GLOBAL)
        for identifier, record in _heads(_records(project)).items()
    )
    return sorted(notes, key=lambda note: (note.time, note.id))


def head_versions(project: ProjectStore) -> dict[str, str]:
    return {identifier: record.body["version"] for identifier, record in _heads(_records(project)).items()}


def save(project: ProjectStore, note: Note, base: str | None = None) -> None:
    """`base` is the version that the edit began from, where another may have arrived since."""
    if not note.is_global:
        project.check_allowed()
    with project.store.lock():
        records = _records(project)
        head = _heads(records).get(note.id)
        old = next((r.body for r in records if r.body["version"] == base), head.body if head else None)
        body: Json = {field: getattr(note, field) for field in _FIELDS} | {
            "id": note.id,
            "version": make_id("v", os.urandom(16).hex()),
            "revision": old["revision"] + 1 if old else 1,
            "replaces": [*old["replaces"], old["version"]] if old else [],
        }
        # The same text saved on two machines is one revision under two versions.
        twins = (r.body for r in records if old and r.body["id"] == old["id"] and _content(r.body) == _content(old))
        body["replaces"] = sorted({*body["replaces"], *(twin["version"] for twin in twins)})
        store, owner = (project.home.store, GLOBAL) if note.is_global else (project.store, project.id)
        store.add(Record("note", owner, body))


def origins(project: ProjectStore, identifier: str) -> list[str]:
    """What a tombstone must name to erase this note with its history, and spare an edit made apart from it."""
    records = _records(project)
    heads = _heads(records)
    body = heads[identifier].body
    others = [head.body for name, head in heads.items() if name != identifier]
    twins = {r.body["version"] for r in records if r.body["id"] == body["id"] and _content(r.body) == _content(body)}
    whole = [] if any(other["id"] == body["id"] for other in others) else [body["id"]]
    return [*whole, *twins, *body["replaces"]]
