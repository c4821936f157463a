"""How the command line writes: results on stdout, all else on stderr, and recorded text always as plain text."""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TextIO

from cmem.errors import CmemError
from cmem.model import Json, Progress
from cmem.text import clean, one_line
from cmem.text import count as count

PIPE = 10_000  # columns
_LEAST_ROOM = 32
_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36", "match": "1;33"}


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def style(text: str, name: str, stream: TextIO | None = None) -> str:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not is_terminal(stream or sys.stdout)
    return text if plain or not text else f"\x1b[{_STYLES[name]}m{text}\x1b[0m"


def width(stream: TextIO | None = None) -> int:
    """Of the terminal. A pipe gets whole lines."""
    try:
        return os.get_terminal_size((stream or sys.stdout).fileno()).columns or 80
    except (OSError, ValueError):
        return PIPE


def cells(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def fit(text: str, room: int) -> str:
    """One clean line of at most `room` cells."""
    text = one_line(text)
    if len(text) * 2 <= room or cells(text) <= room:
        return text
    used = 0
    for index, letter in enumerate(text):
        used += cells(letter)
        if used >= max(room, 8):
            return text[:index].rstrip() + "…"
    return text


def wrapped(text: str, indent: str = "") -> str:
    """Clean, and broken between words where a terminal would break inside one."""
    room, lines = width(), [(indent + line).rstrip() for line in clean(text).split("\n")]
    return "\n".join(lines if room == PIPE else (row for line in lines for row in _rows(line, room, indent)))


def _rows(line: str, room: int, indent: str) -> Iterator[str]:
    """Chinese breaks between any two characters, but not before its punctuation. A long path or URL stays whole."""
    wide = "\u2e80-\u9fff\uac00-\ud7af\uff00-\uffef"
    row, used = "", 0
    for piece in re.findall(rf"\s*(?:[{wide}][\u3001-\u3002\uff01\uff09\uff0c\uff1a\uff1b\uff1f]?|[^\s{wide}]+)", line):
        if row and used + cells(piece) > room:
            yield row
            row, used, piece = "", 0, indent + piece.lstrip()
        row, used = row + piece, used + cells(piece)
    yield row


def table(rows: Sequence[Sequence[str]], styles: Sequence[str] = ()) -> None:
    """Aligned columns. The last is cut to the terminal, or goes below the others where they leave it no room."""
    cleaned = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cells, column)) for column in zip(*cleaned, strict=True)][:-1]
    room = width() - sum(widths) - 2 * len(widths)
    stacked = room < _LEAST_ROOM and any(cells(row[-1]) > room for row in cleaned)
    for row in cleaned:
        parts = [cell + " " * (size - cells(cell)) * (not stacked) for cell, size in zip(row, widths, strict=False)]
        parts.append(fit(row[-1], width() - 4 if stacked else room))
        named = zip(parts, (*styles, *[""] * len(parts)), strict=False)
        *first, last = (style(part, name) if name else part for part, name in named)
        print(("  ".join(first) + ("\n    " if stacked else "  " * bool(first)) + last).rstrip())


def json_line(value: Json) -> str:
    """One line for any reader, also one that splits on Unicode's line breaks, and inert on a terminal."""
    text = json.dumps(value, ensure_ascii=False)
    odd = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
    return text if text.isascii() and "\x7f" not in text else re.sub(odd, lambda found: f"\\u{ord(found[0]):04x}", text)


def as_json(value: Json) -> None:
    print(json_line(value))


def say(text: str) -> None:
    print(clean(text))


def aside(text: str) -> None:
    with suppress(OSError):  # so that a log of both streams keeps their order
        sys.stdout.flush()
    with suppress(OSError):  # the terminal may have hung up
        print(text, file=sys.stderr, flush=True)


def hint(text: str) -> None:
    aside(style(one_line(text), "dim", sys.stderr))


def warn(message: str) -> None:
    tell(CmemError(message))


def tell(error: CmemError, label: str = "warning") -> None:
    aside(f"cmem: {style(label + ':', 'red' if label == 'error' else 'yellow', sys.stderr)} {one_line(error.message)}")
    if error.hint:
        hint(f"hint: {error.hint}")


def can_ask() -> bool:
    return is_terminal(sys.stdin) and is_terminal(sys.stderr)


def confirm(question: str) -> bool:
    print(f"{clean(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar on a terminal, once the work has proved long."""
    import time

    began, bar, task = time.monotonic(), None, None
    with ExitStack() as stack:

        def show(label: str, done: int, total: int) -> None:
            nonlocal bar, task
            if not bar and is_terminal(sys.stderr) and time.monotonic() - began > 0.3:
                from rich import progress as bars
                from rich.console import Console

                columns = (
                    bars.TextColumn("{task.description}", markup=False),
                    bars.BarColumn(),
                    bars.MofNCompleteColumn(),
                )
                bar = bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
                task = stack.enter_context(bar).add_task(label)
            if bar and task is not None:
                bar.update(task, description=one_line(label), completed=done, total=total or None)

        yield show
