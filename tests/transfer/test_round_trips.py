"""Import and export through the real command line."""

import json

from tests.support import Machine
from tests.transfer.databases import NEW, build


def exported(machine, project="shop"):
    return machine.run("export", "-p", project).stdout


def counts(machine, project="shop"):
    status = machine.json("status", "-p", project)
    return status["sessions"], status["turns"], status["notes"]


def notes(machine):
    shown = machine.json("show", *(note["id"] for note in machine.json("notes")["notes"]))["memories"]
    return sorted((note["id"], note["type"], note["title"], note["text"]) for note in shown)


def filled(machine):
    machine.chat(("Pick a cache", "We chose Redis.\u2028Done."), ("go on", "部署好了"), ("go on", ""))
    build(machine.root / "claude-mem.db", NEW).close()
    machine.run("import", machine.root / "claude-mem.db")
    machine.run("remember", "Prices are in cents", "--pin")
    assert counts(machine) == (2, 5, 2)


def test_an_export_imports_whole_elsewhere_and_doubles_nothing_here(machine, tmp_path):
    filled(machine)
    file = tmp_path / "shop.jsonl"
    file.write_text(exported(machine))
    other = Machine(tmp_path / "two")
    for each in (machine, other, other):
        each.run("import", file)
        assert counts(each) == (2, 5, 2)
    assert sorted(exported(other).split("\n")) == sorted(file.read_text().split("\n"))


def test_an_export_is_plain_chat_to_a_reader_that_knows_no_more(machine, tmp_path):
    filled(machine)
    lines = [json.loads(line) for line in exported(machine).split("\n") if line]
    plain = [{key: line.get(key) for key in ("role", "content", "session", "timestamp")} for line in lines]
    (tmp_path / "plain.json").write_text(json.dumps(plain))
    machine.run("import", tmp_path / "plain.json", "-p", "copy")
    assert counts(machine, "copy") == (2, 5, 0)


def test_a_kept_summary_survives_an_export(machine, tmp_path):
    machine.chat(("Let's use Redis for the cache", "We decided on Redis for the cache."), days_ago=50)
    machine.run("prune", "--older-than", "30d", "--keep-summaries", "--yes")
    (tmp_path / "shop.jsonl").write_text(exported(machine))
    other = Machine(tmp_path / "two")
    other.run("import", tmp_path / "shop.jsonl")
    assert "Redis" in other.run("context").stdout


def test_a_markdown_export_gives_back_its_notes_and_nothing_else(machine, tmp_path):
    filled(machine)
    machine.run("export", "--format", "markdown", "--output", tmp_path / "out")
    assert any("部署好了" in day.read_text() for day in (tmp_path / "out/sessions").iterdir())
    other = Machine(tmp_path / "two")
    assert machine.run("import", tmp_path / "out").stderr == other.run("import", tmp_path / "out").stderr == ""
    assert (counts(machine), counts(other)) == ((2, 5, 2), (0, 0, 2))
    assert notes(other) == notes(machine)


def test_a_file_saved_again_and_grown_adds_only_its_new_turn(machine, tmp_path):
    messages = [{"role": "Human", "content": "hi"}, {"role": "AI", "content": "Hello"}]
    (tmp_path / "a.json").write_text(json.dumps(messages))
    grown = [*messages, {"role": "user", "content": "more"}]
    (tmp_path / "b.txt").write_text("\r\n".join(map(json.dumps, grown)), "utf-16")
    for name in ("a.json", "b.txt"):
        machine.run("import", tmp_path / name)
    assert counts(machine) == (1, 2, 0)


def test_an_ambiguous_date_imports_nothing_and_says_why(machine, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"role": "user", "content": "hi", "timestamp": "01/02/2026"}')
    assert "line 1: the date 01/02/2026" in machine.run("import", tmp_path / "a.jsonl", code=1).stderr
    assert machine.json("projects")["projects"] == []


def test_claude_mems_rows_are_redacted(machine, tmp_path):
    build(tmp_path / "a.db", NEW.replace("Pick a queue", "Pick a queue <private>for Zed</private>")).close()
    machine.run("import", tmp_path / "a.db")
    assert "Pick a queue" in exported(machine)
    assert "Zed" not in exported(machine)
