"""A quotation that is not how things stand says so."""

import pytest

from cmem.brief.layout import compose
from cmem.catalog.material import Material
from cmem.distil import lines
from cmem.distil.candidates import candidates
from cmem.model import ASKED, PAST, Action, Fact
from tests.distil.chats import NOW, session

WORK = (Action("read", "cart.py"),) * 3 + (Action("change", "cart.py"),)
REQUEST = Fact("preference", "Show the totals in bold.", "t1", "s1", NOW, aspect=ASKED)


@pytest.mark.parametrize(
    ("prompt", "reply", "aspect"),
    [
        ("The totals should be shown in bold.", "", ASKED),
        ("Always show totals in bold.", "", ""),
        ("Don't show totals in bold.", "", ""),
        ("", "The root cause is that `total()` is called before the cart loads, so it still returns zero.", PAST),
        ("", "We keep `amount` in whole cents, intentionally, and only format it in the view.", ""),
    ],
)
def test_the_aspect_of_what_is_said_in_the_middle_of_work(prompt, reply, aspect):
    (only,) = candidates(session((prompt, reply, WORK))[0])
    assert lines.judged(only, prompt or reply)[1] == aspect


def test_a_request_is_no_standing_wish_unless_it_is_pinned():
    assert "## Decided and learned\n- Asked then: Show the" in compose(Material(facts=[REQUEST]), 1000, NOW).text
    assert "- User wants: Show the" in compose(Material(pinned=[REQUEST]), 1000, NOW).text


def test_a_fault_is_not_told_as_todays():
    fault = REQUEST._replace(kind="finding", text="The cart never loads.", aspect=PAST)
    assert "- May be fixed by now: The cart never loads." in compose(Material(facts=[fault]), 1000, NOW).text
