"""Each change is made with keys, and checked with the command line."""

import sys
import threading

import pytest

from cmem.browse import actions
from tests.browse.driving import CENTS, QUEUE, browsing, piloted


@piloted
async def test_the_brief_is_the_real_one_and_a_fact_is_retired_there(machine):
    machine.chat(CENTS, QUEUE)
    machine.run("remember", "--type", "user", "I write Go")
    brief = machine.json("context")
    async with browsing(machine) as ui:
        await ui.press("3")
        assert ui.view.rows.row.text == brief["text"] and f"{brief['tokens']} of 2,000 tokens" in ui.text
        for layer in ("identity", "critical"):
            assert f"{layer} {sum(line['tokens'] for line in brief['lines'] if line['layer'] == layer)}/" in ui.text
        await ui.choose("Postgres", "fact")
        assert "Layer rest" in ui.page and "Choose a job queue" in ui.page
        await ui.press("x")
        text = machine.run("context").stdout
        assert "Postgres" not in text and "cents" in text and "retired" in ui.listed
        await ui.press("x")
        assert "Postgres" in machine.run("context").stdout and "retired" not in ui.listed


@piloted
async def test_pinning_and_unpinning(machine):
    machine.chat(CENTS, ("Hello", "Hi."))
    machine.run("remember", "We deploy on Tuesdays")
    async with browsing(machine) as ui:
        await ui.choose("Hello", "turn")
        await ui.press("p")
        assert "no fact to pin" in ui.text
        await ui.press("down")
        for status in ("pinned", "current"):
            await ui.press("p")
            assert [fact["status"] for fact in machine.json("facts")["facts"]] == [status]
        await ui.press("4")
        for pinned in (True, False):
            await ui.press("p")
            assert machine.json("notes")["notes"][0]["pinned"] is pinned is ("pinned" in ui.listed)
        await ui.press("3")
        await ui.choose("Tuesdays", "note")
        for pinned in (True, False):
            await ui.press("p")
            assert ("pinned" in ui.listed) is pinned


@piloted
async def test_a_pinned_fact_that_outlived_its_turn_can_be_unpinned(machine):
    machine.chat(CENTS, days_ago=90)
    machine.run("pin", machine.json("facts")["facts"][0]["id"])
    machine.run("prune", "--older-than", "30d")
    async with browsing(machine) as ui:
        await ui.press("3", "down")
        assert "pruned" in ui.page
        await ui.press("p")
    assert machine.json("facts")["facts"] == []


@piloted
async def test_forgetting_needs_a_yes(machine):
    machine.chat(CENTS, QUEUE, ("Hello", "Hi."))
    async with browsing(machine) as ui:
        await ui.choose("Postgres", "turn")
        for refusal in ("enter", "escape", "n"):
            await ui.press("d")
            assert "Forget turn" in ui.text
            await ui.press("d", "x", refusal)
        assert len(machine.prompts()) == 3
        await ui.press("enter", "d", "y")
        assert machine.prompts() == [CENTS[0], "Hello"]
        assert "Postgres" not in ui.text and "1 session, 2 turns" in ui.text
        await ui.press("home", "down", "d")
        assert "and its 2 turns?" in ui.text
        await ui.press("y")
        assert machine.prompts() == [] and "No sessions" in ui.text
    assert machine.files_holding("Postgres") == []


@piloted
async def test_a_question_that_comes_late_is_not_asked_of_someone_who_has_moved_on(machine, monkeypatch):
    began, release, real = threading.Event(), threading.Event(), actions.forget_question

    def slow(*args):
        began.set()
        assert release.wait(90)
        return real(*args)

    monkeypatch.setattr(actions, "forget_question", slow)
    machine.chat(CENTS)
    async with browsing(machine) as ui:
        await ui.choose("cents", "turn")
        await ui.pilot.press("d")
        await ui.until(began.is_set)
        await ui.pilot.press("slash", *"mone")
        release.set()
        await ui.settle()
        await ui.press("y")
        assert ui.view.box.value == "money"
    assert machine.prompts() == [CENTS[0]]


@pytest.fixture
def rule(machine):
    for days_ago, name in enumerate(("refund", "retry", "payout"), 1):
        turn = (f"The {name} webhook fires twice", f"I added an idempotency key to the {name} webhook.")
        machine.chat(turn, session=name, days_ago=days_ago)


@piloted
async def test_a_rule_is_approved_in_the_users_words(machine, rule):
    async with browsing(machine) as ui:
        await ui.press("5", "down")
        assert "I added an idempotency key" in ui.page
        await ui.press("up", "a")
        assert "CLAUDE.md" in ui.text
        await ui.press("escape")
        assert list(machine.folder.iterdir()) == []
        await ui.press("a", "backspace", *" (q1)", "enter")
        assert "No rules are pending" in ui.text
    assert "- Always use an idempotency key in webhooks (q1)\n" in (machine.folder / "CLAUDE.md").read_text()


@piloted
async def test_a_rule_is_rejected(machine, rule):
    async with browsing(machine) as ui:
        await ui.press("5", "r", "y")
    assert machine.json("rules")["pending"] == [] and list(machine.folder.iterdir()) == []


@piloted
async def test_an_id_is_copied_both_ways(machine, monkeypatch):
    note = machine.json("remember", "We deploy on Tuesdays")["id"]
    program = machine.tmp / "pbcopy"
    program.write_text(f"#!{sys.executable}\nopen(__file__ + '.got', 'w').write(input())")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", str(machine.tmp))
    async with browsing(machine) as ui:
        await ui.press("4", "c")
        assert ui.app.clipboard == (machine.tmp / "pbcopy.got").read_text() == note
