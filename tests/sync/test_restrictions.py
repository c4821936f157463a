"""What one machine forbids for a project holds on the others."""

import json

import pytest

from cmem.store import restrictions
from tests.claude_files import Conversation
from tests.sync.machines import committed, give_keys, on, opened, record, stored, sync, turns


@pytest.fixture
def both(machine, other, remote):
    """Syncs the two machines, which share a key."""
    give_keys(machine, other)
    return lambda: [sync(each, remote) for each in (machine, other, machine)]


def configure(machine, values):
    machine.cmem_home.mkdir(exist_ok=True)
    (machine.cmem_home / "config.json").write_text(json.dumps(values))


def in_force(machine, name="shop"):
    return restrictions.in_force(on(machine).project(name).identity)


@pytest.mark.parametrize(("key", "told"), [("exclude", "is excluded"), ("store", "needs a store of its own")])
def test_nothing_is_recorded_by_any_door_and_each_says_why(machine, other, both, key, told):
    machine.run("config", "set", key, "true" if key == "exclude" else machine.root / "vault", "-p", "shop")
    record(machine, "s", "first", project="unrelated")  # there was neither a project nor a store until now
    both()
    talk = Conversation(other)
    assert told in talk.hook("SessionStart", source="startup")["systemMessage"]
    talk.hooked_turn("hooked")
    assert told in other.run("start", "--", "true").stderr
    assert told in other.run("import", Conversation(other).turn("imported").path, code=None).stderr
    status = other.json("status")
    assert not status["recording"] and told in status["problems"][0]
    assert set(turns(other)) == {"first"}
    assert [project["name"] for project in other.json("projects")["projects"]] == ["unrelated"]
    machine.run("config", "unset", key, "-p", "shop")
    both()
    Conversation(other).hooked_turn("allowed again")
    assert set(turns(other)) == {"first", "allowed again"}


def test_a_store_of_its_own_is_left_out_and_can_be_honoured(machine, other, remote, both):
    record(machine, "s", "salaries")
    both()
    record(other, "t", "before it heard")
    machine.run("config", "set", "store", machine.root / "vault", "-p", "shop")
    both()
    assert "salaries" not in stored(machine) and set(turns(machine)) == {"salaries"}
    assert "store of its own" in other.run("remember", "bonuses", code=1).stderr
    other.run("config", "set", "store", other.root / "safe", "-p", "shop")
    Conversation(other).hooked_turn("pensions")
    both()
    assert set(turns(other)) == {"salaries", "before it heard", "pensions"}
    assert not [path for path in committed(remote) if "/sessions/" in path]
    assert "heard" not in opened(on(other).keys, committed(remote, "main~1").values())


def test_local_summaries_outrank_another_machines_provider(machine, other, both):
    record(machine, "s", "first")
    configure(machine, {"projects": {"Shop": {"summary": {"provider": "local"}}}})
    configure(other, {"summary.provider": "openai"})
    both()
    assert on(other).project("shop").settings["summary.provider"] == "local"
    configure(machine, {})
    both()
    assert on(other).project("shop").settings["summary.provider"] == "openai"


def test_changes_made_unaware_of_a_restriction_do_not_lift_it(machine, other, both):
    record(machine, "s", "first")
    both()
    configure(machine, {"projects": {"shop": {"exclude": True}}})
    restrictions.publish(on(machine))
    for old, new in (("shop", "store"), ("store", "market")):
        on(other).rename(on(other).project(old), new)
    both()
    assert in_force(other, "market") == in_force(machine, "market") == {"excluded"}
    assert list(on(machine).config.projects) == ["market"]
    (machine.cmem_home / "config.json").unlink()
    both()
    assert in_force(other, "market") == {"excluded"}


def test_any_machine_can_lift_one_until_the_first_is_heard_from(machine, other, remote, both):
    record(machine, "s", "first")
    configure(machine, {"projects": {"shop": {"exclude": True}}})
    both()
    other.run("config", "add", "exclude", "~/drafts", "-p", "shop")
    assert in_force(other) == {"excluded"}
    assert "lifts a restriction" in other.run("config", "unset", "exclude", "-p", "shop").stderr
    assert in_force(other) == set()
    both()
    sync(other, remote)
    assert in_force(other) == {"excluded"}


@pytest.mark.parametrize(("globs", "travels"), [(["sh*"], True), (True, False), (["~/shop"], False)])
def test_an_exclusion_by_name_travels_but_one_of_a_folder_or_a_whole_machine_does_not(machine, globs, travels):
    record(machine, "s", "first")
    configure(machine, {"exclude": globs})
    Conversation(machine).hook("SessionStart", source="startup")
    assert in_force(machine) == ({"excluded"} if travels else set())
