"""What the lists hold."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.text import Text

from cmem.model import short

Cell = tuple[str, str]
"""Plain text, never markup, and its style."""

_COLOURS = {"decision": "magenta", "bugfix": "red", "feature": "green", "refactor": "blue", "discovery": "yellow"}


class Row(NamedTuple):
    kind: str  # day, session, turn, fact, note, rule, project, or text for a line that stands for nothing else
    id: str
    cells: Sequence[Cell]
    session: str = ""  # where it is known, it saves a search of the catalog
    project: str = ""  # if not the one being browsed
    text: str = ""  # in full: a line of the brief, a rule's wording, or the ids of a day's sessions
    under: str = ""  # the id of the row that it is listed under
    matches: tuple[str, ...] = ()  # the words that a search found

    @property
    def key(self) -> tuple[str, str, str]:
        """The same from one listing to the next."""
        return self.project, self.under, self.id

    @property
    def is_memory(self) -> bool:
        return self.kind in ("session", "turn", "fact", "note")


class Listing(NamedTuple):
    title: str = ""
    rows: Sequence[Row] = ()
    empty: str = ""  # what to do when there are no rows
    chart: Callable[[int, Row | None], Text] | None = None  # takes a width and the row under the cursor
    more: bool = False


def id_cell(identifier: str) -> Cell:
    return f"{short(identifier.partition('.')[0])} ", "cyan"


def type_cell(name: str, width: int = 9) -> Cell:
    return f"{name:{width}} ", _COLOURS.get(name, "dim")
