"""What the lists hold."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.text import Text

from cmem.model import Hit, short
from cmem.render.compact import outdated

Cell = tuple[str, str]
"""Plain text, never markup, and its style."""

MEMORIES = ("turn", "fact", "note", "session")
_COLOURS = {"decision": "magenta", "bugfix": "red", "feature": "green", "refactor": "blue", "discovery": "yellow"}


class RowKey(NamedTuple):
    """Identifies a row from one listing to the next."""

    project: str
    under: str
    id: str


class Row(NamedTuple):
    kind: str  # day, session, turn, fact, note, rule, project, or text for a line that stands for nothing else
    id: str
    cells: Sequence[Cell]
    session: str = ""  # the memory's session, if known; it saves a search of the catalog
    project: str = ""  # the memory's project, if that is not the one being browsed
    text: str = ""  # in full: a line of the brief, a rule's wording, or the ids of a day's sessions
    under: str = ""  # the id of the row that it is listed under
    matches: tuple[str, ...] = ()  # the words that a search found

    @property
    def key(self) -> RowKey:
        return RowKey(self.project, self.under, self.id)


class Listing(NamedTuple):
    title: str = ""
    rows: Sequence[Row] = ()
    empty: str = ""  # what to do when there are no rows
    chart: Callable[[int, Row | None], Text] | None = None  # takes a width and the row under the cursor
    more: bool = False  # whether a higher limit may give more rows


def kind_of(hit: Hit) -> str:
    return "session" if hit.kind == "summary" else hit.kind


def badge(word: str, style: str, shown: bool) -> Cell:
    return f"{word} " if shown else "", style


def outdated_cell(hit: Hit) -> Cell:
    return outdated(hit), "yellow"


def id_cell(identifier: str) -> Cell:
    return f"{short(identifier.partition('.')[0])} ", "cyan"


def type_cell(name: str) -> Cell:
    return f"{name:9} ", _COLOURS.get(name, "dim")
