"""Which facts the brief is offered, and in what order."""

import pytest

from cmem.catalog.importance import ranked
from cmem.catalog.material import Material
from cmem.model import Fact
from tests.distil.chats import DAY, NOW, material, session


def told(*prompts):
    return material(*(session((text, "OK."), name=str(at), days_ago=9 - at) for at, text in enumerate(prompts)))


def fact(text, days_ago, weight=1.0, kind="decision"):
    return Fact(kind, text, f"t{text}{days_ago}", f"s{days_ago}", NOW - days_ago * DAY, weight=weight)


def texts(known):
    return [each.fact.text for each in ranked(known, NOW)]


@pytest.mark.parametrize(
    ("first", "again", "other"),
    [
        ("Never mock the payment gateway.", "I told you, don't mock the payment gateway.", "Never use tabs."),
        ("Nunca suba senha no repositório.", "Já falei: não coloque senha no repositório.", "Nunca use tabs."),
        ("以后不要在循环里查数据库。", "永远不要在循环里查数据库！", "以后提交信息都用中文。"),
    ],
)
def test_what_is_said_twice_is_one_line_and_counts_for_more(first, again, other):
    found = {each.times: each for each in ranked(told(first, again, other), NOW)}
    assert (sorted(found), found[1].fact.text) == ([1, 2], other)
    assert found[2].importance > max(ranked(told(text), NOW)[0].importance for text in (first, again))


def test_the_same_words_about_other_things_are_not_merged():
    prompts = [f"We decided to give `{name}` a queue of its own." for name in ("send_mail", "build_pdf", "sync_crm")]
    assert sorted(texts(told(*prompts))) == sorted(prompts)


def test_an_old_hard_won_fact_outranks_yesterdays_remark_and_a_doubtful_one_is_left_out():
    known = Material(facts=[fact("cause", 40, 1.6, "finding"), fact("remark", 1, 0.8), fact("doubt", 1, 0.3)])
    assert texts(known) == ["cause", "remark"]


def test_a_fact_that_is_said_again_is_young_again():
    old, again, latest = fact("old", 200, 1.5), fact("again", 20), fact("latest", 1)
    assert texts(Material(facts=[old, latest])) == ["latest"]
    assert texts(Material(facts=[old, again, latest], tellings={"old": 0, "again": 0})) == ["old", "latest"]


def test_a_verdict_on_one_telling_holds_for_the_earlier_ones():
    first, second, third = (fact(text, 9 - at) for at, text in enumerate("abc"))
    known = Material(tellings=dict.fromkeys("abc", 0))
    assert texts(known._replace(facts=[first], retired=[second])) == []
    assert texts(known._replace(facts=[first, third], retired=[second])) == ["c"]
    assert texts(known._replace(facts=[first, third], pinned=[second])) == []
