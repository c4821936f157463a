"""What has been spent and what has failed, in one file of ids, counts and our own messages.

A call is counted before it is made, so one that kills cmem is counted too.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cmem import disk
from cmem.errors import CmemError
from cmem.model import DAY, Json
from cmem.summarise.provider import Fault, Outage
from cmem.times import day

PAID_TRIES = 3
FREE_TRIES = 12  # unpaid tries, which the provider turned away, before a turn is given up
FIRST_PAUSE, LONGEST_PAUSE = 30, 6 * 3600
KEEP = 30 * DAY

_FILE = "summariser.json"
_SPEND = {"day": "", "calls": 0, "characters": 0, "capped": False}
# Each table's new row. `turns` and `faults` are keyed by a turn's and a project's id.
_ROWS: dict[str, Json] = {
    "turns": {"choice": "", "time": 0.0, "paid": 0, "free": 0},
    "faults": {"choice": "", "time": 0.0, "provider": "", "message": "", "hint": "", "count": 0, "until": 0.0},
}


def _types(row: Json) -> Json:
    return {name: type(value) for name, value in row.items()}


_SHAPE = _types(_SPEND) | {table: {str: _types(row)} for table, row in _ROWS.items()}


def read(folder: Path) -> Json:
    """Today's spend and the recent rows. A damaged file counts as absent."""
    book, now = disk.read_state(folder / _FILE, _SHAPE), time.time()
    if book.get("day") != day(now):
        book |= {**_SPEND, "day": day(now)}
    for table in _ROWS:
        book[table] = {key: row for key, row in book.get(table, {}).items() if row["time"] > now - KEEP}
    return book


class Ledger:
    """One project's calls and failures. `choice` hashes its settings: failures under other settings do not count."""

    def __init__(self, folder: Path, project: str, provider: str, choice: str) -> None:
        self._folder, self._project, self._provider, self._choice = folder, project, provider, choice

    def given_up(self) -> set[str]:
        return {
            turn
            for turn, row in read(self._folder)["turns"].items()
            if row["choice"] == self._choice and (row["paid"] >= PAID_TRIES or row["free"] >= FREE_TRIES)
        }

    def is_paused(self) -> bool:
        """A pause holds for every project that asks the same provider. A clock set back does not stretch it."""
        faults = read(self._folder)["faults"].values()
        return any(row["choice"] == self._choice and row["time"] <= time.time() < row["until"] for row in faults)

    def spend(self, cap: int, characters: int, turns: Sequence[str]) -> bool:
        """Count a call, unless that would pass the cap."""
        with self._changing() as book:
            book["capped"] = book["calls"] >= cap
            if book["capped"]:
                return False
            book["calls"] += 1
            book["characters"] += characters
            for turn in turns:
                self._row(book, "turns", turn)["paid"] += 1
            return True

    def succeeded(self, turns: Sequence[str]) -> None:
        with self._changing() as book:
            faults = book["faults"].items()
            book["faults"] = {key: row for key, row in faults if key != self._project and row["choice"] != self._choice}
            for turn in turns:
                book["turns"].pop(turn, None)

    def failed(self, error: CmemError, turns: Sequence[str] = ()) -> None:
        with self._changing() as book:
            fault = self._row(book, "faults", self._project)
            fault.update(provider=self._provider, message=error.message, hint=error.hint)
            if isinstance(error, Fault):  # any other error comes from a wrong setting, and no call was made
                fault["until"] = time.time() + min(FIRST_PAUSE * 4 ** min(fault["count"], 9), LONGEST_PAUSE)
                fault["count"] += 1
            if isinstance(error, Outage):
                for turn in turns:
                    row = self._row(book, "turns", turn)
                    row.update(paid=row["paid"] - 1, free=row["free"] + 1)

    def start_afresh(self) -> None:
        """Forget pauses and tries, but not the spend."""
        with self._changing() as book:
            for table in _ROWS:
                book[table] = {key: row for key, row in book[table].items() if row["choice"] != self._choice}

    def _row(self, book: Json, table: str, key: str) -> Json:
        row: Json = book[table].get(key, {})
        if row.get("choice") != self._choice:
            row = book[table][key] = {**_ROWS[table], "choice": self._choice}
        row["time"] = time.time()
        return row

    @contextmanager
    def _changing(self) -> Iterator[Json]:
        with disk.locked(self._folder / "locks" / "spend.lock", 10):
            book = read(self._folder)
            yield book
            disk.write_state(self._folder / _FILE, book, durable=True)
