"""Each limit holds under a cap on memory."""

import json
import os
import resource
import sys
from pathlib import Path

import pytest

from tests.claude_files import Conversation

ROOM = 400 << 20  # more than the process has as it starts


def capped():
    if sys.platform == "linux":
        with open("/proc/self/statm") as sizes:
            most = int(sizes.read().split()[0]) * os.sysconf("SC_PAGE_SIZE") + ROOM
        resource.setrlimit(resource.RLIMIT_AS, (most, most))


@pytest.mark.parametrize("fault", ["is over 64 MB", "is nested too deeply"])
def test_a_line_past_a_limit_is_skipped_and_reported(machine, fault):
    talk = Conversation(machine).turn("before")
    with talk.path.open("ab") as file:
        if "deeply" in fault:
            file.write(b"[" * 1_000_000)
        else:  # sparse, and larger than the cap
            file.write(b'{"text": "')
            file.truncate(ROOM + (100 << 20))
        file.write(b"\n")
    talk.turn("after")
    assert fault in machine.run("import", talk.path, prepare=capped).stderr
    assert machine.prompts() == ["before", "after"]


@pytest.mark.parametrize("number", [-1, 2**33])
def test_a_turn_number_that_the_index_cannot_hold_stays_out_of_the_store(machine, number):
    machine.chat(("about okapis", "ok"), ("about zebras", "ok"))
    (file := machine.root / "edited.jsonl").write_text(
        machine.run("export").stdout.replace('"number": 1', f'"number": {number}')
    )
    assert "warning" in machine.run("import", file, "-p", "other").stderr
    assert machine.hits("zebras", "-p", "other")


def test_an_imported_fact_with_an_empty_key_is_harmless(machine):
    export = Path(__file__).with_name("export.jsonl").read_text()
    summary = export.splitlines()[-1].replace('["redis"]', '[""]')
    later = summary.replace("abc", "def").replace("Use Redis.", "Use SQS instead of Redis.")
    (file := machine.root / "edited.jsonl").write_text(f"{summary}\n{later}\n")
    machine.run("import", file)
    assert "SQS" in machine.run("context").stdout


def test_a_long_query_or_note_is_refused_and_a_hook_shortens(machine):
    machine.chat(("We decided to store prices as integer cents", "Agreed."), ("Rename the footer", "Renamed."))
    assert "10,000" in machine.run("search", "word " * 2001, code=None, prepare=capped).stderr
    assert "64 kB" in machine.run("remember", "word " * 4_000_000, code=1, prepare=capped).stderr
    event = Conversation(machine).event("UserPromptSubmit", prompt="Why store prices as integer cents? " * 500_000)
    answer = json.loads(machine.run("hook", "claude", stdin=event, prepare=capped).stdout)
    assert "integer cents" in answer["hookSpecificOutput"]["additionalContext"]
