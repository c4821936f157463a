import time
from datetime import UTC, datetime

import pytest

from cmem.catalog.tables import Catalog
from cmem.model import Action, Fact, Summary
from cmem.search import hits as search_hits
from cmem.search import maintenance
from cmem.search.dates import named_period
from cmem.store.sessions import SessionWriter

DAY = 86400


def test_an_old_exact_match_beats_many_new_vague_ones(shop):
    shop.say("the webhook retry backoff is capped", session="old", days_ago=365)
    shop.say(*(f"webhook number {n} arrived" if n % 2 else f"retry job {n}" for n in range(200)), session="new")
    assert shop.found("webhook retry backoff")[0] == ("old", 1)


def test_words_that_stand_together_beat_the_same_words_apart(shop):
    filler = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda omicron sigma upsilon omega"
    shop.say(("ok", f"connection pool {filler}"), session="together", days_ago=9)
    shop.say(("ok", f"connection {filler} pool"), session="apart")
    assert shop.found("connection pool")[0] == ("together", 1)


def test_a_turn_gains_from_the_one_before(shop):
    shop.say("about refunds", "timeout raised", "x", "y", "timeout raised")
    found = shop.found("refund timeout")
    assert found.index(("s1", 2)) < found.index(("s1", 5))


def test_a_date_in_the_query_favours_that_time(shop):
    shop.say("the deploy failed", session="then", days_ago=40)
    shop.say("the deploy failed", session="now")
    day = datetime.fromtimestamp(time.time() - 40 * DAY, UTC)
    assert shop.found("deploy")[0] == ("now", 1)
    assert shop.found(f"deploy on {day:%d %B %Y}")[0] == ("then", 1)


@pytest.mark.parametrize(
    ("text", "first", "days"),
    [
        ("on 3rd may, 2025?", "2025-05-03", 1),
        ("2025-05-03", "2025-05-03", 1),
        ("em 3 de maio de 2025", "2025-05-03", 1),
        ("2025年5月3日", "2025-05-03", 1),
        ("in december", "2025-12-01", 31),
        ("during 2024", "2024-01-01", 366),
        ("what broke yesterday", "2026-03-09", 1),
    ],
)
def test_named_periods(text, first, days):
    now = datetime(2026, 3, 10, 12).timestamp()
    start = datetime.fromisoformat(first).timestamp()
    assert named_period(text, now, now) == (start, start + days * DAY)


@pytest.mark.parametrize("text", ["it may fail", "port 8080", "31 february 2025", "2025-13-40", "99月"])
def test_what_is_no_date(text):
    assert named_period(text, time.time(), time.time()) is None


def test_filters_apply_before_ranking(shop):
    shop.say(*["cache cache cache"] * 400, session="noise")
    change = Action("change", "src/auth/jwt.py")
    shop.say(("tidy up", "I touched the cache once, among many other things", (change,)), session="old", days_ago=120)
    shop.note("Never flush the cache on a Friday, whoever asks", type="feedback")
    old = [("old", 1)]
    assert shop.found("cache", until=time.time() - 100 * DAY) == old
    assert old[0] not in shop.found("cache touched", since=time.time() - 100 * DAY)
    for path in ("src/auth/jwt.py", "./src/auth/", "JWT.py", f"{shop.store.home.folders.state.cwd()}/src/auth/jwt.py"):
        assert shop.found("cache", file=path) == old, path
    assert shop.found("cache", file="wt.py") == shop.found("cache", file="src/au") == []
    for kind in ("note", "feedback"):
        assert [hit.kind for hit in shop.search("cache", type=kind)] == ["note"]
    assert {hit.kind for hit in shop.search("cache", type="summary")} == {"summary"}


def test_a_failed_command_and_a_named_file_are_found(shop):
    shop.say(("ship it", "See `deploy/prod.yaml`.", (Action("command", "make release", 2, "ENOSPC on /var"),)), "other")
    assert "ENOSPC" in shop.search("enospc")[0].snippet
    assert shop.found("ship other", file="prod.yaml") == [("s1", 1)]


def test_a_summary_shows_only_where_it_adds_to_its_turns(shop):
    shop.say(("Which store?", "We decided to use Postgres for the ledger."))
    assert [hit.kind for hit in shop.search("postgres ledger")] == ["turn"]
    (session,) = Catalog(shop.store).sessions()
    (card,) = Catalog(shop.store).digest(session.id).cards
    fact = Fact("decision", "Postgres holds the ledger", card.id, session.id, card.time)
    SessionWriter(shop.store, session.id).add_summary(
        Summary(session.id, "Bookkeeping groundwork", (fact,), (card.id,), {}, "model")
    )
    (hit,) = shop.search("bookkeeping")
    assert (hit.kind, hit.id, hit.turn) == ("summary", session.id[:8], None)


def test_a_hit_names_the_turn_that_replaced_its_decision(shop):
    shop.say(("Let's use Redis for the session cache.", "Done."), session="a", days_ago=3)
    shop.say(("Change it", "We decided to use Memcached instead of Redis for the session cache."), session="b")
    hits = {hit.source: hit for hit in shop.search("redis session cache", type="turn")}
    assert (hits["a"].replaced_by, hits["b"].replaced_by) == (hits["b"].id, None)


def test_across_projects_the_fuller_match_wins_and_a_global_note_shows_once(shop, other):
    shop.say(*(f"invoice {n}" for n in range(30)), "rounding was discussed")
    other.say("invoice rounding goes to the even cent", "unrelated")
    shop.note("Ask before rounding", is_global=True)
    hits = search_hits.search([shop.store, other.store], "invoice rounding cent", limit=50)
    assert (hits[0].project, hits[0].turn) == ("other", 1)
    assert sum(hit.kind == "note" for hit in hits) == 1
    assert maintenance.check(shop.store) == []
