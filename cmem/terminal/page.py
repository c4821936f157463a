"""The text that has appeared on a screen since a given moment, whether it then scrolled away, was erased or redrawn."""

from collections import deque
from dataclasses import dataclass
from difflib import SequenceMatcher

from cmem.terminal.screen import Row

_HEAD = _TAIL = 400  # rows kept of a long reply
_REDRAWABLE = 300  # rows that are recognised if they come back
_IN_PLACE = 3  # at most this many overwritten rows are taken for a spinner or a status line


@dataclass(slots=True)
class _Line:
    row: Row
    new: bool = True
    visible: bool = True


class Page:
    def __init__(self) -> None:
        self._lines: list[_Line] = []
        self._head: list[Row] = []
        self._tail: deque[Row] = deque(maxlen=_TAIL)
        self._cut = False

    def restart(self) -> None:
        """Start a new page. What is visible now does not count as new text."""
        self._lines = [_Line(line.row, new=False) for line in self._lines if line.visible]
        self._head, self._cut = [], False
        self._tail.clear()

    def visible(self) -> list[Row]:
        return [line.row for line in self._lines if line.visible]

    def new(self) -> list[Row]:
        gap = [Row("[…]")] if self._cut else []
        return [*self._head, *gap, *self._tail, *(line.row for line in self._lines if line.new)]

    def merge(self, scrolled: list[Row], screen: list[Row], keep: bool) -> None:
        """Take in the rows that have scrolled away and those on the screen. With `keep`, nothing is overwritten."""
        rows = scrolled + screen
        while len(rows) > len(scrolled) and not rows[-1].text:
            rows.pop()
        old = self._lines
        same = 0
        while same < min(len(old), len(rows)) and old[same].row == rows[same]:
            old[same].visible = True
            same += 1
        merged, old, rows = old[:same], old[same:], rows[same:]
        matcher = SequenceMatcher(a=[line.row for line in old], b=rows, autojunk=False)
        for tag, old_start, old_end, start, end in matcher.get_opcodes():
            before, after = old[old_start:old_end], rows[start:end]
            if tag == "replace" and not keep:
                in_place = sum(line.visible for line in before) <= _IN_PLACE
                before = [line for line in before if not _overwritten(line, after, in_place)]
            for line in before:
                line.visible = tag == "equal"
            merged += before if tag == "equal" else before + [_Line(row) for row in after]
        self._lines = merged
        self._settle(len(scrolled))

    def _settle(self, scrolled: int) -> None:
        """Freeze the rows that have scrolled away, so that later rows with the same text are not taken for them."""
        places = [place for place, line in enumerate(self._lines) if line.visible]
        gone = places[scrolled - 1] + 1 if scrolled else 0
        too_old = min([len(self._lines) - _REDRAWABLE, *places[:1]])
        end = max(gone, too_old)
        for line in self._lines[:end]:
            if line.new and len(self._head) < _HEAD:
                self._head.append(line.row)
            elif line.new:
                self._cut |= len(self._tail) == _TAIL
                self._tail.append(line.row)
        del self._lines[:end]
        hidden = [line for line in self._lines if not line.visible]
        if len(hidden) > 2 * _REDRAWABLE:  # a program such as `top`, which never scrolls
            forgotten = set(map(id, hidden[_REDRAWABLE:-_REDRAWABLE]))
            self._lines = [line for line in self._lines if id(line) not in forgotten]


def _overwritten(line: _Line, rows: list[Row], in_place: bool) -> bool:
    if not (line.new and line.visible and line.row.text):
        return False
    return in_place or any(row.text.startswith(line.row.text) for row in rows)
