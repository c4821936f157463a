"""Decay, and the token estimate that it is counted in."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem.distil import titles
from cmem.model import Card
from cmem.render.decay import at_stage, stage
from cmem.tokens import clip, estimate
from tests.distil.chats import DAY, NOW, facts_of, session


@pytest.mark.parametrize(
    ("days", "uses", "expected"),
    [(-3, 0, "full"), (6.9, 0, "full"), (7, 0, "summary"), (30, 0, "line"), (30, 5, "summary"), (90, 0, "archived")],
)
def test_stages(days, uses, expected):
    assert stage(NOW - days * DAY, uses, NOW) == expected


def test_the_thresholds_are_settings():
    assert stage(NOW - 3 * DAY, 0, NOW, (1, 2, 4)) == "line"


def texts(prompt, reply):
    [turn] = session((prompt, reply))
    card = Card(turn.id, turn.session, 1, turn.time, *titles.describe(turn), 0)
    return [at_stage(turn, card, facts_of([turn]), name) for name in ("full", "summary", "line", "archived")]


def test_each_stage_is_a_whole_statement():
    reply = "Done.\n```\ncode. More code.\n```\nThe cache key left out the locale, so pages were shared. I added it."
    assert texts("why are French pages shown in English?", reply) == [
        f"User: why are French pages shown in English?\nAgent: {reply}",
        "why are French pages shown in English? The cache key left out the locale, so pages were shared.",
        "why are French pages shown in English?",
        "",
    ]


def test_a_fact_outlasts_its_turn():
    decision = "We decided to keep money in cents, because floats drift."
    assert texts(f"Morning all. {decision}", "Fine. " * 50)[1:3] == [decision, decision]


@pytest.mark.parametrize(
    ("text", "counted"),  # by o200k_base
    [
        ("The worker retries each delivery eight times before it gives up.", 12),
        ("A reserva de estoque é criada ao fechar o pedido e vale por vinte minutos.", 16),
        ("网关按租户限流，默认每秒八千条。", 15),
        ("for (let i = 0; i < rows.length; i++) { total += rows[i].amountMinor; }", 25),
        ("[t7h2kq9x 2027-01-14]", 16),
    ],
)
def test_the_estimate_errs_high_but_not_wildly(text, counted):
    assert counted <= estimate(text) <= 1.7 * counted


@given(st.text(), st.integers(-1, 40))
def test_clipped_text_fits_and_is_a_prefix(text, tokens):
    clipped = clip(text, tokens)
    assert estimate(clipped) <= max(tokens, 0)
    assert clipped == text or text.startswith(clipped.removesuffix("…"))


def test_clipping_stops_between_words():
    assert clip("integer cents, because floating point drifts", 8) == "integer cents, because…"
