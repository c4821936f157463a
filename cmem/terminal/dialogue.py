"""Turns from a screen: each thing that was entered, and what was displayed until the next.

An entry waits after Enter until the screen shows it, for its echo may still be on the way. One that never shows, such
as a password, opens no turn.
"""

import time
from collections import Counter, deque
from collections.abc import Callable

from cmem.model import Draft
from cmem.terminal.page import Page
from cmem.terminal.screen import SCROLLBACK, Screen, join
from cmem.terminal.typed_input import CANCEL, ENTER, Keyboard, TypedInput, squeeze

_PAUSE = 0.3  # seconds of silence after which the reply so far is offered
_RESTLESS = 3.0  # seconds between looks at a screen that never rests
_WAITING = 200  # lines of a paste beyond these count as output
_UNREAD = 200  # rows that may scroll away between looks
_MOST_LINES, _MOST_COLUMNS = 500, 2000
# Every report of a turn is stored as a revision, so reports of a long-running reply are spaced out.
_UNSPACED = 2
_UNSPACED_AT_PROMPT = 12
_LONGEST_SPACE = 300  # seconds
_CONTINUATIONS = ("...", "...:", ">", "->")
_EMPTY = ("", "~", "...", "...:", ">", "❯", "›")  # a frame, a pager's filler, a prompt with nothing after it


