"""The parts of the screen. The list and the page draw only the lines in view, however many they hold."""

import time
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.timer import Timer
from textual.widgets import Input, Static

from cmem.browse.keys import bind
from cmem.browse.prose import plain
from cmem.browse.rows import Row, RowKey
from cmem.text import clean, one_line

_FAR = 10**9
_WIDEST = 500  # characters of a cell that a window could show
_EDITS = {each.key: each.action for each in Binding.make_bindings(Input.BINDINGS)}
_SHOWN = 8  # seconds that a message stays
_PROGRESS_EVERY, _PROGRESS_SHOWN = 0.5, 2  # seconds
_BRIEF_WORK = 50  # work of fewer steps ends before its progress could be read


def _line(text: str) -> str:
    return clean(text[:_WIDEST]).replace("\n", " ").replace("\t", " ")


class Box(Input):
    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(value, placeholder, select_on_focus=False, compact=True)
        self.cursor_blink = False

    async def on_key(self, event: events.Key) -> None:
        """Left to its binding, a Backspace would act only after the letters that arrived behind it."""
        if action := _EDITS.get(event.key):
            event.stop()
            await self.run_action(action)


class MessageLine(Static):
    _clearing: Timer | None = None
    _reported = 0.0

    def on_mount(self) -> None:
        self._reported = time.monotonic()

    def say(self, text: str, style: str = "green", seconds: float | None = _SHOWN) -> None:
        """Without `seconds`, it stays until the next message."""
        self.update(plain(one_line(text), style))
        self.display = bool(text)
        if self._clearing:
            self._clearing.stop()
        self._clearing = self.set_timer(seconds, partial(self.say, "")) if text and seconds else None

    def progress(self, label: str, done: int, total: int) -> None:
        """Called from any thread."""
        if time.monotonic() - self._reported > _PROGRESS_EVERY and total > _BRIEF_WORK:
            self._reported = time.monotonic()
            self.call_later(self.say, f"{label.capitalize()}: {done:,} of {total:,}", "dim", _PROGRESS_SHOWN)


class RowList(ScrollView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("down,j", "move(1)"),
        bind("up,k", "move(-1)"),
        bind("pagedown", "leaf(1)"),
        bind("pageup", "leaf(-1)"),
        bind("home,g", f"move(-{_FAR})"),
        bind("end,G", f"move({_FAR})"),
        bind("right_square_bracket", "skip(1)"),
        bind("left_square_bracket", "skip(-1)"),
        bind("right,l", "app.unfold(True)"),
        bind("left,h", "app.unfold(False)"),
    ]

    class Moved(Message):
        """Another row is under the cursor."""

    rows: Sequence[Row] = ()
    cursor = 0

    @property
    def row(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, rows: Sequence[Row], cursor: int) -> None:
        """Rows that arrive above the view do not move what is in it."""
        top = self.scroll_offset.y
        if not self.rows:
            top = cursor - self.size.height // 2
        elif top:
            top += cursor - self.cursor
        self.rows, self.virtual_size = rows, Size(0, len(rows))
        self.scroll_to(y=top, animate=False, immediate=True, force=True)
        self.place(cursor)
        self.call_after_refresh(self._reveal)

    def place(self, cursor: int) -> None:
        self.cursor = max(0, min(cursor, len(self.rows) - 1))
        self._reveal()
        self.refresh()

    def _reveal(self) -> None:
        self.scroll_to_region(Region(0, self.cursor - 1, 1, 3), animate=False, immediate=True, force=True)

    def on_resize(self) -> None:
        self._reveal()

    def action_move(self, steps: int) -> None:
        before = self.cursor
        self.place(before + steps)
        if self.cursor != before:
            self.post_message(self.Moved())

    def action_leaf(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 1))

    def action_skip(self, step: int) -> None:
        """To the next row that is under no other: a day, or a rule."""
        ahead = range(self.cursor + step, len(self.rows) if step > 0 else -1, step)
        self.action_move(next((at - self.cursor for at in ahead if not self.rows[at].under), 0))

    async def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y + self.scroll_offset.y < len(self.rows):
            self.action_move(offset.y + self.scroll_offset.y - self.cursor)
            if event.chain == 2:
                await self.run_action("app.open")

    def render_line(self, y: int) -> Strip:
        at, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if at >= len(self.rows):
            return Strip.blank(width, self.rich_style)
        row, chosen = self.rows[at], at == self.cursor
        text = Text.assemble(*((_line(cell), style) for cell, style in row.cells), end="")
        text.truncate(width, overflow="ellipsis", pad=True)
        if chosen:
            text = Text(text.plain, end="")
        text.highlight_words(row.matches, "bold not dim" if chosen else "bold not dim yellow", case_sensitive=False)
        style = self.rich_style + Style(reverse=chosen, dim=chosen and not self.has_focus)
        return Strip(text.render(self.app.console), width).apply_style(style)


class Page(ScrollView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("down,j", "scroll_down"),
        bind("up,k", "scroll_up"),
        bind("space", "page_down"),
        bind("g", "scroll_home"),
        bind("G", "scroll_end"),
    ]

    class Reshaped(Message):
        """The lines were made for another width."""

    lines: Sequence[Strip] = ()
    subject: RowKey | None = None
    _width = 0

    def measure(self) -> int:
        """The width to make lines for, with or without a scroll bar. `Reshaped` is sent when it no longer holds."""
        self._width = self.size.width
        return self._width - 1

    def show(self, subject: RowKey | None, lines: Sequence[Strip]) -> None:
        """The reader keeps their place while the subject is the same."""
        if subject != self.subject:
            self.scroll_to(y=0, animate=False, immediate=True, force=True)
        self.subject, self.lines, self.virtual_size = subject, lines, Size(0, len(lines))
        self.refresh()

    def on_resize(self) -> None:
        if self.size.width != self._width:
            self.post_message(self.Reshaped())

    def on_show(self) -> None:
        self.on_resize()

    def render_line(self, y: int) -> Strip:
        at, width = y + self.scroll_offset.y, self.size.width
        line = self.lines[at] if at < len(self.lines) else Strip.blank(width)
        return line.crop_extend(0, width, None).apply_style(self.rich_style)
