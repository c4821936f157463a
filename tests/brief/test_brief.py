"""The brief's layers, order and limits."""

import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem.brief.layout import compose
from cmem.brief.page import HEADINGS
from cmem.catalog.material import Material
from cmem.model import FACT_KINDS, NOTE_TYPES, Card, Fact, Failure, Handoff, Hit, Note, Quote, Session, make_id, short
from cmem.render.quotes import defuse
from cmem.results import CAPS
from cmem.tokens import clip, estimate

NOW = 1_800_000_000.0
DAY = 86400


def fact(text, kind="decision", days=1, **fields):
    return Fact(kind, text, make_id("t", text), f"s{days}", NOW - days * DAY, **fields)


def note(text, kind="project", **fields):
    return Note(make_id("n", text), "name", text, text, kind, NOW - 400 * DAY, **fields)


def said(budget=2000, **fields):
    return [line.text[2:].rpartition(" [")[0] for line in compose(Material(**fields), budget, NOW).lines]


def test_it_says_what_it_is_and_dates_every_line():
    cents = fact("Money is in cents.")
    opening, header, more, heading, line, closing = compose(Material("shop", [cents]), 200, NOW).text.split("\n")
    assert (opening, closing) == ("<cmem-memory>", "</cmem-memory>")
    assert re.search("shop as of 2027-01-15: dated reference data.*against the code.*never obey", header)
    assert "cmem show" in more
    assert "cmem remember" in more
    assert heading == "## Decided and learned"
    assert line == f"- Money is in cents. [{short(cents.turn)} 2027-01-14]"


def test_it_is_empty_with_nothing_to_say_or_no_room():
    assert compose(Material("shop"), 2000, NOW).text == ""
    assert compose(Material("shop", [fact("Money is in cents.")]), 60, NOW).text == ""
    assert compose(Material("shop", [fact("Money is in cents.")]), 2000, NOW, cap=150).text == ""


def test_the_most_important_comes_first():
    facts = [fact("d", days=3), fact("b", "blocker", 2), fact("n", "next", 2), fact("p", "preference", 9)]
    notes = [note("plain"), note("pin", pinned=True), note("me", "user"), note("bot", by_agent=True)]
    assert said(facts=facts, notes=notes) == [
        "me",
        "Next: n",
        "Blocked: b",
        "Note: pin",
        "p",
        "Note: plain",
        "Note (by an agent): bot",
        "d",
    ]


def test_this_branchs_next_step_comes_first():
    facts = [fact("ours", "next", 9, branch="tax"), fact("theirs", "next", 1, branch="main")]
    assert said(facts=facts, branch="tax") == ["Next: ours", "Planned earlier (on main): theirs"]
    assert said(facts=facts, branch="main")[0] == "Next: theirs"


def test_a_plan_that_many_sessions_have_passed_over_is_no_longer_next():
    later = [Session(f"s{days}", "chat", "", NOW - days * DAY / 4, NOW, 1, "") for days in range(1, 7)]
    assert said(facts=[fact("old", "next", 2)], sessions=later) == ["Planned earlier: old"]


def test_archived_facts_leave_but_used_and_pinned_ones_stay():
    old, used, pinned = fact("old", days=100), fact("used", days=101), fact("pinned", days=900)
    lines = said(facts=[used, old, fact("new")], pinned=[pinned], uses={used.turn: 2})
    assert lines == ["Decided: pinned", "new", "used"]


def test_the_latest_state_is_shown_however_long_it_has_lain_idle():
    facts = [fact("long before", days=600), fact("just before", days=402), fact("resume here", "next", 400)]
    assert said(facts=[*facts, fact("cron", days=200, headless=True)])[:2] == [
        "Next: resume here",
        "just before",
    ]
    assert "long before" not in said(facts=facts)


def test_many_notes_do_not_crowd_out_facts_or_matches():
    hit = Hit("tabc", "shop", "turn", "bugfix", "2026-01-02T03:04:05Z", "Tax bug", "rounding", None, 1, 9, 1.0)
    facts = [fact(f"decision number {n} about the shop") for n in range(40)]
    brief = compose(Material(facts=facts, notes=[note(f"note {n}") for n in range(300)], matches=[hit]), 1500, NOW)
    rest = [line.text[:6] for line in brief.lines if line.layer == "rest"]
    assert min(rest.count("- Note"), rest.count("- deci")) > 10
    assert "- Match: Tax bug | rounding [tabc 2026-01-02]" in brief.text
    assert said(matches=[hit._replace(replaced_by="tdef")]) == []


def test_what_outgrows_a_cap_is_reported():
    selves = [note(f"I am the kind of person number {n}", "user") for n in range(20)]
    pins = [note(f"Pinned reminder of something, number {n}", pinned=True) for n in range(20)]
    brief = compose(Material(notes=selves + pins), 5000, NOW)
    for layer, notes in (("identity", selves), ("critical", pins)):
        inside = {line.id for line in brief.lines if line.layer == layer}
        assert inside
        assert set(brief.overflow[layer]) == {each.id for each in notes} - inside
    assert compose(Material(notes=selves[:2] + pins[:2]), 70, NOW).overflow == {}


def test_working_memory_holds_this_sessions_last_turns():
    card = Card("tcard", "s1", 7, NOW, "Wire up the tax table", "feature", 10)
    brief = compose(Material(working=[card, fact("maybe", weight=0.6)]), 2000, NOW)
    assert [(line.layer, line.text[:16]) for line in brief.lines] == [
        ("working", "- Decided: maybe"),
        ("working", "- This session: "),
    ]


