"""`remember --replaces`, and what of the user's an agent cannot replace."""

import pytest

from tests.mcp.test_tools import talk

NEW = "Sessions live in Memcached now"


@pytest.fixture
def fact(machine):
    machine.chat(("We decided to use Redis for the session cache, because it is already deployed.", "OK."))
    (found,) = machine.json("facts")["facts"]
    return found["id"]


def bodies(machine):
    return [note["body"] for note in machine.json("notes")["notes"]]


def in_force(machine):
    return [fact["id"] for fact in machine.json("facts")["facts"] if fact["status"] in ("current", "pinned")]


def test_the_user_replaces_a_fact_even_a_pinned_one_and_can_bring_it_back(machine, fact):
    machine.run("pin", fact)
    assert machine.json("remember", NEW, "--replaces", fact)["retired"] == fact
    assert (bodies(machine), in_force(machine)) == ([NEW], [])
    machine.run("reinstate", fact)
    assert in_force(machine) == [fact]


def test_a_note_takes_the_place_of_a_note(machine):
    old = machine.json("remember", "Deploys are on Tuesdays", "--pin", "--type", "feedback")["id"]
    new = machine.json("remember", NEW, "--replaces", old)
    assert (new["pinned"], new["type"], bodies(machine)) == (True, "feedback", [NEW])
    machine.run("remember", "For all", "--global", "--replaces", old, code=2)


def test_a_wrong_id_keeps_nothing(machine, fact):
    session = machine.json("timeline")["entries"][0]["id"]
    for wrong, code in (("nzzzzzzz", 1), (fact.partition(".")[0] + ".zzzz", 1), (session, 2), ("?", 2)):
        machine.run("remember", NEW, "--replaces", wrong, code=code)
    assert (bodies(machine), in_force(machine)) == ([], [fact])


def test_a_turn_with_several_facts_loses_only_the_one_that_is_named(machine):
    said = "We decided to use Redis for the session cache, because it is already deployed."
    machine.chat((said, "It is in place.\n\nNext step: add the migration for refund_legs."))
    first, second = in_force(machine)
    told = machine.run("remember", NEW, "--replaces", first.partition(".")[0], code=2).stderr
    assert first in told and second in told and not bodies(machine)
    machine.run("remember", NEW, "--replaces", first)
    assert in_force(machine) == [second]


def test_an_agent_replaces_a_fact_by_its_turn_and_a_note_of_its_own(machine, fact):
    async def script(call, _):
        kept = await call("remember", text="In Valkey", replaces=fact.partition(".")[0], wait_for_previous=True)
        assert f"Retired {fact}" in kept
        await call("remember", text=NEW, replaces=kept.split()[1].rstrip("."))

    talk(machine, script)
    assert (bodies(machine), in_force(machine)) == ([NEW], [])


def test_an_agent_replaces_nothing_that_the_user_wrote_edited_pinned_or_reinstated(machine, fact):
    async def script(call, _):
        async def refused(identifier):
            assert "only the user" in await call("remember", fails=True, text=NEW, replaces=identifier)

        for verdict in ("pin", "reinstate"):
            machine.run(verdict, fact)
            await refused(fact)
            await refused(fact.partition(".")[0])
        await refused(machine.json("remember", "Deploys are on Tuesdays")["id"])
        pinned = (await call("remember", text="The linter is ruff", name="lint")).split()[1].rstrip(".")
        machine.run("pin", pinned)
        await refused(pinned)
        edited = (await call("remember", text="Staging is in Lisbon")).split()[1].rstrip(".")
        machine.run("edit", edited, env={"EDITOR": "sed -i.old s/Lisbon/Porto/"})
        await refused(edited)
        await call("remember", text="Use flake8", name="lint")

    talk(machine, script)
    assert bodies(machine) == ["Deploys are on Tuesdays", "The linter is ruff", "Staging is in Porto", "Use flake8"]
    assert in_force(machine) == [fact]
