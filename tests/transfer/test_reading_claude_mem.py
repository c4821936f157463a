import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cmem.errors import CmemError
from cmem.model import Action, Source
from cmem.transfer import formats
from cmem.transfer.formats import claude_mem
from tests.support import ROOT
from tests.transfer.databases import NEW, OLD, START, build

SAMPLE = ROOT.parent / "shared/transcripts/claude-mem/claude-mem-sample.db"


def read(path):
    assert formats.for_file(path, path.read_bytes()[:65536]) is claude_mem
    return list(claude_mem.read(path, pytest.fail))


def snapshot(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_prompt_and_what_followed_it_make_a_turn(tmp_path):
    build(tmp_path / "a.db", NEW).close()
    first, second, note = read(tmp_path / "a.db")
    assert first.source == Source("claude-mem", "abc", "/code/shop", START, "shop", "codex")
    assert (first.item.prompt, first.item.time) == ("Pick a queue", START + 1)
    assert (
        first.item.reply == "Decision: Use SQS\nIt is already paid for.\n- No ordering needed\n\nNext steps: Add a DLQ"
    )
    assert first.item.actions == (Action("command", "make"), Action("tool", "Edit"), Action("change", "queue.py"))
    assert (second.item.prompt, second.item.reply) == ("Thanks", "")
    assert (note.source.project, note.item.name, note.item.body) == ("shop", "Freeze", "No releases in December.")


def test_an_old_database_lacks_columns_and_tables(tmp_path):
    build(tmp_path / "a.db", OLD).close()
    [found] = read(tmp_path / "a.db")
    assert found.source == Source("claude-mem", "old", "", START, "blog", "claude")
    assert (found.item.prompt, found.item.reply) == ("Fix the feed", "The feed had no dates.")


def test_rows_that_are_only_in_the_write_ahead_log_are_read(tmp_path):
    with closing(build(tmp_path / "a ?#.db", NEW)):
        assert b"Pick a queue" not in (tmp_path / "a ?#.db").read_bytes()
        assert len(read(tmp_path / "a ?#.db")) == 3


def test_nothing_is_written_beside_the_database(tmp_path):
    (tmp_path / "data").mkdir()
    build(tmp_path / "data/a.db", NEW).close()
    before = snapshot(tmp_path / "data")
    read(tmp_path / "data/a.db")
    assert snapshot(tmp_path / "data") == before


def test_rows_outlive_their_session(tmp_path):
    build(tmp_path / "a.db", OLD + "DELETE FROM sdk_sessions;").close()
    assert [(each.source.project, each.item.reply) for each in read(tmp_path / "a.db")] == [
        ("blog", "The feed had no dates.")
    ]


def test_a_truncated_database_is_named(tmp_path):
    build(tmp_path / "a.db", NEW).close()
    (tmp_path / "a.db").write_bytes((tmp_path / "a.db").read_bytes()[:5000])
    with pytest.raises(CmemError, match="locked or damaged"):
        read(tmp_path / "a.db")


def test_another_database_is_not_claude_mems(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.execute("CREATE TABLE orders (id)")
    assert formats.for_file(tmp_path / "a.db", (tmp_path / "a.db").read_bytes()) is None


def test_the_default_path_follows_its_variable():
    assert claude_mem.default_path({"HOME": "/h"}) == Path("/h/.claude-mem/claude-mem.db")
    assert claude_mem.default_path({"HOME": "/h", "CLAUDE_MEM_DATA_DIR": "/d"}) == Path("/d/claude-mem.db")


@pytest.mark.skipif(not SAMPLE.exists(), reason="needs the database that claude-mem wrote")
def test_a_real_database_gives_every_prompt_and_note():
    found = read(SAMPLE)
    assert [type(each.item).__name__ for each in found] == ["Draft"] * 6 + ["Note"]
    assert len({each.source.project for each in found}) == 2
