"""What a later session says of the same subject retires a line or stands beside it."""

import pytest

from cmem.brief.layout import compose
from tests.distil.chats import NOW, material, says, session

HOURLY = ("We decided that the backup snapshot is taken hourly.", "OK.")
NIGHTLY = (
    "the disk filled up again",
    "Old copies were piling up. I changed the backup snapshot to run nightly, keeping 14 of them.",
)
SIGNING = ("ship it", "The release is blocked on the vendor sending the signing key for the installer.")


def test_at_no_budget_does_an_overtaken_decision_stand_alone():
    known = material(session(HOURLY, name="a", days_ago=5), session(NIGHTLY, name="b"))
    briefs = [compose(known, budget, NOW) for budget in range(100, 300, 5)]
    assert says(briefs[-1], ["nightly"])
    assert all(says(brief, ["nightly"]) for brief in briefs if says(brief, ["hourly"]))


@pytest.mark.parametrize(
    ("turn", "words"),
    [
        (NIGHTLY, ["backup", "nightly"]),
        (
            (
                "仓库那边说盘点的时候两个人同时扫同一个货架，数量就对不上了，上周已经出了三回，他们都不太敢用了",
                "两台设备各自上报总数，后到的会盖掉先到的。我把盘点改成了上报增量，由服务端累加，重复的扫描按流水号去掉。",
            ),
            ["盘点", "增量"],
        ),
    ],
)
def test_the_remedy_is_kept_and_not_only_the_complaint(turn, words):
    assert any(all(word in fact.text for word in words) for fact in material(session(turn)).facts)


@pytest.mark.parametrize(
    ("news", "over"),
    [("good news, the key finally arrived", True), ("good news, the new laptops finally arrived", False)],
)
def test_one_rare_term_in_a_later_sessions_news_ends_a_blocker(news, over):
    known = material(session(SIGNING, name="a", days_ago=5), session((news, "Great."), name="b"))
    assert [fact.kind for fact in (known.retired if over else known.facts)][:1] == ["blocker"]


def test_the_options_are_dropped_once_one_is_chosen():
    asked = (
        "the thumbnails take far too long to appear for big albums, and people keep complaining about it",
        "Two options:\n1. Render thumbnails on upload.\n2. Render thumbnails lazily and cache them in Varnish.",
    )
    known = material(session(asked, ("2", "Thumbnails are now rendered lazily and cached in Varnish.")))
    assert [fact.weight >= 1 for fact in known.facts] == [True]
