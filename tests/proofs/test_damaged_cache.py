"""The cache is derived, so no damage to it reaches the user: each command answers as if there were none."""

import pytest

from cmem.project import Cmem
from tests.claude_files import Conversation

FOUND_LATE = ("catalog", "digests", "recent", "replaced")  # a refresh does not look inside these
COMMANDS = [
    "status",
    "projects",
    "context",
    "search Redis",
    "timeline",
    "timeline {turn}",
    "show {turn} {session}",
    "facts --retired",
    "retire {turn}",
    "rules",
    "rules approve {rule}",
    "rules reject {rule}",
    "export",
    "export --format markdown --output {out}",
    "import {chat} -p shop",
    "stop",
    "stop {session} --discard",
    "forget {turn}",
    "forget {session}",
    "forget -p shop --everything --yes",
    "prune",
    "prune --older-than 2d --keep-summaries --yes",
    "reindex",
]


@pytest.fixture
def names(machine):
    """Fills every part of the cache, and gives what the commands name."""
    for days_ago, name in enumerate(("refund", "retry", "Stripe"), 1):
        turn = (f"The {name} webhook fires twice", f"I added an idempotency key to the {name} webhook.")
        machine.chat(turn, session=name, days_ago=days_ago + 0.5)
    chat = machine.chat(("We decided to use Redis for the queue.", "Agreed."), ("Rename the footer", "Renamed."))
    [rule], [hit] = machine.json("rules")["pending"], machine.hits("Redis", "--type", "turn")
    return {"turn": hit["id"], "session": hit["session"], "rule": rule["id"], "chat": chat, "out": machine.root / "out"}


def damaged_homes(machine, only=None):
    """The home as it was, and then once for each kind of cache file, with all the files of that kind cut short."""
    restore, kinds = machine.snapshot(), {}
    for path in filter(lambda path: path.is_file(), (machine.cmem_home / "cache").rglob("*")):
        kinds.setdefault(path.parent.name if path.parent.name in ("digests", "signals") else path.name, []).append(path)
    assert kinds.keys() >= {"catalog", "digests", "signals", "overview", "recent", "replaced", "ledger"}
    for kind in ("nothing", *(only or kinds)):
        restore()
        machine.run("projects")  # the copied store has new file times, which would bring a rebuild by themselves
        for path in filter(lambda path: path.exists(), kinds.get(kind, ())):
            path.write_bytes(path.read_bytes()[:-3])
        yield kind


def assert_alike(answers):
    assert {kind: answer for kind, answer in answers.items() if answer != answers["nothing"]} == {}


@pytest.mark.parametrize("only", [FOUND_LATE, pytest.param(None, marks=pytest.mark.soak)], ids=["catalog", "all"])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_answers_as_if_nothing_were_damaged(machine, names, command, only):
    def answer():
        (machine.folder / "CLAUDE.md").unlink(missing_ok=True)
        done = machine.run(*(word.format(**names) for word in command.split()))
        return done.stdout, done.stderr

    assert_alike({kind: answer() for kind in damaged_homes(machine, only)})


def test_a_session_is_briefed_as_if_nothing_were_damaged(machine, names):
    answers = {kind: Conversation(machine).injected() for kind in damaged_homes(machine, FOUND_LATE)}
    assert "Redis" in answers["nothing"]
    assert_alike(answers)


def test_the_browsers_unrefreshed_project_mends_itself(machine, names):
    def answer():
        project = Cmem(current=False).project("shop")
        opened = project.open(names["turn"], names["session"])
        return opened.text, project.facts(), project.size(), project.judge(opened.facts[0].fact.id, "retired")

    assert_alike({kind: answer() for kind in damaged_homes(machine, FOUND_LATE)})
