"""What a terminal would be showing: pyte's screen, with scrollback, soft wraps and the alternate screen added.

Rows are numbered from the first that was ever shown, so a number keeps its meaning as the screen scrolls.
"""

import codecs
import re
from collections import deque
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import pyte
from pyte.modes import DECAWM, IRM
from pyte.screens import Char, wcwidth

SCROLLBACK = 2000  # rows

_WRAPS = -1  # a key that is no column; present if the row wraps into the next
_ALTERNATE = {47, 1047, 1049}
_PLACING = {6, 7}  # the private modes that decide where text lands: origin and wrapping
_RESET, _HIDE, _REVEAL = 0, 8, 28  # attributes of text
_COLOURED = (38, 48, 58)  # each followed by 5 and a number, or by 2 and three numbers
_TO_END, _TO_START, _WHOLE = range(3)  # which part of a line or of the screen to erase
# What pyte would print as text: strings other than titles, and sequences with other markers or with sub-parameters.
_FOREIGN = re.compile(
    r"\x1b[\]PX^_][^\x07\x18\x1b]*(?:\x07|\x1b\\)?|\x1b\[(?:[<=>][0-?]*[ -/]*|[0-?]*[ -/]+|[\d;]*:[\d;:]*)[@-~]"
)
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x18\x1b]*\x1b?)?\Z")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_CONCEAL = re.compile(r"\x1b\[(?:[\d;]*;)?0?8[;m]")
_MOVES = re.compile(r"\x1b(?:\[[\d;?]*[AFHdfhlr]|[M8])")
_FLOOD = 500  # lines kept at each end of a flood; more than a page keeps
_LONGEST_HELD = 256  # characters of a sequence whose end has yet to come
_LONGEST_CELL = 16  # a character and those that combine with it
_cell = lru_cache(4096)(Char)


class Row(NamedTuple):
    text: str
    wraps: bool = False


def join(rows: Iterable[Row]) -> list[str]:
    """Rows as the lines that the program wrote, however narrow the window."""
    return [line.rstrip() for line in "".join(row.text + ("" if row.wraps else "\n") for row in rows).splitlines()]


def _without_flood(text: str) -> str:
    """Leaves out the middle of a great many lines, if it would only scroll past."""
    if text.count("\n") <= 3 * _FLOOD:
        return text
    lines = text.split("\n")
    if _MOVES.search("\n".join(lines[_FLOOD:-_FLOOD])):
        return text
    return "\n".join([*lines[:_FLOOD], "[…]\r", *lines[-_FLOOD:]])


class _Stream(pyte.Stream):
    csi = pyte.Stream.csi | {"S": "scroll_up", "T": "scroll_down", "b": "repeat"}
    csi |= {"s": "save_cursor", "u": "restore_cursor"}


class Screen(pyte.Screen):
    """Calls `on_newline` before the cursor leaves a line, and `on_erase` before text is lost: a line's, or all."""

    def __init__(self, on_newline: Callable[[], None], on_erase: Callable[[bool], None]) -> None:
        self.top = 0  # the number of the first row on the screen
        self.scrolled: list[Row] = []  # rows that scrolled away; the reader empties it
        self._history: deque[Row] = deque(maxlen=SCROLLBACK)
        self._main: tuple[int, int] | None = None  # the cursor's place, while the alternate screen is up
        self._concealed = False
        self._last = " "
        self._on_newline = on_newline
        self._on_erase: Callable[[bool], None] = lambda everything: None  # pyte begins with a reset
        super().__init__(80, 24)
        self._on_erase = on_erase
        self._stream = _Stream(self)
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._held = ""

    @property
    def alternate(self) -> bool:
        return self._main is not None

    @property
    def here(self) -> int:
        return self.top + self.cursor.y

    def feed(self, data: bytes) -> None:
        text, self._held = self._held + self._decode(data), ""
        if unfinished := _UNFINISHED.search(text):
            text, self._held = text[: unfinished.start()], unfinished[0]
            if len(self._held) >= _LONGEST_HELD:  # a long sequence, such as an image: keep only its two ends
                self._held = self._held[:2] + self._held[-1]
        text = _without_flood(_FOREIGN.sub("", text))
        if not (self._concealed or _CONCEAL.search(text)):
            text = _COLOUR.sub("", text)
        for piece in re.split("(?=\x1b)", text):
            try:
                self._stream.feed(piece)
            except (TypeError, ValueError, AssertionError, UnboundLocalError):  # parameters that pyte does not expect
                self._stream = _Stream(self)
                self._stream.feed(re.sub(r"^\x1b\[[0-?]*.", "", piece).lstrip("\x1b"))

    def row(self, number: int) -> Row:
        y = number - self.top
        if y < 0:
            return self._history[y] if -y <= len(self._history) else Row("")
        cells = self.buffer.get(y)
        if not cells:
            return Row("")
        text = "".join([cells[x].data for x in range(max(cells) + 1)])
        return Row(text, True) if _WRAPS in cells else Row(text.rstrip())

    def rows(self, numbers: range) -> list[Row]:
        return [self.row(number) for number in numbers]

    def cursor_rows(self) -> range:
        """The rows of the line that the cursor is in."""
        first = last = self.here
        while self.row(first - 1).wraps:
            first -= 1
        while self.row(last).wraps:
            last += 1
        return range(first, last + 1)

    def around_cursor(self) -> tuple[str, str]:
        """The text of the cursor's line, before and after the cursor."""
        numbers = self.cursor_rows()
        cells = self.buffer[self.cursor.y]
        before = "".join(row.text for row in self.rows(range(numbers.start, self.here)))
        before += "".join(cells[x].data for x in range(self.cursor.x))
        return before, "".join(row.text for row in self.rows(numbers))[len(before) :]

    def draw(self, data: str) -> None:
        """Like pyte's `draw`, but marks wraps, wraps wide characters whole, and keeps what follows a joiner."""
        cursor = self.cursor
        plain = data.isascii() and data.isprintable() and not self._concealed and IRM not in self.mode
        if plain and cursor.x + len(data) <= self.columns:
            self.buffer[cursor.y].update(enumerate(map(_cell, data), cursor.x))
            cursor.x += len(data)
            self._last = data[-1]
            return
        for character in data:
            width = 1 if plain else wcwidth(character)
            if width > 0:
                self._put(" " if self._concealed else character, width)
            elif width == 0 and cursor.x and character >= " " and not self._concealed:
                cells = self.buffer[cursor.y]
                cells[cursor.x - 1] = Char(cells[cursor.x - 1].data[:_LONGEST_CELL] + character)

    def _put(self, character: str, width: int) -> None:
        cursor = self.cursor
        if cursor.x + width > self.columns:
            if DECAWM in self.mode:
                self.buffer[cursor.y].update(dict.fromkeys((_WRAPS, *range(cursor.x, self.columns)), _cell("")))
                cursor.x = 0
                self.index()
            else:
                cursor.x = max(0, self.columns - width)
        if IRM in self.mode:
            self.insert_characters(width)
        cells = self.buffer[cursor.y]
        cells[cursor.x] = _cell(character)
        if width == 2:
            cells[cursor.x + 1] = _cell("")
        cursor.x = min(cursor.x + width, self.columns)
        self._last = character

    def repeat(self, count: int = 1) -> None:
        self.draw(self._last * (count or 1))

    def select_graphic_rendition(self, *attrs: int) -> None:
        """Only concealment matters: such text is on the screen but was never displayed."""
        remaining = list(reversed(attrs or (_RESET,)))
        while remaining:
            attribute = remaining.pop()
            if attribute in _COLOURED:
                del remaining[-2 if remaining[-1:] == [5] else -4 :]
            elif attribute in (_RESET, _HIDE, _REVEAL):
                self._concealed = attribute == _HIDE

    def linefeed(self) -> None:
        self._on_newline()
        super().linefeed()

    def index(self) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        if self.cursor.y == bottom and top == 0:
            self.scrolled.append(self.row(self.top))
            self._history.append(self.scrolled[-1])
            self.top += 1
        elif self.cursor.y == bottom:
            self._on_erase(True)
        super().index()

    def scroll_up(self, count: int = 1) -> None:
        self._scroll(self.index, self.margins.bottom if self.margins else self.lines - 1, count)

    def scroll_down(self, count: int = 1) -> None:
        self._scroll(self.reverse_index, self.margins.top if self.margins else 0, count)

    def _scroll(self, step: Callable[[], None], edge: int, count: int) -> None:
        y, self.cursor.y = self.cursor.y, edge
        for _ in range(min(count or 1, self.lines)):
            step()
        self.cursor.y = y

    def erase_in_line(self, how: int = _TO_END, private: bool = False) -> None:
        self._on_erase(False)
        cells, x = self.buffer[self.cursor.y], self.cursor.x
        for column in list(cells):
            if how == _WHOLE or (0 <= column <= x if how == _TO_START else column >= x or column == _WRAPS):
                del cells[column]

    def erase_in_display(self, how: int = _TO_END, *args: Any, **kwargs: Any) -> None:
        if how > _WHOLE:  # only the scrollback
            return
        self._on_erase(how == _WHOLE or (self.cursor.y == 0 and self.cursor.x == 0))
        for y in list(self.buffer):
            if how == _WHOLE or (y < self.cursor.y if how == _TO_START else y > self.cursor.y):
                del self.buffer[y]
        self.erase_in_line(how)

    def reset(self) -> None:
        self._on_erase(True)
        self._concealed = False
        super().reset()

    def set_mode(self, *modes: int, **kwargs: Any) -> None:
        if not kwargs.get("private"):
            super().set_mode(*modes)
            return
        if _ALTERNATE.intersection(modes) and not self.alternate:
            self._on_erase(True)
            self._main = self.cursor.x, self.cursor.y
            self.buffer.clear()
        super().set_mode(*_PLACING.intersection(modes), private=True)

    def reset_mode(self, *modes: int, **kwargs: Any) -> None:
        if not kwargs.get("private"):
            super().reset_mode(*modes)
            return
        if _ALTERNATE.intersection(modes) and self._main:
            self._on_erase(True)
            self.buffer.clear()  # the main screen's text has been read already
            (self.cursor.x, self.cursor.y), self._main = self._main, None
            self.ensure_hbounds()
            self.ensure_vbounds()
        super().reset_mode(*_PLACING.intersection(modes), private=True)

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        """Keeps the cursor's line in view. Nothing is wrapped anew: a row keeps the text it had."""
        lines, columns = lines or self.lines, columns or self.columns
        self.margins = None
        if (hidden := self.cursor.y - lines + 1) > 0:
            self.scroll_up(hidden)
            self.cursor.y -= hidden
        for y in [y for y in self.buffer if y >= lines]:
            del self.buffer[y]
        self.lines, self.columns = lines, columns
        self.cursor.x = min(self.cursor.x, columns)
        self.tabstops = set(range(8, columns, 8))
