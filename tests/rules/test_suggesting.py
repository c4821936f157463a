import json
import os
import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.rules import CASES, planted, score, signals_of
from cmem.distil import wordlists
from cmem.distil.rules.evidence import Signal
from cmem.distil.rules.reading import signals
from cmem.distil.rules.suggesting import suggest
from cmem.model import Action, Rule, Turn
from tests.support import ROOT

SETS = {path.stem: yaml.safe_load(path.read_text("utf-8")) for path in sorted(CASES.glob("*.yaml"))}
PNPM = ["no, use pnpm here, not npm", "Please don't use npm, we only use pnpm", "always install with pnpm, never npm"]
MORE_PNPM = ["Stop running npm. Use pnpm.", "We use pnpm instead of npm", "use pnpm rather than npm for that"]
WEBHOOKS = [f"Add an idempotency key to the {name} webhook" for name in ("Stripe", "retry", "refund")]


def sessions(prompts, start=0, **fields):
    return [Turn(f"t{n}", f"s{n}", 1, float(n), prompt)._replace(**fields) for n, prompt in enumerate(prompts, start)]


def rules_for(turns, settled=()):
    return suggest(signals_of(turns), settled)


@pytest.mark.parametrize("name", SETS)
def test_most_planted_patterns_are_found_and_little_else(name):
    found, wrong = score(SETS[name])
    assert len(found) >= 0.7 * len(SETS[name]["patterns"])
    assert len(found) >= 0.9 * (len(found) + len(wrong))


@pytest.mark.parametrize("decoy", SETS["tuning"]["decoys"], ids=lambda decoy: decoy["name"])
def test_a_decoy_alone_suggests_nothing(decoy):
    assert rules_for(planted(decoy)) == []


@pytest.mark.parametrize(
    ("prompts", "text"),
    [(PNPM, "Always install with pnpm, never npm."), (WEBHOOKS, "Always use an idempotency key in webhooks.")],
)
def test_it_takes_three_sessions_of_a_person(prompts, text):
    [rule] = rules_for(sessions(prompts))
    assert (rule.text, rule.evidence) == (text, ("t0", "t1", "t2"))
    assert rules_for(sessions(prompts[:2])) == []
    assert rules_for(sessions(prompts, session="one")) == []
    assert rules_for(sessions(prompts, headless=True)) == []


def test_a_practice_may_show_only_in_the_files_changed():
    turns = sessions(["fix the duplicates"] * 3, reply="Added an idempotency key.")
    files = ("webhooks/stripe.py", "webhooks/retry.py", "webhooks/refund.py")
    turns = [turn._replace(actions=(Action("change", file),)) for turn, file in zip(turns, files, strict=True)]
    assert [rule.text for rule in rules_for(turns)] == ["Always use an idempotency key in webhooks."]


@pytest.mark.parametrize("prompts", [PNPM + MORE_PNPM, [*WEBHOOKS, "The payout webhook needs an idempotency key"]])
def test_the_id_lasts_as_evidence_grows(prompts):
    [first], [grown] = rules_for(sessions(prompts[:3])), rules_for(sessions(prompts))
    assert (grown.id, len(grown.evidence)) == (first.id, len(prompts))


def test_a_settled_rule_does_not_come_back():
    [rule] = rules_for(sessions(PNPM))
    assert rules_for(sessions(PNPM + MORE_PNPM), [rule._replace(text="Reworded past knowing")]) == []
    later = sessions(MORE_PNPM, start=10)  # the first evidence has been pruned
    assert len(rules_for(later)) == 1
    assert rules_for(later, [rule]) == []


def test_a_settled_rule_hides_no_other():
    assert (
        len(rules_for(sessions(PNPM), [Rule("r1", "Always use an idempotency key in webhooks.", ("t7", "t8", "t9"))]))
        == 1
    )


def test_a_practice_that_was_settled_is_not_suggested_in_other_words():
    [rule] = rules_for(sessions(WEBHOOKS))
    told = [
        "Webhooks must have an idempotency key",
        "never ship a webhook without an idempotency key",
        "Always add idempotency keys to webhooks",
    ]
    assert len(rules_for(sessions(told, start=10))) == 1
    assert rules_for(sessions(told, start=10), [rule]) == []


def test_only_what_follows_a_change_of_mind_counts():
    reversal = "From now on use npm, not pnpm"
    assert rules_for(sessions([*PNPM, reversal])) == []
    assert rules_for(sessions([*PNPM[:2], reversal, PNPM[2]])) == []
    assert [rule.evidence for rule in rules_for(sessions([reversal, *PNPM]))] == [("t1", "t2", "t3")]


def test_the_agents_own_words_pasted_back_are_no_instruction():
    sentence = "Never store session tokens in local storage."
    [turn] = sessions([sentence])
    assert [signal.text for signal in signals(turn, []) if signal.kind == "said"] == [sentence[:-1]]
    assert signals(turn, [turn._replace(reply=f"Two tips. {sentence}")]) == []


WORDS = [
    word.replace("_", " ")
    for table in (wordlists.ENGLISH, wordlists.PORTUGUESE, wordlists.CHINESE)
    for row in table.values()
    for word in row.split()[:3]
]
PROMPTS = st.lists(
    st.sampled_from([*WORDS, "pnpm", "timeout", "`a b`", "``", "|", ",", ",", ".", "?", "(", "\n", "\u0301", "分页"]),
    max_size=9,
).map(" ".join)


@given(st.lists(PROMPTS | st.text(), min_size=20, max_size=40))
def test_any_text_gives_signals_that_survive_json(prompts):
    found = signals_of(turn._replace(reply=turn.prompt) for turn in sessions(prompts))
    assert [Signal(*each) for each in json.loads(json.dumps(found))] == found
    assert suggest(found) == suggest(reversed(found))


@pytest.mark.parametrize(
    ("prompt", "wording"),
    [
        ("ugh, please never use SELECT *", "never use SELECT *"),
        ("Don't call unwrap(), except in tests", "Don't call unwrap(), except in tests"),
        ('Never write "this should never happen" in an assertion', ""),
    ],
)
def test_the_wording_says_no_more_than_the_user_did(prompt, wording):
    assert signals(sessions([prompt])[0], [])[0].text == wording


def test_every_run_suggests_the_same_rules():
    def shown(seed):
        command = [sys.executable, ROOT / "benchmarks/rules.py", "--show"]
        return subprocess.run(
            command, env={**os.environ, "PYTHONHASHSEED": seed}, capture_output=True, check=True
        ).stdout

    assert shown("1") == shown("2") == shown("3")
