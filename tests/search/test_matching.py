"""What a query finds, whatever it is written in."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem.errors import UsageError
from cmem.search import hits as search_hits

TEXTS = [
    "修复数据库连接池泄漏",
    "运行pytest之后，加锁就好了",
    "A configuração do estoque mudou",
    "getUserById returned a stale row",
    "Moved the token logic to src/auth/jwt.py",
    "The parser is in C++ now",
    "TODO: rename foo-bar",
    "I don't",
    "It is NOT there",
    "We store prices as integer cents, never as floats",
    "The cents of an integer division were dropped",
    "The C library was left alone",
]


@pytest.fixture
def filled(shop):
    for number, text in enumerate(TEXTS):
        shop.say(("ok", text), session=str(number))
    return shop


def test_each_query_finds_its_turn_and_highlights_it(filled):
    cases = [
        ("连接池", 0, "连接池"),
        ("泄漏", 0, "泄漏"),
        ("pytest", 1, "pytest"),
        ("锁", 1, "锁"),
        ("configuracoes", 2, "configuração"),
        ("get_user_by_id", 3, "getUserById"),
        ("user", 3, "User"),
        ("src/auth/jwt.py", 4, "jwt"),
        ("C++", 5, "C++"),
        ("TODO:", 6, "TODO"),
        ("foo-bar", 6, "foo"),
        ("don't", 7, "don't"),
        ("NOT", 8, "NOT"),
        ("why do we store prices that way?", 9, "prices"),
    ]
    for query, session, word in cases:
        hit = filled.search(query)[0]
        assert hit.source == str(session), query
        assert word in [hit.snippet[start:end] for start, end in hit.highlights], query


def test_a_phrase_needs_its_words_in_order(filled):
    assert len(filled.found("integer cents")) == 2
    assert filled.found('"integer cents"') == filled.found("“Integer  Cents”") == [("9", 1)]
    assert filled.found('"cents of an"') == [("10", 1)]
    assert filled.found('"连接池泄漏"') == [("0", 1)]
    assert filled.found('"cents integer"') == filled.found('"泄漏连接"') == []


def test_a_phrase_that_is_nowhere_gives_way_to_the_rest_of_the_query(filled, other):
    assert filled.found('were prices "cents integer"?')[0] == ("9", 1)
    assert filled.found('the "cents integer"') == []
    other.say("prices, cents, integer", session="loose")
    hits = search_hits.search([other.store, filled.store], 'prices "integer cents"')
    assert [hit.source for hit in hits] == ["9"]


def test_a_typo_is_forgiven_only_when_nothing_matches(filled):
    assert filled.found("divison") == filled.found("dviision") == [("10", 1)]
    assert filled.found("divison floats") == [("9", 1)]


def test_nonsense_finds_nothing(filled):
    for query in ("xqzzt blorptastic", "量子纠缠", "数量", "", '"', "*", "?!", "the xqzzt", "cents1"):
        assert filled.search(query) == [], query


def test_no_query_breaks_it(filled):
    @given(st.text(st.characters() | st.sampled_from("\"“ _+#'\0\ud800锁月-0"), max_size=30))
    def check(query):
        for hit in filled.search(f"cents {query}"):
            assert hit.snippet.isprintable()
            assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.highlights)

    check()


@pytest.mark.parametrize("options", [{"query": "x" * 10_001}, {"type": "milestone"}, {"mode": "fuzzy"}, {"limit": 0}])
def test_a_bad_request_is_refused(shop, options):
    with pytest.raises(UsageError):
        shop.search(**{"query": "x", **options})


def test_a_snippet_is_one_line_from_where_the_words_gather(shop):
    filler = "The queue is fine.\n" * 60
    shop.say(("look", f"{filler}So the\nqueue \x1b[31mdeadlocks under load. {filler}"))
    (hit,) = shop.search("queue deadlock")
    assert "So the queue deadlocks under load." in hit.snippet
    assert len(hit.snippet) < 160
