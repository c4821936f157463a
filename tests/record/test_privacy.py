import pytest

from tests.claude_files import Conversation

OFF = {"CMEM_OFF": "1"}


def test_a_session_under_cmem_off_stays_out_through_import_and_fork(machine):
    machine.chat(("We decided to use Redis for the queue", "Agreed."))
    talk = Conversation(machine)
    assert talk.injected(env=OFF) == ""
    talk.hooked_turn("secret plan", env=OFF)
    talk.hook("SessionEnd", OFF)
    talk.turn("resumed later, secretly")
    talk.fork().turn("public follow-up")
    machine.run("import")
    assert "secret plan" not in machine.prompts()
    assert "public follow-up" in machine.prompts()


def test_of_a_recorded_session_resumed_privately_only_the_new_turns_stay_out(machine):
    talk = Conversation(machine)
    talk.hooked_turn("public")
    talk.hook("SessionEnd")
    talk.hook("SessionStart", OFF, source="resume")
    talk.hooked_turn("secret", env=OFF)
    talk.hook("SessionEnd", OFF)
    talk.hook("SessionStart", source="resume")
    talk.hooked_turn("public again")
    machine.run("import")
    assert machine.prompts() == ["public", "public again"]


def test_a_private_session_is_withheld_even_without_the_key(machine):
    machine.chat(("hello", "hi"))
    key = machine.cmem_home / "state/keys.json"
    key.rename(key.with_suffix(".away"))
    talk = Conversation(machine)
    talk.hook("SessionStart", OFF, source="startup")
    talk.hooked_turn("secret", env=OFF)
    talk.hook("SessionEnd", OFF)
    key.with_suffix(".away").rename(key)
    assert machine.json("import")["withheld"] == 1
    assert machine.prompts() == ["hello"]


@pytest.mark.parametrize("setting", [("~/shop",), ("SHOP",), ("~/shop/*",), ("*/sh?p/",), ("true", "-p", "shop")])
def test_an_excluded_folder_is_not_recorded_or_imported_later(machine, setting):
    machine.run("config", "set", "exclude", *setting)
    talk = Conversation(machine)
    talk.hook("SessionStart", source="startup")
    talk.hooked_turn("secret")
    talk.hook("SessionEnd")
    unhooked = Conversation(machine).turn("also secret")
    assert machine.json("import")["turns"] == 0
    unhooked.path.unlink()
    (machine.cmem_home / "config.json").unlink()
    assert machine.json("import")["turns"] == 0


def test_stop_ends_the_recording_and_discard_forgets_it(machine):
    talk = Conversation(machine)
    talk.hooked_turn("We decided to use Redis for the queue")
    assert "Redis" in machine.run("stop").stdout
    talk.hooked_turn("after the stop")
    machine.run("import")
    assert machine.prompts() == ["We decided to use Redis for the queue"]
    machine.run("stop", "--discard")
    machine.run("import")
    assert machine.prompts() == []


def test_stop_needs_an_id_when_several_are_open(machine):
    first, second = Conversation(machine), Conversation(machine)
    first.hooked_turn("one")
    second.hooked_turn("two")
    assert "several recordings" in machine.run("stop", "--discard", code=2).stderr
    machine.run("stop", machine.json("status")["running"][0]["id"], "--discard")
    assert machine.prompts() == ["two"]


def test_detach_records_this_folder_from_now_until_stop(machine):
    Conversation(machine).turn("long before", at=1_700_000_000)
    assert "cmem install" in machine.run("start", "--detach", "-p", "store").stderr
    talk = Conversation(machine).turn("inside")
    Conversation(machine, machine.home / "elsewhere").turn("outside")
    assert machine.prompts("store") == ["inside"]
    talk.turn("inside again")
    assert "2 turns in store" in machine.run("stop").stdout
    talk.turn("too late")
    assert machine.prompts("store") == ["inside", "inside again"]


def test_a_private_detach_withholds_this_folder_only(machine):
    Conversation(machine).turn("long before", at=1_700_000_000)
    machine.run("start", "--detach", "--no-record")
    Conversation(machine).turn("secret")
    Conversation(machine).hooked_turn("hooked secret")
    Conversation(machine, machine.home / "elsewhere").turn("outside")
    machine.run("stop")
    machine.run("import")
    assert (machine.prompts(), machine.prompts("elsewhere")) == (["long before"], ["outside"])


def test_text_is_redacted_before_it_is_stored(machine):
    machine.run("config", "add", "redact", "ACME-[0-9]+")
    token = "ghp_" + "aB3dE5" * 6
    machine.chat(
        (f"use {token} for ACME-991 <PRIVATE>my salary", "ok"),
        ("<private>all of it</private>", "you said: all of it"),
        ("caf\udcb2 \x1b[31mred", "ok"),
    )
    exported = machine.run("export").stdout
    assert not [word for word in (token, "ACME-991", "salary", "all of it", "\\u001b") if word in exported]
    assert machine.prompts()[1] == "caf\ufffd red"


def test_a_huge_message_keeps_its_head_and_tail(machine):
    machine.chat(("head " + "filler " * 200_000 + "tail", "ok"))
    (prompt,) = machine.prompts()
    assert len(prompt.encode()) <= 1_000_000
    assert prompt.startswith("head") and prompt.endswith("tail") and "bytes left out" in prompt


@pytest.mark.parametrize(("prompt", "kept"), [("pay <private>900 a week</private>", False), ("pay them", True)])
def test_the_agents_summary_is_dropped_after_a_private_span(machine, prompt, kept):
    talk = Conversation(machine)
    talk.hooked_turn(prompt)
    talk.hooked_turn("go on")
    talk.line("user", {"role": "user", "content": "Summary: the pay is 900 a week."}, isCompactSummary=True)
    talk.hooked_turn("and on")
    assert ("900 a week" in machine.run("export").stdout) == kept
