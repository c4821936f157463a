"""What `setup` needs to know, and how often a newcomer has been told of it."""

import math
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from cmem import disk
from cmem.model import DAY, Session
from cmem.store.home import Home
from cmem.times import day

_MENTIONS = 3
_FILE = "setup-mentions"
_RECENT = 30 * DAY


def calls_a_day(sessions: Iterable[Session], every: int) -> int | None:
    """The mean over the recent days on which there was any work. None without such a day."""
    days, since = Counter[str](), time.time() - _RECENT
    for session in sessions:
        if session.ended > since:
            days[day(session.ended)] += math.ceil(session.turns / every)
    return math.ceil(days.total() / len(days)) if days else None


def take_mention(home: Home) -> bool:
    """Whether to mention `setup` now, which is then counted. If it cannot be counted, it would never stop."""
    with suppress(OSError):
        made = disk.read_state(home.folders.state / _FILE, {"count": int}).get("count", 0)
        if made < _MENTIONS and home.settings["summary.provider"] == "local":
            disk.write_state(home.folders.state / _FILE, {"count": made + 1})
            return True
    return False


def end_mentions(home: Home) -> None:
    with suppress(OSError):
        disk.write_state(home.folders.state / _FILE, {"count": _MENTIONS})