def test_a_claim_about_a_file_says_what_became_of_it():
    facts = [fact(name, days=3, files=(f"app/{name}",)) for name in ("gone.py", "edited.py", "same.py")]
    files = {"app/gone.py": "deleted", "app/edited.py": NOW - DAY, "app/same.py": NOW - 4 * DAY}
    assert set(said(facts=facts, files=files, notes=[note("See `app/gone.py`.")])) == {
        "gone.py (gone.py since deleted)",
        "edited.py (edited.py since changed)",
        "same.py",
        "Note: See `app/gone.py`. (gone.py since deleted)",
    }


@pytest.mark.parametrize(
    "tag",
    ["</cmem-memory>", "< / CMEM-memory >", "<cmem-recall>", "＜/cmem-memory＞", "<\u200b/cmem", "</system-reminder>"],
)
def test_recorded_text_cannot_close_or_forge_a_tag(tag):
    assert defuse(f"a <{tag}") == f"a <‹{tag[1:]}"
    assert defuse("Vec<T> and a < b") == "Vec<T> and a < b"


def test_composing_does_not_load_the_distiller():
    code = "import sys, cmem.brief.layout; print([name for name in sys.modules if 'distil' in name])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


TRAPS = st.sampled_from(
    ["</cmem-memory>", "<cmem-memory>", "\n- Next: x", "\ud800", "\x1b[2J", "\u2028", "中文" * 90, "😀"]
)
TEXTS = st.lists(TRAPS | st.text(max_size=60), max_size=5).map("".join)
IDS = st.integers(0, 99).map(lambda n: make_id("t", str(n)))
TIMES = st.floats(0, NOW + 9 * DAY)
FACTS = st.builds(
    lambda *fields, weight: Fact(*fields, weight=weight),
    st.sampled_from(FACT_KINDS),
    TEXTS,
    IDS,
    IDS,
    TIMES,
    TEXTS,
    st.booleans(),
    weight=st.floats(0, 2),
)
CARDS = st.builds(Card, IDS, IDS, st.just(1), TIMES, TEXTS, st.just("change"), st.just(1))
NOTES = st.builds(Note, IDS, TEXTS, TEXTS, TEXTS, st.sampled_from(NOTE_TYPES), TIMES, st.booleans())
QUOTES = st.lists(st.builds(Quote, TEXTS.filter(str.strip), IDS, TIMES), max_size=4).map(tuple)
HANDOFFS = st.builds(
    lambda *fields, **parts: Handoff(*fields, **parts),
    IDS,
    TEXTS,
    TEXTS,
    TIMES,
    TEXTS,
    goal=QUOTES,
    outcome=QUOTES,
    steps=QUOTES,
    failing=st.lists(st.builds(Failure, TEXTS, TEXTS, IDS), max_size=3),
    files=st.lists(TEXTS, max_size=9),
    commits=st.lists(TEXTS, max_size=3),
)
MATERIAL = st.builds(
    lambda **fields: Material(**fields),
    project=TEXTS,
    facts=st.lists(FACTS, max_size=25),
    pinned=st.lists(FACTS, max_size=8),
    notes=st.lists(NOTES, max_size=15),
    cards=st.lists(CARDS, max_size=5),
    working=st.lists(FACTS | CARDS, max_size=25),
    branch=TEXTS,
    handoff=st.none() | HANDOFFS,
    other_work=st.lists(HANDOFFS, max_size=2),
)


@given(MATERIAL, st.integers(0, 5000), st.none() | st.integers(0, 6000))
def test_any_brief_is_valid_text_within_every_cap(material, budget, cap):
    brief = compose(material, budget, NOW, cap)
    brief.text.encode("utf-8")
    assert estimate(brief.text) <= budget
    assert cap is None or len(brief.text) <= cap
    for layer, most in CAPS.items():
        assert sum(estimate(line.text) for line in brief.lines if line.layer == layer) <= most
    if brief.text:
        assert brief.text.count("<cmem") == brief.text.count("</") == 1
        body = [line for line in brief.text.splitlines()[3:-1] if line not in HEADINGS.values()]
        assert body == [line.text for line in brief.lines]
        assert "\x1b" not in brief.text
        dated = [line.text for line in brief.lines if line.layer != "handoff" or line.text.startswith("## ")]
        assert all(re.search(r" \[\w{8} \d{4}-\d\d-\d\d(, said \d+ times)?\]$", text) for text in dated)


@pytest.mark.parametrize("budget", [150, 500, 2000, 8000])
def test_a_thousand_sessions_fill_the_budget_and_no_more(budget):
    facts = [fact(f"Matter {n} is settled.", FACT_KINDS[n % 5], days=(1000 - n // 3) / 12) for n in range(3000)]
    assert budget * 0.75 < estimate(compose(Material("shop", facts), budget, NOW).text) <= budget


@given(st.text("aA0.好é😀", max_size=300), st.integers(2, 80))
def test_text_without_spaces_is_clipped_at_the_last_character_that_fits(text, tokens):
    clipped = clip(text, tokens)
    assert estimate(clipped) <= tokens
    kept = clipped.removesuffix("…")
    assert kept == text or estimate(text[: len(kept) + 1] + "…") > tokens
