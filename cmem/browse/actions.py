"""The changes that a key can make. Each returns a line that says what it did."""

import signal
import sys
from pathlib import Path

from cmem.browse.rows import Row
from cmem.browse.scope import INDEX, Scope
from cmem.browse.targets import locate
from cmem.catalog import facts as catalog_facts
from cmem.catalog import ids as catalog_ids
from cmem.catalog import memories
from cmem.erase import forget as forgetting
from cmem.errors import CmemError
from cmem.model import short
from cmem.notes.editor import edit_note
from cmem.render.compact import Stated
from cmem.rules import promotion
from cmem.store import verdicts
from cmem.store.project import ProjectStore
from cmem.text import count, one_line


def _facts(row: Row, scope: Scope, project: ProjectStore) -> list[Stated]:
    reader = memories.Reader(project, scope.folder)
    if judged := verdicts.read(project).facts.get(row.id):  # it may have outlived its turn
        _, fact = judged
        return [reader.stated(fact)]
    target = locate(project, row)
    own = (each for each in reader.facts(target.session) if each.fact.turn == target.id)
    return [each for each in own if row.kind == "turn" or each.fact.id == row.id]


def _judge(project: ProjectStore, facts: list[Stated], verdict: str, done: str) -> str:
    for each in facts:
        verdicts.save(project, each.fact, verdict)
    return f"{done}: {facts[0].fact.text}" if len(facts) == 1 else f"{done} {len(facts)} facts."


def pin(row: Row, scope: Scope, project: ProjectStore) -> str:
    """Or unpin, if it is pinned."""
    if row.kind == "note":
        pinned = any(note.pinned for note in project.notes() if note.id.startswith(row.id))
        catalog_facts.judge([project], row.id, verdicts.AUTOMATIC if pinned else verdicts.PINNED)
        return f"{'Unpinned' if pinned else 'Pinned'} note {short(row.id)}."
    if not (facts := _facts(row, scope, project)):
        raise CmemError("this turn has no fact to pin", "`cmem remember --pin` keeps anything")
    if held := [each for each in facts if each.status == verdicts.PINNED]:
        return _judge(project, held, verdicts.AUTOMATIC, "Unpinned")
    return _judge(project, [each for each in facts if each.in_force] or facts, verdicts.PINNED, "Pinned")


def retire(row: Row, scope: Scope, project: ProjectStore) -> str:
    """Or reinstate, if it is out of force."""
    if not (facts := _facts(row, scope, project)):
        raise CmemError("this turn has no fact to retire", "d forgets the turn itself")
    if in_force := [each for each in facts if each.in_force]:
        return _judge(project, in_force, verdicts.RETIRED, "Retired")
    return _judge(project, facts, verdicts.CURRENT, "Reinstated")


def doomed(row: Row, scope: Scope, project: ProjectStore) -> tuple[str, str]:
    """The question to ask before `forget`, and the title of what would go."""
    target = locate(project, row)
    reader = memories.Reader(project, scope.folder)
    title = reader.open(target).hit.title
    extent = ", which this fact comes from" if row.kind == "fact" else ""
    if target.kind == "session":
        extent = f" and its {count(reader.catalog.digest(target.id).session.turns, 'turn')}"
    elif any(note.is_global for note in project.notes() if note.id == target.id):
        extent = ", in every project"
    return f"Forget {target.kind} {short(target.id)}{extent}?", title


def forget(row: Row, scope: Scope, project: ProjectStore) -> str:
    target = catalog_ids.find([project], row.id)
    with INDEX:
        forgetting.forget(project.home, [target])
    return f"Forgot {target.kind} {short(target.id)}."


def rules_file(scope: Scope, project: ProjectStore) -> Path:
    if not (path := promotion.file_for(project, scope.folder)):
        raise CmemError(
            f"this folder is not in {project.name}", "browse from that project's folder, or use `cmem rules approve`"
        )
    return path


def approve(row: Row, wording: str, path: Path, scope: Scope, project: ProjectStore) -> str:
    promotion.approve(project, promotion.find(project, row.id)._replace(text=wording), path)
    return f"Added to {path.name}: {wording}"


def reject(row: Row, scope: Scope, project: ProjectStore) -> str:
    promotion.reject(project, promotion.find(project, row.id))
    return f"Rejected {short(row.id)}. It will not be suggested again."


def edit(row: Row, project: ProjectStore) -> str:
    """The editor has the terminal meanwhile, and Ctrl-C is its own."""

    def again(error: CmemError) -> bool:
        print(one_line(f"{error.message}; {error.hint}. Edit it again? [y/N]"), end=" ", flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        changed = edit_note(project, locate(project, row).id, again)
    finally:
        signal.signal(signal.SIGINT, before)
    return f"{'Saved' if changed else 'No change to'} note {short(row.id)}."
