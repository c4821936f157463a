"""Ages, dates and timestamps, read as people and programs write them."""

import re
from datetime import UTC, datetime, timedelta

from cmem.errors import UsageError
from cmem.model import DAY

_UNITS = {"h": 3_600, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_LAST = 4_102_444_800  # the year 2100: an epoch above it counts in smaller units
_SPELLED = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def parse_time(value: object) -> float | None:
    """None for what is no time, or could be two (01/02/2026). A time without a zone is local."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        if isinstance(value, str) and (moment := _written(value.strip()[:80])):
            seconds = moment.timestamp()
        else:
            seconds = float(value)
            for _ in range(3):
                seconds /= 1000 if seconds > _LAST else 1
    except (ValueError, OverflowError, OSError):
        return None
    return seconds if 0 <= seconds <= _LAST else None


def _written(text: str) -> datetime | None:
    if len(text) != 8 and text.replace(".", "", 1).isdigit():
        return None
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    text = re.sub(r"\s*(?:UTC|GMT|Z)$", "+00:00", text.upper())
    if match := re.fullmatch(r"(\d{1,4})[-/.年](\d\d?)[-/.月](\d{1,4})日?[T ,]*(.*)", text):
        return _numeric(*match.groups())
    for form in (date + clock + zone for date in _SPELLED for clock in _CLOCKS for zone in ("", "%z", " %z")):
        try:
            return datetime.strptime(re.sub(r"^[A-Z]+, |,", "", text), form)
        except ValueError:
            continue
    return None


def _numeric(first: str, second: str, third: str, clock: str) -> datetime | None:
    if len(first) == 4:
        year, month, date = int(first), int(second), int(third)
    elif len(third) == 4 and (int(first) == int(second) or max(int(first), int(second)) > 12):
        year, (month, date) = int(third), sorted((int(first), int(second)))
    else:
        return None
    if match := re.fullmatch(r"(\d\d?)(:[\d:.]+) ?([AP]M)?(.*)", clock):
        hour = int(match[1]) % 12 + 12 * (match[3] == "PM") if match[3] else int(match[1])
        clock = f"T{hour:02}{match[2]}{match[4].strip()}"
    return datetime.fromisoformat(f"{year:04}-{month:02}-{date:02}{clock}")


def parse_age(text: str) -> float:
    match = re.fullmatch(
        r"(\d{1,6}(?:\.\d+)?) ?(?:(h)(?:ours?)?|(d)(?:ays?)?|(w)(?:eeks?)?|(y)(?:ears?)?)", text.strip().lower()
    )
    if not match:
        raise UsageError(f"{text!r} is not an age", "write it like 12h, 30d or 4w")
    return float(match[1]) * _UNITS[match[match.lastindex or 0]]


def parse_moment(text: str, now: float, end: bool = False) -> float:
    """An age or a date. With `end`, a bare date means the end of that day."""
    word = text.strip().lower()
    if word in ("today", "yesterday"):
        word = day(now - DAY * (word == "yesterday"))
    try:
        return now - parse_age(word)
    except UsageError:
        moment = None if word.isdigit() and len(word) < 8 else parse_time(word)
    if moment is None:
        raise UsageError(f"{text!r} is neither an age nor a clear date", "write it like 12h, 30d, 4w or 2026-03-31")
    if end and ":" not in word and not (word.isdigit() and len(word) > 8):
        return (datetime.fromtimestamp(moment) + timedelta(days=1)).timestamp() - 0.001
    return moment


def iso(moment: float) -> str:
    stamp = datetime.fromtimestamp(moment, UTC)
    return stamp.isoformat(timespec="milliseconds" if stamp.microsecond else "seconds")


def day(moment: float) -> str:
    return datetime.fromtimestamp(moment).date().isoformat()


def minute(moment: float) -> str:
    return datetime.fromtimestamp(moment).isoformat(" ", "minutes")


def ago(moment: float, now: float) -> str:
    seconds = now - moment
    for unit, size, least in (("y", 365 * DAY, 2), ("d", DAY, 1), ("h", 3_600, 1), ("min", 60, 1)):
        if seconds >= size * least:
            return f"{int(seconds // size)}{unit} ago"
    return "just now"
