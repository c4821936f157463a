import subprocess
import sys

import pytest

from cmem.catalog.refresh import refresh
from cmem.search import update as search_update

QUESTION = "why do we keep prices in integer cents?"


@pytest.fixture
def small(shop):
    shop.say(
        ("How should we store prices?", "We decided to store prices as integer cents, because floats round badly."),
        ("run the tests", "Yes, all the tests pass."),
        ("缓存方案怎么定？", "缓存方案用 Redis，过期时间十分钟。"),
    )
    search_update.update(shop.store)
    return shop


def test_a_project_of_three_turns_recalls_the_right_one(small):
    assert small.recall(QUESTION) == [("s1", 1)]
    assert small.recall("Add a discount field to the order, and remember that prices are integer cents") == [("s1", 1)]
    assert small.recall("我们最后缓存方案是怎么定的") == [("s1", 3)]


def test_chores_and_other_subjects_recall_nothing(small):
    prompts = ["yes", "run the tests", "ok, continue", "2", "roda os testes", "运行测试", "继续", "", "the"]
    for prompt in [*prompts, "draw a logo for the app store listing, in blue", "lorem ipsum " * 5000]:
        assert small.recall(prompt) == [], prompt[:40]


def test_the_live_session_makes_way_for_others(small):
    small.say(("Refunds?", "Refunds use integer cents too, like prices."), session="live")
    live = small.search("refunds")[0].session
    assert ("live", 1) in small.recall(QUESTION)
    assert small.recall(QUESTION, session=live) == [("s1", 1)]


def test_a_little_news_is_indexed_on_the_way_but_not_a_lot(small):
    small.note("The staging database is called walrus")
    assert small.recall("what is the staging database called?") == [(None, None)]
    small.say(*(f"item {n}" for n in range(search_update.QUICK)), "the zeppelin mooring failed", session="long")
    refresh(small.store)
    assert small.recall("zeppelin mooring") == []
    assert small.recall(QUESTION) == [("s1", 1)]


def test_it_does_not_wait_for_a_writer(small):
    small.note("something new")
    hold = "from cmem.store.home import Home\nwith Home().project('shop').lock('index', 9): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert small.recall(QUESTION) == [("s1", 1)]
        writer.communicate(b"\n")
