from datetime import datetime

import pytest

from cmem.times import parse_time


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("20260304", "2026-03-04"),
        ("2026/3/4", "2026-03-04"),
        ("2026年3月4日", "2026-03-04"),
        ("2026年3月4日9:30", "2026-03-04T09:30"),
        ("13.03.2026, 9:30", "2026-03-13T09:30"),
        ("3/13/2026 12:05 am", "2026-03-13T00:05"),
        ("03/03/2026", "2026-03-03"),
        ("04-Mar-2026", "2026-03-04"),
        ("March 4, 2026 9:30 PM", "2026-03-04T21:30"),
        ("2026-03-04 09:30:00 UTC", "2026-03-04T09:30Z"),
        ("Wed, 04 Mar 2026 09:30:00 -0300", "2026-03-04T12:30Z"),
        ("Wed Mar 04 2026 09:30:00 GMT+0100", "2026-03-04T08:30Z"),
        ("Qua, 04 Mar 2026", "2026-03-04"),
        ("1.7726166E+12", "2026-03-04T09:30Z"),
        ("2026-03-04 UTC", "2026-03-04T00:00Z"),
        ("2026/3/4 13:30 PM", "2026-03-04T13:30"),
        ("2026/3/4 9:13:30 PM", "2026-03-04T21:13:30"),
        ("1772616600000", "2026-03-04T09:30Z"),
    ],
)
def test_a_clear_date_is_read(written, meant):
    assert parse_time(written) == datetime.fromisoformat(meant).timestamp()


@pytest.mark.parametrize(
    "written",
    ["01/02/2026", "13/01/02", "March", "March 2026", "4 March", "2026-13-01", "2026-02-30", "4 Mar 2026 9:30 CST", ""],
)
def test_a_date_is_never_guessed(written):
    assert parse_time(written) is None
