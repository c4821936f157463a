"""Pinning, retiring and reinstating by hand."""

from collections.abc import Sequence
from pathlib import Path

from cmem.catalog import ids as catalog_ids
from cmem.catalog import memories, recent
from cmem.catalog.refresh import refresh
from cmem.errors import CmemError, UsageError
from cmem.model import Fact, Note, short
from cmem.render.compact import Stated
from cmem.store import notes, verdicts
from cmem.store.project import ProjectStore


def listed(project: ProjectStore) -> list[Stated]:
    """The facts that the brief draws on, the replaced ones among them, and all that were judged by hand."""
    if not project.exists:
        return []
    refresh(project)
    held, reader = recent.read(project), memories.Reader(project, Path("/"))
    facts = {fact.id: fact for fact in (*held.facts, *held.retired)}
    facts |= {identifier: fact for identifier, (_, fact) in verdicts.read(project).facts.items()}
    return [reader.stated(fact) for fact in sorted(facts.values(), key=lambda fact: fact.time)]


def judge(projects: Sequence[ProjectStore], written: str, verdict: str) -> list[Fact | Note]:
    """An id is a fact's, a turn's (for all its facts) or, to pin and unpin, a note's."""
    prefix, _, mark = written.strip().lower().partition(".")
    for project in projects:  # a pinned fact outlives its turn
        kept = (fact for _, fact in verdicts.read(project).facts.values()) if project.exists and mark else ()
        if own := [
            fact for fact in kept if len(prefix) > 3 and fact.turn.startswith(prefix) and fact.id.endswith(f".{mark}")
        ]:
            return _save(project, own[:1], verdict)
    target = catalog_ids.find(projects, written)
    project = target.project
    if target.kind == "note":
        if verdict not in (verdicts.PINNED, verdicts.AUTOMATIC):
            raise UsageError(
                f"{short(target.id)} is a note, not a fact", "`cmem edit` changes it; `cmem forget` erases it"
            )
        note = next(note for note in project.notes() if note.id == target.id)
        notes.save(project, note._replace(pinned=verdict == verdicts.PINNED))
        return [note]
    if target.kind != "turn":
        raise UsageError(f"{short(target.id)} is a {target.kind}, not a fact", "`cmem facts` lists them")
    stated = memories.Reader(project, Path("/")).facts(target.session)
    facts = [each.fact for each in stated if each.fact.turn == target.id and each.fact.id.endswith(mark)]
    if not facts:
        raise CmemError(
            f"{written[:40]} names no fact", "`cmem facts` lists them; `cmem remember --pin` keeps anything"
        )
    return _save(project, facts, verdict)


def _save(project: ProjectStore, facts: list[Fact], verdict: str) -> list[Fact | Note]:
    pinned = {name for name, (old, _) in verdicts.read(project).facts.items() if old == verdicts.PINNED}
    if verdict == verdicts.AUTOMATIC:  # unpinning must not undo a retirement
        facts = [fact for fact in facts if fact.id in pinned]
    for fact in facts:
        verdicts.save(project, fact, verdict)
    return list(facts)
