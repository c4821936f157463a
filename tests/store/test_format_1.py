"""format1/ is a store as the first release wrote it, with its keys. Never regenerate it: every release must open it.

It has two keys, every kind of record, an edited note, merged projects, and a conflict copy that holds a forgotten turn.
records.jsonl is its plaintext.
"""

import json
from pathlib import Path

import pytest

from tests.claude_files import Conversation
from tests.proofs.opened import exported, holding, records
from tests.proofs.warm import Warm

FROZEN = Path(__file__).with_name("format1")
CENTS = "We decided to store prices as integer cents because floats round badly."


@pytest.fixture
def machine(machine):
    return Warm.holding(machine, FROZEN)


def test_every_line_opens_to_its_plaintext(machine):
    wanted = [json.loads(line) for line in (FROZEN / "records.jsonl").read_text().splitlines()]
    found = [{"kind": each.kind, "project": each.project, "body": each.body} for each in records(machine)]
    assert all(each in found for each in wanted) and all(each in wanted for each in found)
    kinds = {"turn", "compaction", "summary", "note", "use", "verdict", "project", "tombstone"}
    assert {each["kind"] for each in found} == kinds
    assert {each["body"]["reason"] for each in found if each["kind"] == "tombstone"} == {"forget", "private", "prune"}
    assert machine.json("doctor", "--deep")["problems"] == []


def test_it_means_what_it_meant(machine):
    assert [each["name"] for each in machine.json("projects")["projects"]] == ["blog", "shop"]
    assert machine.prompts("blog") == ["Draft the first post", "Add a feed"]
    status = machine.json("status", "-p", "blog", env={"CMEM_SUMMARY_PROVIDER": "claude"})
    assert status["summaries"]["provider"] == "local"
    webhooks = [(1, f"The {name} webhook fires twice") for name in ("refund", "retry", "Stripe")]
    assert exported(machine) == [(1, CENTS), (2, "Run the tests"), (3, "Fix the total"), *webhooks, (2, "Add a cart")]
    assert holding(machine, "zanzibar") == set()
    assert "Summary: prices are integer cents." in machine.run("export").stdout

    cents, tests = machine.json("show", "tfz4nqfd", "t4sx74g5")["memories"]
    assert (cents["title"], cents["uses"]) == ("Chose integer cents", 4)
    assert tests["reply"] == "One test fails: 修复 the total."
    assert "make test" in tests["text"] and "test_total failed" in tests["text"]

    facts = {each["text"]: each["status"] for each in machine.json("facts")["facts"]}
    assert facts["Prices are integer cents, as floats round badly."] == "pinned"
    assert [hit["kind"] for hit in machine.hits("Nomad")] == ["summary"]
    notes = [(each["body"], each["type"], each["pinned"], each["global"]) for each in machine.json("notes")["notes"]]
    assert sorted(notes) == [
        ("I prefer short answers", "user", False, True),
        ("We deploy on Tuesdays, never after four", "project", True, False),
    ]
    assert machine.json("rules")["pending"] == []


def test_ids_still_follow_from_origins(machine):
    """So a private session stays out, and a chat that it has adds nothing."""
    private = Conversation(machine, source="0a1b2c3d-0000-4000-8000-000000000002").turn("secret")
    assert machine.json("import", private.path)["withheld"] == 1
    machine.chat(
        ("The staging host is zanzibar", "Noted."), ("Add a cart", "Added."), ("Add tax", "OK."), session="cart"
    )
    assert exported(machine)[-2:] == [(2, "Add a cart"), (3, "Add tax")]
    assert len(machine.prompts()) == 8
