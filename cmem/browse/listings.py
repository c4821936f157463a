"""The lists of the brief, the notes, the rules and the projects."""

import time
from collections import Counter
from functools import partial

from rich.cells import cell_len, set_cell_size

from cmem.brief import sources
from cmem.brief.layout import Line
from cmem.browse import charts
from cmem.browse.history import nothing_yet
from cmem.browse.rows import Cell, Listing, Row, badge, id_cell, type_cell
from cmem.browse.scope import Scope
from cmem.catalog import facts as catalog_facts
from cmem.catalog import recent
from cmem.catalog.refresh import last_overview, refresh
from cmem.catalog.tables import Catalog
from cmem.errors import CmemError
from cmem.model import Note, short
from cmem.render.compact import Stated, fact_line
from cmem.rules import promotion
from cmem.store import verdicts
from cmem.store.project import ProjectStore
from cmem.text import count
from cmem.times import ago, day
from cmem.tokens import estimate

_KINDS = {"t": "turn", "s": "session", "n": "note"}  # by an id's first letter
_WIDEST_NAME = 24


def brief(scope: Scope, project: ProjectStore) -> Listing:
    """Each line as it is injected, and then the facts that are kept out, so that one can be put back."""
    overview, settings = refresh(project, scope.progress), project.settings
    made = sources.brief(project, scope.folder, tools=settings["mcp"])
    facts = {each.fact.id: each for each in catalog_facts.listed(project)}
    pinned = {name for name, stated in facts.items() if stated.status == verdicts.PINNED}
    pinned |= {note.id for note in _notes(project) if note.pinned}
    total, budget = estimate(made.text), sources.budget_of(project)
    title = f"The next session's brief: {total:,} of {budget:,} tokens"
    spent = Counter[str]()
    for line in made.lines:
        spent[line.layer] += line.tokens
    rows = [_line_row(line, facts.get(line.id), line.id in pinned) for line in made.lines]
    if rows:
        spent["frame"] = max(0, total - spent.total())
        whole = _layer_cell("frame", spent["frame"]), ("The whole brief, as the agent gets it", "dim")
        rows.insert(0, Row("text", "brief", whole, text=made.text))
    rows += [_kept_out_row(each) for each in reversed(facts.values()) if not each.in_force]
    if not rows:
        empty = "The brief is empty: nothing fits in the budget." if overview.sessions else nothing_yet(project)
        return Listing(title, empty=empty)
    return Listing(title, rows, chart=partial(charts.tokens, spent, budget, sum(map(len, made.overflow.values()))))


def _line_row(line: Line, stated: Stated | None, pinned: bool) -> Row:
    words = line.text.removeprefix("- ").rpartition(" [")[0]  # without the id and date that end it
    cells = _layer_cell(line.layer, line.tokens), id_cell(line.id), badge("pinned", "green", pinned), (words, "")
    kind = "fact" if "." in line.id else _KINDS[line.id[0]]
    text = f"Layer {line.layer}, {line.tokens} tokens {line.text}"
    return Row(kind, line.id, cells, stated.fact.session if stated else "", text=text)


def _kept_out_row(stated: Stated) -> Row:
    fact = stated.fact
    cells = ("    - ", "dim"), id_cell(fact.id), (f"{stated.status} ", "yellow"), (fact.text, "dim")
    return Row("fact", fact.id, cells, fact.session, text=f"Not in the brief: {fact_line(stated)}")


def _layer_cell(layer: str, tokens: int) -> Cell:
    block, style = charts.LAYERS[layer]
    return f"{block}{tokens:4} ", style


def _notes(project: ProjectStore) -> list[Note]:
    return project.notes() if project.home.store.exists() else []


def notes(scope: Scope, project: ProjectStore) -> Listing:
    rows = []
    for note in reversed(_notes(project)):
        cells = (
            (f"{day(note.time)} ", "dim"),
            type_cell(note.type),
            badge("pinned", "green", note.pinned),
            badge("global", "yellow", note.is_global),
            badge("by an agent", "yellow", note.by_agent),
            (note.description or note.name, ""),
        )
        rows.append(Row("note", note.id, cells))
    return Listing(count(len(rows), "note"), rows, f'No notes in {project.name} yet. Keep one with: cmem remember "…"')


def rules(scope: Scope, project: ProjectStore) -> Listing:
    refresh(project, scope.progress)
    pending, catalog, rows = promotion.pending(project), Catalog(project), []
    for rule in (promotion.worded(project, each) for each in pending):
        rows.append(Row("rule", rule.id, (id_cell(rule.id), (rule.text, "bold")), text=rule.text))
        sessions = dict.fromkeys(session for turn in rule.evidence for session in catalog.holding(turn))
        for session in sessions:
            for card in catalog.digest(session).cards:
                if card.id in rule.evidence:
                    cells = (f"  seen {day(card.time)} ", "dim"), (card.title, "")
                    rows.append(Row("turn", card.id, cells, card.session, under=short(rule.id)))
    empty = f"No rules are pending in {project.name}. One appears when a pattern recurs in three sessions."
    return Listing(f"{count(len(pending), 'rule')} pending", rows, empty)


def projects(scope: Scope, current: ProjectStore) -> Listing:
    found = current.home.projects()
    width = min(_WIDEST_NAME, max((cell_len(each.name) for each in found), default=0))
    rows = []
    for each in found:
        name = set_cell_size(each.name, max(width, cell_len(each.name)))
        cells = ("● " if each.id == current.id else "  ", "yellow"), (name, "bold"), (f"  {_size(each)}", "dim")
        rows.append(Row("project", each.name, cells, project=each.name))
    return Listing(count(len(rows), "project"), rows, nothing_yet(current))


def _size(project: ProjectStore) -> str:
    """As last catalogued: listing the projects should not rebuild each of them."""
    try:
        if not (overview := last_overview(project)):
            return "not read yet"
        last = [ago(each.ended, time.time()) for each in recent.read(project).sessions[-1:]]
    except CmemError as error:
        return error.message
    return ", ".join([count(overview.sessions, "session"), count(overview.turns, "turn"), *last])
