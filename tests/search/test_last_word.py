"""What a search puts first, and what it shows of a hit."""

import time

import pytest

from cmem.catalog.tables import Catalog
from cmem.model import Fact, Summary
from cmem.search import ranker
from cmem.store.sessions import SessionWriter

DAY = 86400
PADDING = "Some other matter is set out here at length, step after step. " * 15


def decide(shop, session, days_ago, *turns, facts):
    """Turns whose last has these facts, as a model would write them: each a text and the term that it gives up."""
    shop.say(*turns, session=session, days_ago=days_ago)
    shop.search("catch up")
    (found,) = [each for each in Catalog(shop.store).sessions() if each.source == session]
    cards = Catalog(shop.store).digest(found.id).cards
    written = tuple(
        Fact("decision", text, cards[-1].id, found.id, cards[-1].time, keys=(f"-{old}",) if old else ())
        for text, old in facts.items()
    )
    summary = Summary(found.id, "Work", written, tuple(card.id for card in cards), {}, "model")
    SessionWriter(shop.store, found.id).add_summary(summary)


@pytest.fixture
def twice_replaced(shop):
    first = ("Make the invoice queue durable", "The invoice queue is on Kafka, so no invoice is lost.")
    decide(shop, "first", 9, first, facts={"Use Kafka for the invoice queue": ""})
    decide(shop, "second", 6, ("Too heavy", "Moved."), facts={"Use Pulsar for the invoice queue": "kafka"})
    decide(shop, "last", 3, ("Still heavy", "Moved."), facts={"Use Beanstalk for the invoice queue": "pulsar"})
    return shop


def test_the_last_decision_comes_first_and_each_earlier_one_names_the_next(twice_replaced):
    last, second, first = twice_replaced.search("durable invoice queue", type="turn")
    assert [hit.source for hit in (last, second, first)] == ["last", "second", "first"]
    assert [hit.replaced_by for hit in (last, second, first)] == [None, last.id, second.id]
    assert twice_replaced.found("durable invoice queue", limit=1) == [("last", 1)]


def test_a_replacement_comes_without_a_word_of_the_query_but_not_past_a_filter(twice_replaced):
    assert twice_replaced.found("kafka", type="turn") == [("last", 1), ("second", 1), ("first", 1)]
    assert twice_replaced.found("kafka", until=time.time() - 8 * DAY) == [("first", 1)]
    assert twice_replaced.found('"on Kafka"') == [("first", 1)]


def test_a_replaced_turn_that_is_asked_for_by_title_stays_first(twice_replaced):
    assert twice_replaced.found("Make the invoice queue durable")[:2] == [("first", 1), ("last", 1)]


def test_a_replacement_of_something_else_is_not_brought_in(shop):
    facts = {"Use Kafka for the invoice queue": "", "Thumbnails are 200 pixels wide": ""}
    decide(shop, "first", 9, ("Set up both", "Kafka runs. Thumbnails are 200 pixels wide."), facts=facts)
    decide(shop, "last", 3, ("Too heavy", "Moved."), facts={"Use Pulsar for the invoice queue": "kafka"})
    assert shop.found("thumbnails") == [("first", 1)]


def test_the_turn_that_proposed_a_replaced_decision_is_marked(shop):
    proposal = "I would use Kafka for the invoice queue."
    turns = [("Is the invoice late?", "No."), ("Which broker?", proposal), ("yes", "Done.")]
    decide(shop, "first", 9, *turns, facts={"Use Kafka for the invoice queue": ""})
    decide(shop, "last", 3, ("Too heavy", "Moved."), facts={"Use Pulsar for the invoice queue": "kafka"})
    hits = {(hit.source, hit.turn): hit for hit in shop.search("invoice queue", type="turn")}
    assert next(iter(hits)) == ("last", 1)
    assert [hits["first", turn].replaced_by for turn in (1, 2, 3)] == [None, *[hits["last", 1].id] * 2]


def test_an_exact_title_and_then_an_exact_phrase_beat_any_number_of_near_misses(shop):
    near = [(f"Invoice mailer {n}: pause it", "The mailer will pause each invoice.") for n in range(2 * ranker.READ)]
    shop.say(*near, session="near")
    shop.say("hello", ("Pause the invoice mailer", PADDING), session="title", days_ago=50)
    shop.say(("What now, then?", f"{PADDING} We pause the invoice mailer."), session="phrase", days_ago=9)
    assert shop.found("pause the invoice mailer")[:2] == [("title", 2), ("phrase", 1)]


def test_a_finding_is_not_buried_under_long_turns_that_mention_everything(shop):
    table = "\n".join(f"| upload {n} | timeout | proxy {n} | large |" for n in range(12))
    shop.say(*((f"Audit part {n}", f"{PADDING}\n{table}\n{PADDING}") for n in range(8)), session="audit")
    cause = "The root cause is the proxy: its timeout cuts a large upload after 60 seconds."
    shop.say(("Why does it fail for some people?", cause), session="finding", days_ago=20)
    assert shop.found("large upload proxy timeout")[0] == ("finding", 1)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("The cron job was in UTC.", "The cron job was in UTC."),
        (f"{PADDING}\n\nThe cron job was in UTC, and is in local time now.\n\nShall I push?", "job was in UTC"),
        (f"Let me look at the nightly digest. {PADDING} The nightly digest ran in UTC. {PADDING}", "ran in UTC"),
        ("Done.", "Why is the nightly digest late?"),
    ],
)
def test_a_snippet_shows_the_answer(shop, reply, answer):
    shop.say(("Why is the nightly digest late?", reply))
    (hit,) = shop.search("nightly digest late", type="turn")
    assert answer in hit.snippet
    assert (hit.title in hit.snippet) == (reply == "Done.")
