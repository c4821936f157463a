"""The activity plot and the brief's bar. Both can be read without colour."""

from collections.abc import Mapping
from datetime import date, timedelta
from math import ceil

from rich.text import Text

from cmem.browse.rows import Row
from cmem.results import CAPS
from cmem.text import count

LAYERS = {
    "frame": ("▞", "dim"),
    "handoff": ("▚", "cyan"),
    "identity": ("▓", "magenta"),
    "critical": ("█", "yellow"),
    "rest": ("▒", "blue"),
}
_BLOCKS = " ▁▂▃▄▅▆▇█"
_HEIGHT = 2  # lines
_WIDEST_DAY = 3  # columns


def activity(turns: Mapping[str, int], today: date, width: int, row: Row | None) -> Text:
    """Turns a day, a screenful of days at a time, with a mark under the day that the cursor is in."""
    chosen = date.fromisoformat(row.under or row.id) if row else today
    last = max(today, date.fromisoformat(max(turns)))
    span = (last - date.fromisoformat(min(turns))).days + 1
    step = max(1, min(_WIDEST_DAY, width // span))  # a short history gets wider bars
    size = max(1, width // step)
    last -= timedelta((last - chosen).days // size * size)  # back by whole screens, to the chosen day's
    days = [(last - timedelta(back)).isoformat() for back in reversed(range(size))]
    most = max(turns.get(each, 0) for each in days)
    plot = Text()
    for level in reversed(range(_HEIGHT)):
        for each in days:
            eighths = ceil(8 * _HEIGHT * turns.get(each, 0) / (most or 1)) - 8 * level
            bar = _BLOCKS[max(0, min(8, eighths))] * max(1, step - 1)
            plot.append(bar.ljust(step), "yellow" if each == chosen.isoformat() else "blue")
        plot.append("\n")
    return plot + _axis(days[0], days[-1], most, size * step, days.index(chosen.isoformat()) * step)


def _axis(first: str, last: str, most: int, width: int, mark: int) -> Text:
    """A label is left out where it would cover the mark or another label."""
    axis = "─" * mark + "▲" + "─" * (width - mark - 1)
    left, right, middle = f"{first} ", f" {last}", f" turns a day, up to {most:,} "
    for label, start in ((left, 0), (right, width - len(right)), (middle, (width - len(middle)) // 2)):
        end = start + len(label)
        if start >= 0 and axis[start:end] == "─" * len(label):
            axis = axis[:start] + label + axis[end:]
    return Text.assemble((axis[:mark], "dim"), ("▲", "yellow"), (axis[mark + 1 :], "dim"))


def tokens(spent: Mapping[str, int], budget: int, left_out: int, width: int, row: Row | None) -> Text:
    """The whole width is the budget."""
    bar, legend, total = Text(), Text(), 0
    for layer, (block, style) in LAYERS.items():
        total += spent[layer]
        if spent[layer]:
            bar.append(block * max(1, round(width * total / max(budget, 1)) - len(bar)), style)
        cap = f"/{CAPS[layer]}" if layer in CAPS else ""
        legend.append(block, style).append(f" {layer} {spent[layer]:,}{cap}  ")
    bar.append("·" * width, "dim")
    lines = [bar[:width], legend]
    if left_out:
        lines.append(Text(f"{count(left_out, 'pinned or user item')} did not fit in their layer", "yellow"))
    return Text("\n").join(lines)
