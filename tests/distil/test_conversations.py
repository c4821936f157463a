"""Whole conversations, from turns to the brief."""

import pytest

from cmem.brief.layout import compose
from tests.distil.chats import CONVERSATIONS, EXAMPLES, NOW, handed_over, load, material, says, session

CHORES = [
    ("run the tests", "All 120 tests pass."),
    ("rename helper_{0} to tidy_{0}", "Renamed `helper_{0}` across 4 files. It is now called `tidy_{0}`."),
    ("the button on page {0} is misaligned", "I fixed the padding. The button on page {0} now lines up."),
    ("add a column for field{0} to the export", "The export now has a `field{0}` column."),
]


# Labels that are not met. The picker errs now and then.
UNMET = {
    "game-server": {"nothing"},
    "laudos-web": {"rejected"},
    "podcast-host": {"preference"},
}


@pytest.mark.parametrize("path", CONVERSATIONS, ids=lambda path: path.stem)
def test_the_brief_carries_what_holds(path):
    sessions, labels = load(path)
    known = material(*sessions)
    brief = compose(known, 1000, NOW)
    stated = brief._replace(lines=[line for line in brief.lines if "." in line.id])
    unmet = []
    for kind, words, turn in labels:
        if kind == "nothing":
            met = not any(fact.turn == turn for fact in known.facts)
        else:
            met = kind == "retired" or says(stated, words)
        unmet += [] if met else [kind]
    assert unmet == list(UNMET.get(path.stem, ()))


STILL_SHOWN = {
    "escola-boletim Educacenso": "The picker takes the blocker for a decision, and news does not end a decision.",
    "vision-train quota": "The blocker is replaced, but a topic quotes the news that ended it, which has its words.",
}


def ending(path, words):
    name = f"{path.stem} {words[0]}"
    marks = [pytest.mark.xfail(strict=True, reason=STILL_SHOWN[name])] if name in STILL_SHOWN else []
    return pytest.param(path, words, id=name, marks=marks)


ENDED = [(path, words) for path in CONVERSATIONS for kind, words, _ in load(path)[1] if kind == "retired"]


@pytest.mark.parametrize("path", list(dict(ENDED)), ids=lambda path: path.stem)
def test_a_conversation_that_ends_a_fact_replaces_one(path):
    assert material(*load(path)[0]).retired


@pytest.mark.parametrize(("path", "words"), [ending(*each) for each in ENDED])
def test_no_line_brings_back_what_was_replaced(path, words):
    sessions, _ = load(path)
    known = material(*sessions)
    for brief in (compose(known, 1000, NOW), handed_over(sessions[-1], known)):
        assert says(brief, words) == []
        assert not {line.id for line in brief.lines} & {fact.id for fact in known.retired}


@pytest.mark.parametrize("language", ["en", "pt", "zh"])
def test_most_of_what_is_said_obliquely_is_carried(language):
    carried = []
    for path in EXAMPLES:
        if path.read_text("utf-8").startswith(f"language: {language}"):
            sessions, labels = load(path)
            brief = compose(material(*sessions), 1000, NOW)
            carried += [bool(says(brief, words)) for kind, words, _ in labels if kind != "retired"]
    assert sum(carried) >= 0.8 * len(carried) > 20


@pytest.mark.parametrize(
    ("decision", "words"),
    [
        (("We decided to store money as integer cents, because floats drift.", "OK."), "integer cents"),
        (("How should we store money?", "Decision: store money as integer cents."), "integer cents"),
        (("Use integer cents for money instead of floats.", "Done. Money is now stored as integer cents."), "cents"),
        (("Which cache?", "We decided to use Redis for the session cache."), "Redis"),
        (("Which cache?", "We chose Redis."), "Redis"),
        (("Qual cache?", "Decidimos usar o Redis para o cache de sessão."), "Redis"),
        (("Decidimos usar o Redis para o cache de sessão.", "Certo."), "Redis"),
        (("用哪个缓存？", "我们决定会话缓存用 Redis。"), "Redis"),
        (("我们决定会话缓存用 Redis。", "好。"), "Redis"),
    ],
)
def test_a_decision_in_turn_2_of_30_survives_into_500_tokens(decision, words):
    chores = [tuple(text.format(number + 10) for text in CHORES[number % 4]) for number in range(29)]
    known = material(session(chores[0], decision, *chores[1:]))
    brief = compose(known, 500, NOW)
    assert [fact.kind for fact in known.facts if words in fact.text] == ["decision"]
    assert [line for line in brief.lines if words in line.text and line.id in {fact.id for fact in known.facts}]


def test_through_the_command_line(machine):
    machine.chat(("Let's use Redis for the job queue.", "The job queue now uses Redis."), session="a", days_ago=3)
    assert "Redis" in machine.run("context", "-p", "shop").stdout
    machine.chat(("Switch the job queue to Postgres.", "The job queue now uses Postgres."), session="b")
    brief = machine.run("context", "-p", "shop").stdout
    assert "Postgres" in brief
    assert "Redis" not in brief
    assert any(hit["replaced_by"] for hit in machine.json("search", "Redis", "-p", "shop")["hits"])
