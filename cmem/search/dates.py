"""The stretch of time that a query names, as in "what broke on 3 May" or "the deploy yesterday"."""

import re
from datetime import date, datetime, timedelta

_MONTHS = {
    name: number % 12 + 1
    for names in (
        "january february march april may june july august september october november december",
        "jan feb mar apr may jun jul aug sep oct nov dec",
        "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    )
    for number, name in enumerate(names.split())
}
_DAYS_AGO = {  # a phrase, to how many days ago its first and last day are
    **dict.fromkeys(("today", "hoje", "今天"), (0, 0)),
    **dict.fromkeys(("yesterday", "ontem", "昨天"), (1, 1)),
    **dict.fromkeys(("this week", "esta semana", "这周", "本周"), (7, 0)),
    **dict.fromkeys(("last week", "semana passada", "上周"), (14, 2)),
    **dict.fromkeys(("last month", "mes passado", "上个月"), (62, 7)),
}


def named_period(folded: str, now: float, latest: float) -> tuple[float, float] | None:
    """The period that the words name, in local time. Without a year, it is the last such one up to `latest`."""
    try:
        days = _named_days(folded, date.fromtimestamp(now), date.fromtimestamp(latest))
        return days and (_midnight(days[0]), _midnight(days[1] + timedelta(1)))
    except (ValueError, OverflowError):  # 31 February
        return None


def _midnight(day: date) -> float:
    return datetime(day.year, day.month, day.day).timestamp()


def _named_days(text: str, today: date, latest: date) -> tuple[date, date] | None:
    year, month, day = _calendar(text)
    if month:
        year = year or latest.year - ((month, day) > (latest.month, latest.day))
        first = date(year, month, day or 1)
        return first, first if day else (first + timedelta(31)).replace(day=1) - timedelta(1)
    if year:
        return date(year, 1, 1), date(year, 12, 31)
    ago = next((days for phrase, days in _DAYS_AGO.items() if phrase in text), None)
    return ago and (today - timedelta(ago[0]), today - timedelta(ago[1]))


def _calendar(text: str) -> tuple[int, int, int]:
    """Year, month and day, each 0 if it is not named."""
    if "-" in text and (iso := re.search(r"\b(20\d\d)-(\d\d)(?:-(\d\d))?\b", text)):
        return int(iso[1]), int(iso[2]), int(iso[3] or 0)
    if "月" in text and (han := re.search(r"(?:(20\d\d) ?年 ?)?(\d\d?) ?月(?: ?(\d\d?) ?[日号])?", text)):
        return int(han[1] or 0), int(han[2]), int(han[3] or 0)
    words = [word.strip(",.?!()") for word in text.split() if word not in ("of", "de")]
    numbers = [_number(word) for word in words]
    year = next((number for number in numbers if 2000 <= number < 2100), 0)
    for at, word in enumerate(words):
        if word in _MONTHS:
            day = next((number for number in numbers[max(at - 1, 0) : at + 2] if 1 <= number <= 31), 0)
            if day or year or len(word) > 4 or "in" in words[max(at - 1, 0) : at]:  # "may" alone is a verb
                return year, _MONTHS[word], day
    return year, 0, 0


def _number(word: str) -> int:
    digits = word[:-2] if word.endswith(("st", "nd", "rd", "th")) else word
    return int(digits) if digits.isdecimal() and len(digits) <= 4 else 0
