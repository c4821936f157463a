"""The store's rules, seen through the CLI."""

import json
import re
import shutil
import stat
import subprocess
import sys

import pytest

from cmem.store.home import Home
from cmem.store.seal import Record, seal
from tests.claude_files import Conversation
from tests.support import ROOT

TURNS = [("Store prices as integer cents, zanzibar", "Done."), ("Add a cart", "Added."), ("Add a tax", "Added.")]
PROMPTS = [prompt for prompt, _ in TURNS]


def test_nothing_readable_is_written_and_all_is_private(machine):
    machine.chat(*TURNS, project="okapi")
    machine.run("remember", "zanzibar is the staging host", "-p", "okapi")
    assert machine.hits("zanzibar", "-p", "okapi")
    assert "zanzibar" in machine.run("context", "-p", "okapi").stdout
    assert machine.files_holding("zanzibar") == machine.files_holding("okapi") == []
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in machine.cmem_home.rglob("*")}
    assert modes == {(True, 0o700), (False, 0o600)}
    assert (machine.cmem_home / "cache" / "CACHEDIR.TAG").read_text().startswith("Signature: 8a477f59")


def test_the_documented_program_decrypts_a_file(machine):
    machine.chat(*TURNS)
    program = re.search(r"```python\n(.*?)```", (ROOT / "docs/format.md").read_text(), re.S)[1]
    command = [sys.executable, "-c", program, machine.cmem_home / "state/keys.json", machine.session_files()[0]]
    records = map(json.loads, subprocess.check_output(command).splitlines())
    assert [(record["number"], record["prompt"]) for record in records] == list(enumerate(PROMPTS, 1))


def test_repeats_and_conflict_copies_add_nothing(machine):
    chat = machine.chat(*TURNS)
    (file,) = machine.session_files()
    before = file.read_bytes()
    assert machine.json("import", chat, "-p", "shop")["turns"] == 0
    assert file.read_bytes() == before
    shutil.copy(file, file.with_name("x.sync-conflict-20260101.jsonl"))
    assert machine.prompts() == PROMPTS


@pytest.mark.parametrize("damage", ["delete", "garbage", "one digest"])
def test_the_cache_is_rebuilt_to_the_same_hits(machine, damage):
    machine.chat(*TURNS)
    machine.chat(("Why cents?", "Floats round badly."), session="s2")
    before = machine.hits("cents")
    cache = machine.cmem_home / "cache"
    if damage == "delete":
        shutil.rmtree(cache)
    for path in cache.rglob("*") if damage == "garbage" else list(cache.glob("*/digests/*"))[:1]:
        if path.is_file():
            path.write_bytes(b"garbage" * 9)
    assert machine.hits("cents") == before
    assert len(machine.prompts()) == 4


def test_a_damaged_line_costs_that_line_until_it_is_imported_again(machine):
    chat = machine.chat(*TURNS)
    (file,) = machine.session_files()
    lines = file.read_bytes().splitlines(keepends=True)
    file.write_bytes(lines[0] + lines[1][:-20] + b"\n" + lines[2])
    assert machine.prompts() == [PROMPTS[0], PROMPTS[2]]
    assert "1 store line is torn or damaged" in machine.json("status")["problems"][0]
    machine.run("import", chat, "-p", "shop")
    assert sorted(machine.prompts()) == sorted(PROMPTS)
    machine.run("forget", "--damaged")
    assert machine.json("status")["problems"] == []
    assert len(machine.prompts()) == 3


def test_an_append_mends_a_torn_end(machine):
    talk = Conversation(machine)
    talk.hooked_turn("first")
    (file,) = machine.session_files()
    file.write_bytes(file.read_bytes() + b'{"v":1,"key":"ab')
    talk.hooked_turn("second")
    assert machine.session_files() == [file]
    assert machine.prompts() == ["first", "second"]


def test_a_restored_store_gets_the_lost_turns_in_another_file(machine):
    talk = Conversation(machine)
    talk.hooked_turn("first")
    (file,) = machine.session_files()
    backup = file.read_bytes()
    talk.hooked_turn("second")
    talk.hooked_turn("third")
    file.write_bytes(backup)
    talk.hooked_turn("fourth")
    assert file.read_bytes() == backup
    assert machine.prompts() == ["first", "second", "third", "fourth"]


def test_a_line_moved_to_another_project_shows_in_neither_until_reindex(machine):
    machine.chat(*TURNS)
    (ours,) = machine.session_files()
    machine.chat(("Other work", "Fine."), project="other")
    (theirs,) = set(machine.session_files()) - {ours}
    first, *rest = ours.read_bytes().splitlines(keepends=True)
    ours.write_bytes(b"".join(rest))
    theirs.write_bytes(theirs.read_bytes() + first)
    assert machine.prompts("other") == ["Other work"]
    assert "wrong folder" in machine.json("status", "-p", "other")["problems"][0]
    machine.run("reindex")
    assert machine.prompts() == PROMPTS


