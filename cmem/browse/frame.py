"""The lines at the top and the bottom of the screen."""

from collections.abc import Sequence

from rich.text import Text

from cmem.browse import keys
from cmem.browse.rows import Row
from cmem.text import one_line

Hint = tuple[str, str]
"""A key, and what it does."""

_ALL_NAMED = 76  # columns from which every pane's name fits beside the project's


def top(pane: str, project: str, live: bool, width: int) -> Text:
    tabs = Text.assemble(
        *(_tab(number, name, name == pane, width >= _ALL_NAMED) for number, name in enumerate(keys.PANES, 1))
    )
    name, light = Text(one_line(project), "bold"), Text(" ● live" if live else "", "green")
    room = width - tabs.cell_len - light.cell_len
    name.truncate(max(1, room - 1), overflow="ellipsis")
    return Text.assemble(tabs, " " * (room - name.cell_len), name, light)


def _tab(number: int, name: str, current: bool, named: bool) -> Text:
    if current:
        tab = Text(f" {number} {name.title()} ", "reverse bold")
    else:
        tab = Text.assemble((f" {number}", "bold cyan"), f" {name.title()} " if named else " ")
    tab.apply_meta({"@click": f"app.pane('{name}')"})
    return tab


def hints(*pairs: Hint) -> Text:
    return Text("  ").join(Text.assemble((key, "bold cyan"), f" {what}") for key, what in pairs)


def under_box(width: int) -> Text:
    wanted = [("↑↓", "move"), ("Enter", "to the hits"), ("--type --file --since --all", "filter")]
    return _fitted(wanted, [("Esc", "leave")], width)


def under_row(row: Row | None, pane: str, nested: bool, width: int) -> Text:
    """`nested` is for an opened page or a timeline, which Esc leaves."""
    wanted = []
    if nested:
        wanted.append(("Esc", "back"))
    elif row:
        wanted.append(("Enter", "open"))
        if row.kind == "session" and pane == "days":
            wanted.append(("→", "turns"))
    if row:
        wanted += [(key, action) for action, (key, kinds) in keys.ON_ROWS.items() if row.kind in kinds]
    return _fitted([*wanted, ("/", "search")], [("?", "keys"), ("q", "quit")], width)


def _fitted(wanted: Sequence[Hint], needed: Sequence[Hint], width: int) -> Text:
    """As many of the wanted hints as leave room for the needed ones."""
    while wanted and hints(*wanted, *needed).cell_len > width:
        wanted = wanted[:-1]
    return hints(*wanted, *needed)
