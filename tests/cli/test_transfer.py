"""Importing folders, and the Markdown export."""

import json

from benchmarks import history
from tests.claude_files import Conversation


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value) + "\n")


def test_only_a_file_that_should_have_given_turns_is_a_problem(machine):
    talk = Conversation(machine).turn("Why integer cents?")
    top = talk.path.parent
    parts = {
        "s/subagents/agent-1.jsonl": talk.lines[0] | {"isSidechain": True},
        "s/subagents/agent-1.meta.json": {"agentType": "general-purpose"},
        "rollout-1.jsonl": {"type": "session_meta", "payload": {"id": "1", "source": {"subagent": "review"}}},
        "gemini.jsonl": {"sessionId": "1", "projectHash": "0", "kind": "subagent"},
        "storage/session/p/child.json": {"id": "child", "projectID": "p", "directory": "/", "parentID": "s"},
        "storage/message/s/m.json": {"id": "m", "role": "user"},
        "storage/part/m/1.json": {"type": "text", "text": "hello"},
        "LICENSE": "MIT",
    }
    for name, value in parts.items():
        write(top / name, value)
    write(top / "hollow.jsonl", {"type": "file-history-snapshot"})
    write(top / "strange.json", {"what": "ever"})
    report = machine.json("import", top)
    assert report["turns"] == 1
    assert report["problems"] == [
        f"{top}/hollow.jsonl gave no turns",
        f"{top}/strange.json is in no format that cmem reads",
    ]
    assert sorted(report["passed_over"]) == sorted(str(top / name) for name in parts)
    assert "gave no turns" in machine.run("import", top / "gemini.jsonl", code=1).stderr


def test_notes_copied_through_markdown_are_copies(machine):
    machine.run("remember", "--pin", "--type", "feedback", "Nunca rodar migrações às sextas")
    folder = machine.root / "out"
    machine.run("export", "--format", "markdown", "--output", folder)
    counts = [machine.json("import", folder, "-p", name)["notes"] for name in ("shop", "copy", "copy")]
    assert counts == [0, 1, 0]
    (copy,) = machine.json("notes", "-p", "copy")["notes"]
    machine.run("forget", "-p", "copy", "--everything")
    (original,) = machine.json("notes")["notes"]
    assert all(copy[name] == original[name] for name in ("name", "body", "type", "pinned"))


def test_a_second_export_names_the_files_that_it_left(machine):
    name = machine.json("remember", "The walrus")["id"]
    export = ("export", "--format", "markdown", "--output", machine.root / "out")
    assert machine.json(*export)["left"] == []
    machine.run("forget", name)
    assert machine.json(*export)["left"] == ["the-walrus.md"]


def test_keeping_only_summaries_frees_three_quarters(machine):
    def size():
        files = (path for top in ("store", "cache") for path in (machine.cmem_home / top).rglob("*"))
        return sum(path.stat().st_size for path in files if path.is_file())

    history.write(machine.root / "year.jsonl", 1000)
    machine.run("import", machine.root / "year.jsonl")
    machine.run("prune")
    before = size()
    machine.run("prune", "--older-than", "1h", "--keep-summaries")
    assert machine.json("facts")["facts"] and size() <= before / 4