def test_unknown_kinds_and_newer_lines_survive_a_rewrite(machine):
    machine.chat(*TURNS)
    home, (file,) = Home(), machine.session_files()
    strange = seal(home.keys, Record("hologram", home.project("shop").id, {"id": "h1"}))
    newer = b'{"v":2,"sealed":"otherwise"}\n'
    file.write_bytes(file.read_bytes() + strange + newer)
    machine.run("forget", machine.hits("zanzibar", "--type", "turn")[0]["id"])
    assert file.read_bytes().endswith(strange + newer)
    (problem,) = machine.json("status")["problems"]
    assert "newer format 2" in problem
    (machine.store / "cmem-store.json").write_text('{"format": 2}')
    assert "newer format 2" in machine.run("search", "cart", code=1).stderr


def test_a_turn_never_loses_to_its_prefix(machine):
    talk = Conversation(machine)
    talk.ask("explain")
    early = machine.root / "early.jsonl"
    shutil.copy(talk.path, early)
    talk.answer("the whole answer")
    for path in (early, talk.path, early):
        machine.run("import", path)
    (hit,) = machine.hits("explain", "--type", "turn")
    assert machine.json("show", hit["id"])["memories"][0]["reply"] == "the whole answer"


def test_a_fork_shares_its_turns_with_the_earlier_session(machine):
    parent = Conversation(machine).turn("shared plan")
    fork = parent.fork().turn("forked idea")
    assert machine.json("import", fork.path, parent.path)["turns"] == 2
    assert [hit["source"] for hit in machine.hits("shared plan", "--type", "turn")] == [parent.source]
    assert machine.json("status")["turns"] == 2


def test_a_forks_own_title_does_not_give_it_its_parents_turn(machine):
    parent = Conversation(machine).turn("shared plan")
    fork = parent.fork()
    fork.write({"type": "custom-title", "customTitle": "shared plan (Branch)", "uuid": ""})
    machine.run("import", fork.turn("forked idea").path, parent.path)
    assert [hit["source"] for hit in machine.hits("shared plan", "--type", "turn")] == [parent.source]
    assert machine.json("status")["sessions"] == 2


def test_a_source_stays_in_its_project(machine):
    talk = Conversation(machine).turn("first")
    machine.run("import", talk.path, "-p", "one")
    shutil.rmtree(machine.cmem_home / "state" / "sessions")
    machine.run("import", talk.turn("second").path, "-p", "two")
    assert machine.prompts("one") == ["first", "second"]
    assert [project["name"] for project in machine.json("projects")["projects"]] == ["one"]


def test_an_unreadable_tombstone_stops_injection_from_its_project(machine):
    machine.chat(*TURNS)
    machine.chat(("We decided to use Redis for the queue", "Agreed."), project="other")
    machine.run("forget", machine.hits("zanzibar", "--type", "turn")[0]["id"])
    (file,) = machine.store.glob("tombstones/*")
    file.write_bytes(file.read_bytes()[:-12] + b"\n")
    assert "nothing from shop is injected" in machine.run("context", code=1).stderr
    assert Conversation(machine).injected() == ""
    assert "Redis" in machine.run("context", "-p", "other").stdout


def test_a_missing_store_is_never_recreated(machine):
    chat = machine.chat(*TURNS)
    machine.store.rename(machine.root / "unmounted")
    assert "is missing" in machine.run("import", chat, code=1).stderr
    talk = Conversation(machine)
    assert "is missing" in talk.hooked_turn("meanwhile")["systemMessage"]
    assert talk.hooked_turn("and later") == {}
    assert machine.run("start", "echo", "ran").stdout == "ran\n"
    assert not machine.store.exists()
    (machine.root / "unmounted").rename(machine.store)
    assert machine.prompts() == [*PROMPTS, "meanwhile", "and later"]


@pytest.mark.parametrize("content", [None, b"", b"{}"])
def test_a_lost_key_is_never_replaced(machine, content):
    machine.chat(*TURNS)
    key = machine.cmem_home / "state/keys.json"
    key.unlink() if content is None else key.write_bytes(content)
    assert "key import" in machine.run("remember", "anything", code=1).stderr
    done = machine.run("start", "sh", "-c", "exit 7", code=7)
    assert done.stderr.count("key import") == 1
    assert (key.read_bytes() if key.exists() else None) == content
