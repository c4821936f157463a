"""From three sessions to a line in CLAUDE.md, through the real command line."""

import pytest


@pytest.fixture
def rule(machine):
    for days_ago, name in enumerate(("refund", "retry", "Stripe"), 1):
        turn = (f"The {name} webhook fires twice", f"I added an idempotency key to the {name} webhook.")
        machine.chat(turn, ("run the tests", "They pass."), session=name, days_ago=days_ago)
    [rule] = machine.json("rules")["pending"]
    assert (rule["text"], len(rule["evidence"])) == ("Always use an idempotency key in webhooks.", 3)
    assert list(machine.folder.iterdir()) == []
    return rule


def test_an_approved_rule_is_written_through_a_symlink(machine, rule):
    (machine.folder / "AGENTS.md").write_bytes(b"# Shop\r\n")
    (machine.folder / "CLAUDE.md").symlink_to("AGENTS.md")
    machine.run("rules", "approve", rule["id"])
    content = (machine.folder / "AGENTS.md").read_bytes()
    assert content.startswith(b"# Shop\r\n\r\n")
    assert f"\r\n- {rule['text']}\r\n".encode() in content
    assert (machine.folder / "CLAUDE.md").is_symlink()
    assert machine.json("rules")["pending"] == []


def test_a_rejected_rule_stays_away_when_more_evidence_comes(machine, rule):
    machine.run("rules", "reject", rule["id"])
    machine.chat(("Add an idempotency key to the payout webhook", "Done."), session="payout")
    assert machine.json("rules")["pending"] == []
    assert list(machine.folder.iterdir()) == []
