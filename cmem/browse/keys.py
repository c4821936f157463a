"""The keys: which apply to a row, the line at the bottom of the screen, and the full list."""

from rich.text import Text
from textual.binding import Binding

PANES = ("search", "days", "brief", "notes", "rules", "projects")
_MEMORIES = ("turn", "fact", "note", "session")

# An action's key, and the kinds of row that it is for.
ON_ROWS = {
    "timeline": ("t", _MEMORIES),
    "pin": ("p", ("turn", "fact", "note")),
    "retire": ("x", ("turn", "fact")),
    "edit": ("e", ("note",)),
    "approve": ("a", ("rule",)),
    "reject": ("r", ("rule",)),
    "forget": ("d", _MEMORIES),
    "copy": ("c", (*_MEMORIES, "rule")),
}

ALL = (
    ("1-6  /", "go to a pane; / is the search box"),
    ("↑ ↓  j k", "move; also PgUp, PgDn, Home and End"),
    ("[ ]", "the day before or after in the list"),
    ("→ ←", "show or hide a session's turns"),
    ("Enter", "open in the whole window, which counts as a use"),
    ("Tab", "go between the list and the page"),
    ("Esc", "back"),
    ("t", "the timeline around a memory"),
    ("p", "pin or unpin a note, a fact, or a turn's facts"),
    ("x", "retire a fact from the brief, or reinstate it"),
    ("e", "edit a note in $VISUAL or $EDITOR"),
    ("d", "forget a turn, note or session, after asking"),
    ("a  r", "approve or reject a rule"),
    ("c", "copy the id"),
    ("m", "show more of a long turn"),
    ("q", "quit"),
)


def bind(key: str, action: str) -> Binding:
    """With priority, keys act in the order typed: in a burst such as `/index`, no letter reaches the list."""
    return Binding(key, action, priority=True)


def applies(action: str, kind: str) -> bool:
    return kind in ON_ROWS[action][1]


def hints(pairs: list[tuple[str, str]], last: list[tuple[str, str]], width: int) -> Text:
    """As many of `pairs` as leave room for `last`."""
    line = Text("  ").join(Text.assemble((key, "bold cyan"), f" {what}") for key, what in pairs + last)
    return hints(pairs[:-1], last, width) if pairs and line.cell_len > width else line


def tabs(current: str, brief: bool) -> Text:
    """With `brief`, only the current pane is named."""
    line = Text()
    for number, name in enumerate(PANES, 1):
        label = f" {number} " + f"{name.title()} " * (name == current or not brief)
        tab = Text(label, "reverse bold") if name == current else Text.assemble((label[:2], "bold cyan"), label[2:])
        tab.apply_meta({"@click": f"app.pane('{name}')"})
        line += tab
    return line
