"""Chat JSON Lines: a message a line, with `role`, `content`, and optionally `session` and `timestamp`.

The file is streamed twice. The first pass finds where each session ends and how the dates are written.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cmem import lines
from cmem.errors import CmemError
from cmem.model import Draft, Found, Report, Source, make_id
from cmem.text import fold
from cmem.times import parse_time
from cmem.transfer.formats import chat_records
from cmem.transfer.formats.chat_messages import CONTENT_KEYS, ROLE_KEYS, ROLES, Message, Skip, messages_in

_NAMED_LINES = 5
_FULL_HEAD = 60_000  # a head of this many bytes is taken to be only the start of its file
_NUMERIC_DATE = (
    r"\s*(?P<date>(?P<first>\d\d?)(?P<sign>[./-])(?P<second>\d\d?)(?P=sign)(?P<year>\d{4}|\d\d))(?!\d),?(?P<clock>.*)"
)

_Key = tuple[str, str, str]  # project, agent and label; for a session without a label, its place in the file


class _Survey(NamedTuple):
    ends: dict[_Key, int]  # the index of each session's last message
    starts: dict[_Key, object]  # each session's first timestamp
    day_first: bool  # whether 01/02 is the first of February


def recognises(path: Path, head: bytes) -> bool:
    text = fold(lines.decode(head))
    if not any(line.lstrip("\ufeff \t").startswith(("{", "[")) for line in text.lstrip().split("\n", 5)[:5]):
        return False
    if text.lstrip().startswith("#") and "```" in text:  # Markdown that shows an example
        return False
    role = rf'"\s*(?:{"|".join(ROLE_KEYS)})\s*"\s*:\s*"\s*(?:{"|".join(ROLES)})(?:message)?\s*"'
    content = rf'"\s*(?:{"|".join(CONTENT_KEYS)})\s*"\s*:'
    if not re.search(content, text):
        return False
    # A long first message can push its role beyond the head.
    return bool(re.search(role, text) or (len(head) >= _FULL_HEAD and "\n" not in text.strip()))


def read(path: Path, report: Report) -> Iterator[Found]:
    ends, starts, day_first = _survey(path)
    skipped: dict[str, list[int]] = {}
    counts: Counter[str] = Counter()

    def notice(offset: int, what: str) -> None:
        counts[what] += 1
        if counts[what] <= _NAMED_LINES:
            skipped.setdefault(what, []).append(offset)

    def skip(offset: int, cause: str) -> None:
        notice(offset, f"skipped, as {cause}")

    # Undated sessions get the file's time, less a little so that they keep their order.
    saved, last = path.stat().st_mtime, max(ends.values(), default=0)
    sessions: dict[_Key, _Session] = {}
    for index, (key, message) in enumerate(_keyed(path, report, skip)):
        if message.role == "other":
            try:
                yield from chat_records.kept(message.text, message.extra)
            except ValueError:
                skip(message.offset, "its cmem field is damaged")
            continue
        time = _time(message.stamp, day_first)
        if time is None and message.stamp not in (None, ""):
            notice(message.offset, "the timestamp is not a date, so the nearest one or the file's was used")
        if key not in sessions:
            start = _time(starts.get(key), day_first)
            sessions[key] = _Session(message.session, saved - (last - index) / 1000 if start is None else start)
        yield from sessions[key].take(message, time, skip)
        if index == ends.get(key):
            yield from sessions.pop(key).close(skip)
    for session in sessions.values():  # the file grew between the passes
        yield from session.close(skip)
    for what, offsets in skipped.items():
        report(f"{path}: {_lines_at(path, offsets, counts[what])}: {what}")


class _Session:
    def __init__(self, label: str, started: float) -> None:
        self.label = label
        self.started = self.time = started
        self.seen: Counter[str] = Counter()
        self.prompt: Message | None = None
        self.asked = started
        self.replies: list[str] = []

    def take(self, message: Message, time: float | None, skip: Skip) -> Iterator[Found]:
        self.time = self.time if time is None else time
        if message.role == "user":
            yield from self.close(skip)
            self.prompt, self.asked, self.replies = message, self.time, []
        elif self.prompt is None:
            skip(message.offset, "no user message comes before this reply")
        elif message.text.strip():
            self.replies.append(message.text)

    def close(self, skip: Skip) -> Iterator[Found]:
        if self.prompt is None:
            return
        prompt = _essence(self.prompt.text)
        if not self.label:
            # Identify the session by its opening, which survives moving, saving again and appending.
            dated = "" if self.prompt.stamp in (None, "") else str(int(self.asked))
            self.label = make_id("chat-", prompt, dated, *map(_essence, self.replies[:1]))
        digest = make_id("", prompt)
        self.seen[digest] += 1
        origin = make_id("", self.label, prompt, str(self.seen[digest]))
        source = Source(chat_records.AGENT, self.label, started=self.started)
        draft = Draft(origin, self.asked, self.prompt.text, "\n\n".join(self.replies))
        try:
            yield chat_records.restored(source, draft, self.prompt.extra)
        except ValueError:
            skip(self.prompt.offset, "its cmem field is damaged")


def _essence(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _keyed(path: Path, report: Report, skip: Skip) -> Iterator[tuple[_Key, Message]]:
    """Each message with its session's key. A reply without a label belongs with the message before it."""
    key, conversation = ("", "", "\0"), 0
    for message in messages_in(path, report, skip):
        if message.opens:
            conversation += 1
        if message.role == "user" or (message.role == "assistant" and (message.session or message.opens)):
            project, agent = (str(message.extra.get(name, "")) for name in ("project", "agent"))
            key = (project, agent, message.session or f"\0{conversation}")
        yield key, message


