"""The lists of the brief, the notes, the rules and the projects."""

import re
import time
from collections import Counter
from functools import partial

from rich.cells import cell_len, set_cell_size

from cmem.browse import charts
from cmem.browse.history import nothing_yet
from cmem.browse.rows import Cell, Listing, Row, badge, id_cell, type_cell
from cmem.errors import CmemError
from cmem.model import PINNED, short
from cmem.project import Cmem, Project
from cmem.render.compact import fact_line
from cmem.results import Line, Stated
from cmem.settings import brief_budget
from cmem.text import count
from cmem.times import ago, day
from cmem.tokens import estimate

_KINDS = {"t": "turn", "s": "session", "n": "note"}  # by an id's first letter
_WIDEST_NAME = 24


def brief(project: Project) -> Listing:
    """Each line as it is injected, and then the facts that are kept out, so that one can be put back."""
    overview, made = project.overview(), project.brief()
    facts = {each.fact.id: each for each, _ in project.facts()}
    pinned = {name for name, stated in facts.items() if stated.status == PINNED}
    pinned |= {note.id for note in project.notes() if note.pinned}
    total, budget = estimate(made.text), brief_budget(project.settings)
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
    words = re.sub(r"^(?:-|##) | \[\w{8}[^][]*\]$", "", line.text)  # without its mark, and the id and date that end it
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


def notes(project: Project) -> Listing:
    rows = []
    for note in reversed(project.notes()):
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


def rules(project: Project) -> Listing:
    pending, rows = project.rules(), []
    for rule in pending:
        rows.append(Row("rule", rule.id, (id_cell(rule.id), (rule.text, "bold")), text=rule.text))
        for card in project.evidence(rule):
            cells = (f"  seen {day(card.time)} ", "dim"), (card.title, "")
            rows.append(Row("turn", card.id, cells, card.session, under=short(rule.id)))
    empty = f"No rules are pending in {project.name}. One appears when a pattern recurs in three sessions."
    return Listing(f"{count(len(pending), 'rule')} pending", rows, empty)


def projects(current: Project) -> Listing:
    found = Cmem(current=False).projects()
    width = min(_WIDEST_NAME, max((cell_len(each.name) for each in found), default=0))
    rows = []
    for each in found:
        name = set_cell_size(each.name, max(width, cell_len(each.name)))
        cells = ("● " if each.id == current.id else "  ", "yellow"), (name, "bold"), (f"  {_size(each)}", "dim")
        rows.append(Row("project", each.name, cells, project=each.name))
    return Listing(count(len(rows), "project"), rows, nothing_yet(current))


def _size(project: Project) -> str:
    """A project's size as last catalogued: listing the projects should not rebuild each of them."""
    try:
        if not (size := project.size()):
            return "not read yet"
    except CmemError as error:
        return error.message
    last = [] if size.last is None else [ago(size.last, time.time())]
    return ", ".join([count(size.sessions, "session"), count(size.turns, "turn"), *last])