class Dialogue:
    def __init__(self, on_turn: Callable[[Draft], None]) -> None:
        self._on_turn = on_turn
        self._screen = Screen(self._on_newline, self._on_erase)
        self._keyboard = Keyboard()
        self._page = Page()
        self._typing: TypedInput | None = None
        self._entered: deque[TypedInput] = deque()
        self._prompt = ""  # the program's prompt, as last seen
        self._turn: Draft | None = None
        self._echoed = False  # whether the reply may begin by repeating the entry
        self._delivered: Draft | None = None
        self._deliveries = 0
        self._looked = self._not_before = 0.0
        self._changed = False  # whether the screen has changed since the last pause
        self._answered = False  # whether there has been output since the last Enter
        self._owed = False  # whether a report of the turn waits for `_not_before`

    def shown(self, data: bytes) -> None:
        self._changed = self._answered = True
        alternate = self._screen.alternate
        self._screen.feed(data)
        if alternate and not self._screen.alternate:
            self._typing = None  # drop leftover keys, such as the `q` that closed a pager
        if self._screen.alternate or len(self._screen.scrolled) > _UNREAD:
            self._look()
        if time.monotonic() > self._looked + _RESTLESS:
            self._offer()

    def typed(self, data: bytes, moment: float) -> None:
        """Take the user's keys. Empty `data` stands for hidden input."""
        if not data:
            self._typing = None
        ahead = False
        for key in self._keyboard.keys(data):
            entry = self._typing or TypedInput(self._screen.here, *self._screen.around_cursor(), ahead=ahead)
            if key == CANCEL:
                self._typing = None
            elif key != ENTER:
                self._typing = entry
                entry.press(key)
            elif len(self._entered) < _WAITING:
                entry.time, ahead = moment, True
                self._enter(entry)

    def resized(self, lines: int, columns: int) -> None:
        self._look()
        self._screen.resize(min(lines, _MOST_LINES), min(columns, _MOST_COLUMNS))

    def patience(self) -> float | None:
        """The seconds of silence after which `pause` is due."""
        if self._changed:
            return _PAUSE
        return max(0, self._not_before - time.monotonic()) if self._owed else None

    def pause(self) -> None:
        self._offer()
        if self._answered:  # the program has printed since without echoing the waiting input
            self._entered.clear()
        self._changed = False

    def end(self) -> None:
        self._look()
        if not (self._typing and self._typing.keys):
            self._merge()
        self._send()

    def _enter(self, entry: TypedInput) -> None:
        self._typing = entry
        if not entry.ahead:
            self._look()
            lines = self._field(entry)
            text = entry.read(lines, self._prompt)
            if entry.fills(lines) or (len(lines) == 1 and entry.ends(self._screen.around_cursor()[0])):
                entry.seen = entry.keys
            # If the screen shows a prefix, the echo is only late.
            elif not (entry.exact and entry.keys.startswith(text)):
                entry.seen = text
        if entry.keys.strip() or not entry.exact:
            self._entered.append(entry)
        self._typing = None
        self._changed, self._answered = True, False

    def _field_rows(self, entry: TypedInput | None) -> range:
        """The rows that hold the entry: the cursor's line, or from the first key on if it has grown taller."""
        rows = self._screen.cursor_rows()
        if entry is None or entry.ahead or entry.row >= rows.start:
            return rows
        widest = len(entry.before) + 2 * len(entry.keys)  # a character takes up to two columns
        tall = "\n" in entry.keys or widest >= self._screen.columns
        recalled = not entry.exact and entry.before and entry.before == self._prompt
        moved = entry.before and self._screen.row(rows.start).text.startswith(entry.before)
        if (tall or recalled) and not moved and (self._screen.row(entry.row).text + " ").startswith(entry.before):
            return range(max(entry.row, rows.start - SCROLLBACK), rows.stop)
        return rows

    def _field(self, entry: TypedInput) -> list[str]:
        return join(self._screen.rows(self._field_rows(entry))) or [""]

    def _on_newline(self) -> None:
        """The cursor is leaving a line, which may be the echo of the oldest waiting entry."""
        if not self._entered:
            return
        entry = self._entered[0]
        lines = self._field(entry)
        text = entry.read(lines, self._prompt)
        edited = not entry.exact or entry.seen not in ("", entry.keys)
        if len(self._entered) > 1 and not entry.fills(lines) and self._entered[1].ends(lines[-1]):
            self._entered.popleft()  # the next input is being echoed, so this one never will be
            self._on_newline()
        elif entry.fills(lines):
            self._take(entry.keys, lines[0])
        elif text and edited and (not entry.seen or entry.seen.count("\n") == text.count("\n")):
            self._take(text, lines[0])
        elif entry.seen:
            self._open(entry.seen, entry.before, echoed=True)
        elif entry.before and not (text or entry.ahead or "\n" in entry.keys) and self._screen.here == entry.row:
            # Input without an echo, such as a password, is dropped.
            self._entered.popleft()

    def _on_erase(self, everything: bool) -> None:
        if self._entered:
            entry = self._entered[0]
            if not entry.seen and entry.fills(self._field(entry)):
                entry.seen = entry.keys
        if everything:
            self._look()

    def _take(self, text: str, line: str) -> None:
        """Open a turn for input that stays where it was typed. Everything above it belongs to the previous turn."""
        self._merge(self._field_rows(self._entered[0]))
        first = text.strip().split("\n")[0]
        prompt = line[: line.rfind(first)] if first in line else self._entered[0].before
        self._open(text, prompt, echoed=self._screen.alternate)
        self._merge()
        self._page.restart()

    def _open(self, text: str, prompt: str, echoed: bool) -> None:
        """Open a turn with the oldest waiting input, or append that input to the prompt that it continues."""
        entry, turn = self._entered.popleft(), self._turn
        continued = (prompt.strip() in _CONTINUATIONS and prompt != self._prompt) if prompt else entry.ahead
        if turn and continued and not self._reply():
            self._turn = turn._replace(prompt=f"{turn.prompt}\n{text.rstrip()}")
        else:
            self._send()
            self._turn = Draft(str(int(turn.origin) + 1 if turn else 1), entry.time, text.strip())
            self._prompt = prompt
        self._page.restart()
        self._echoed = echoed
        self._deliveries, self._not_before = 0, 0.0

    def _look(self) -> None:
        """Update the page from the screen. If the new output answers waiting input, open its turn first."""
        if self._entered:
            entry, screen = self._entered[0], self._screen
            if not entry.seen:
                rows = screen.scrolled + screen.rows(range(screen.top, screen.top + screen.lines))
                if any(map(entry.ends, Counter(join(rows)) - Counter(join(self._page.visible())))):
                    entry.seen = entry.keys
            if entry.seen:
                self._open(entry.seen, entry.before, echoed=True)
        self._merge(self._field_rows(self._entered[0] if self._entered else self._typing))

    def _merge(self, without: range = range(0)) -> None:
        """Add the screen's rows to the page, except those that hold the user's input."""
        screen = self._screen
        first = screen.top - len(screen.scrolled)
        scrolled = [row for number, row in enumerate(screen.scrolled, first) if number not in without]
        shown = {number: screen.row(number) for number in range(screen.top, screen.top + screen.lines)}
        screen.scrolled = []
        hidden = set(without)
        if self._typing:  # previews and menus that appear while the user types are no reply
            known = set(self._page.visible())
            for number, row in shown.items():
                below = number > screen.here and not screen.alternate
                if row not in known and (below or self._typing.ends(row.text)):
                    hidden.add(number)
        rows = [row for number, row in shown.items() if number not in hidden]
        self._page.merge(scrolled, rows, keep=self._typing is not None)

    def _reply(self) -> str:
        idle = (squeeze(self._prompt), *_EMPTY)
        lines = [line for line in join(self._page.new()) if not line or squeeze(line) not in idle]
        if self._echoed and self._turn:
            for entered in filter(None, map(squeeze, self._turn.prompt.split("\n"))):
                first = next(filter(None, lines), "")
                if not squeeze(first).endswith(entered):
                    break
                lines.remove(first)
        return "\n".join(lines).strip("\n")

    def _offer(self) -> None:
        """Report the turn so far: at once if the program is asking for more, else at growing intervals."""
        self._look()
        self._looked = time.monotonic()
        asking = bool(self._prompt) and self._screen.around_cursor()[0] == self._prompt
        at_once = asking and self._deliveries < _UNSPACED_AT_PROMPT
        self._owed = not at_once and self._looked < self._not_before
        if not self._owed:
            self._send()

    def _send(self) -> None:
        draft = self._turn and self._turn._replace(reply=self._reply())
        if draft and draft != self._delivered:
            self._on_turn(draft)
            self._delivered = draft
            if self._deliveries >= _UNSPACED:
                self._not_before = time.monotonic() + min(2 ** (self._deliveries - _UNSPACED), _LONGEST_SPACE)
            self._deliveries += 1