def _survey(path: Path) -> _Survey:
    ends: dict[_Key, int] = {}
    starts: dict[_Key, object] = {}
    orders: set[bool] = set()  # of the dates that can be read one way only: whether the day comes first
    doubtful: tuple[int, str] | None = None
    for index, (key, message) in enumerate(_keyed(path, lambda _: None, lambda *_: None)):
        if message.role == "other":
            continue
        ends[key] = index
        date = _numeric_date(message.stamp)
        if (key in starts and not date) or _time(message.stamp, day_first=True) is None:
            continue
        starts.setdefault(key, message.stamp)
        if date:
            first, second = int(date["first"]), int(date["second"])
            if max(first, second) > 12 or date["sign"] == ".":
                orders.add(second <= 12)
            elif first != second and not doubtful:
                doubtful = message.offset, date["date"]
    if doubtful and len(orders) != 1:
        offset, written = doubtful
        raise CmemError(
            f"{path}: {_lines_at(path, [offset], 1)}: the date {written} may be day/month or month/day",
            "write timestamps as ISO 8601, such as 2026-02-01T09:30:00Z",
        )
    return _Survey(ends, starts, True in orders)


def _numeric_date(stamp: object) -> re.Match[str] | None:
    return re.fullmatch(_NUMERIC_DATE, stamp) if isinstance(stamp, str) else None


def _time(stamp: object, day_first: bool) -> float | None:
    if date := _numeric_date(stamp):
        first, second, year = int(date["first"]), int(date["second"]), int(date["year"])
        day, month = (first, second) if first > 12 or (day_first and second <= 12) else (second, first)
        stamp = f"{year + 2000 if year < 100 else year}-{month:02}-{day:02}{date['clock']}"
    return None if stamp in (None, "") else parse_time(stamp)


def _lines_at(path: Path, offsets: list[int], count: int) -> str:
    """The line numbers of byte offsets, as words: "lines 3, 8 and 12 more"."""
    numbers, number = [], 1
    with path.open("rb") as file:
        encoding = lines.encoding_of(file.peek(4))
        for offset in sorted(set(offsets)):
            while piece := file.read(min(offset - file.tell(), 1 << 20)):
                number += piece.decode(encoding, "replace").count("\n")
            numbers.append(str(number))
    more = f" and {count - len(numbers)} more" if count > len(numbers) else ""
    return f"{'lines' if len(numbers) > 1 else 'line'} {', '.join(numbers)}{more}"
