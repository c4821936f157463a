"""After `forget`, the text cannot be recovered from any file, even with the key, and nothing revives it."""

import fcntl
import shlex
import shutil
import sys

import pytest

from cmem.catalog.tables import Catalog
from cmem.store import tombstones
from cmem.store.home import Home
from tests.claude_files import Conversation
from tests.proofs.opened import holding, records
from tests.proofs.warm import Warm

WORD = "zanzibar"
SECRET = f"We decided to use {WORD.title()} for the queue because it is simple."
OFF = {"CMEM_OFF": "1"}
# A summariser that carries the word into the summary of every later turn too.
MODEL = f"""
import json, sys
seen = "{WORD}" * ("{WORD}" in sys.stdin.read().lower())
fact = {{"kind": "decision", "text": "Use " + seen, "turn": 1, "replaces": ""}}
print(json.dumps({{"topic": "Queues " + seen, "turns": [], "facts": [fact]}}))
"""


def turn_id(machine, *options):
    return min(machine.hits(WORD, "--type", "turn", *options), key=lambda hit: hit["turn"])["id"]


def compact(talk):
    talk.line("user", {"role": "user", "content": f"Summary: we chose {WORD}."}, isCompactSummary=True)
    return talk.turn("and on")


def test_a_turn_goes_with_all_that_was_made_of_it(machine):
    machine.run("config", "set", "summary.provider", "command")
    (model := machine.root / "model.py").write_text(MODEL)
    machine.run("config", "set", "summary.command", shlex.join([sys.executable, "-S", str(model)]))
    talk = Conversation(machine).turn(SECRET)
    for number in range(5):
        talk.turn(f"step {number}")
    compact(talk)
    machine.run("import", "--summarise")
    machine.run("pin", target := turn_id(machine))
    machine.run("context")
    (export := machine.root / "export.jsonl").write_text(machine.run("export").stdout)
    shutil.copytree(machine.store, backup := machine.root / "backup")
    kinds = {"turn", "summary", "compaction", "verdict", "catalog", "digests", "recent", "index"}
    assert holding(machine, WORD) >= kinds
    machine.run("forget", target)
    assert holding(machine, WORD) == set()
    machine.run("import", talk.path, export)
    assert holding(machine, WORD) == set()
    shutil.copytree(backup, machine.store, dirs_exist_ok=True)
    assert machine.hits(WORD) == [] and WORD not in machine.run("context").stdout.lower()
    assert holding(machine, WORD) == set()
    assert len(machine.prompts()) == 6


def test_an_answer_that_took_its_meaning_from_the_turn_loses_it(machine):
    options = f"Two options:\n1. Queue the jobs in {WORD.title()} streams.\n2. Poll a Redis list.\nWhich do you prefer?"
    machine.chat(("what do we use for jobs?", options), ("option 1", "Done."), ("Add a cart", "Added."))
    (fact,) = (each for each in machine.json("facts")["facts"] if WORD in each["text"].lower())
    first = machine.hits("Redis", "--type", "turn")[0]["id"]
    assert not fact["id"].startswith(first)
    machine.run("forget", first)
    assert holding(machine, WORD) == set()


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_fork_in_another_project_does_not_restate_it(machine, when):
    parent = Conversation(machine).turn(SECRET).turn("more")
    fork = compact(parent.fork().turn("forked"))
    machine.run("import", parent.path)
    if when == "before":
        machine.run("import", fork.path, "-p", "other")
    machine.run("forget", turn_id(machine))
    assert holding(machine, WORD) == set()
    machine.run("import", fork.path, "-p", "other")
    assert holding(machine, WORD) == set()


def test_a_fork_of_a_private_session_does_not_restate_it(machine):
    talk = Conversation(machine)
    talk.hook("SessionStart", OFF, source="startup")
    talk.hooked_turn(SECRET, env=OFF)
    talk.hook("SessionEnd", OFF)
    compact(talk.fork().turn("forked"))
    machine.run("import")
    assert machine.prompts() == ["forked", "and on"]
    assert holding(machine, WORD) == set()


def test_a_global_note_leaves_every_index(machine):
    machine.chat(("hello", "hi"))
    machine.run("remember", f"I live in {WORD}", "--global")
    (hit,) = machine.hits(WORD)
    assert machine.hits(WORD, cwd=machine.home)
    machine.run("forget", hit["id"])
    assert holding(machine, WORD) == set()


def test_forget_works_while_another_projects_store_is_away(machine):
    machine.run("config", "set", "store", machine.root / "drive", "-p", "other")
    machine.chat(("hello", "hi"), project="other")
    machine.chat((SECRET, "ok"))
    machine.run("remember", f"I live in {WORD}", "--global")
    (hit,) = machine.hits(WORD, "-p", "other")
    (machine.root / "drive").rename(machine.root / "unmounted")
    machine.run("forget", hit["id"], turn_id(machine))
    assert holding(machine, WORD) == set()


def test_lines_that_came_back_while_the_store_was_locked_are_erased_afterwards(machine):
    machine.chat((SECRET, "ok"), ("more", "ok"))
    (file,) = machine.session_files()
    backup = file.read_bytes()
    machine.run("forget", turn_id(machine))
    file.write_bytes(backup)
    with (machine.cmem_home / "state/locks/store.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert machine.hits(WORD) == []
    assert holding(machine, WORD) == {"turn"}
    machine.run("status")
    assert holding(machine, WORD) == set()


def test_a_digest_that_a_kill_left_ahead_of_the_catalog_keeps_nothing(machine):
    talk = Conversation(machine)
    talk.hooked_turn("first")
    machine.run("status")
    (old,) = machine.session_files()
    shutil.rmtree(machine.cmem_home / "state/sessions")  # so that the next turn starts another file
    talk.hooked_turn(SECRET)
    restore = machine.snapshot()
    step = next(at for at, call in enumerate(machine.traced("status")[1]) if call[-1].endswith("/catalog"))
    restore()
    machine.traced("status", at=step, kill=True)
    project = Home().project("shop")
    (session,) = Catalog(project).sessions()
    assert (session.turns, Catalog(project).digest(session.id).session.turns) == (1, 2)
    # As a sync brings another machine's `prune`.
    ids = [record.body["id"] for record in records(machine) if record.body.get("prompt") == SECRET]
    Home().store.add(tombstones.make(tombstones.PRUNE, ids))
    (set(machine.session_files()) - {old}).pop().unlink()
    machine.run("status")
    assert holding(machine, WORD) == set()


def test_two_tombstones_of_one_turn_each_touch_their_forks(machine):
    for fork in ("s1", "s2"):
        Home().store.add(tombstones.make(tombstones.FORGET, ["t1"], [fork]))
    assert Home().tombstones().touching("s1") == Home().tombstones().touching("s2") != []


def test_a_tombstone_survives_junk_at_the_end_of_its_file(machine):
    chat = machine.chat(("first", "ok"), (SECRET, "ok"))
    machine.run("forget", machine.hits("first", "--type", "turn")[0]["id"])
    (file,) = machine.store.glob("tombstones/*")
    file.write_bytes(file.read_bytes() + b"junk")
    machine.run("forget", turn_id(machine))
    machine.run("import", chat, "-p", "shop")
    assert holding(machine, WORD) == set()


def test_forget_warns_of_a_torn_line_that_it_cannot_judge(machine):
    machine.chat((SECRET, "ok"), ("more", "ok"))
    (file,) = machine.session_files()
    file.write_bytes(file.read_bytes() + file.read_bytes()[:200])
    assert "forget --damaged" in machine.run("forget", turn_id(machine)).stderr


@pytest.mark.parametrize("what", ["turn", "project"])
def test_sync_takes_it_from_the_other_machine_and_never_brings_it_back(machine, monkeypatch, what):
    other = Warm(machine.root.with_name("two"))
    machine.git("init", "--bare", remote := machine.root / "remote.git")
    machine.chat((SECRET, "ok"), ("more", "ok"))
    machine.run("sync", "--remote", remote)
    other.run("key", "import", stdin=machine.run("key", "export").stdout)
    other.run("sync", "--remote", remote)
    assert other.hits(WORD)
    machine.run("forget", *([turn_id(machine)] if what == "turn" else ["-p", "shop", "--everything"]))
    for each in (other, machine, other, machine):
        each.run("sync")
    for each in (machine, other):
        monkeypatch.setenv("CMEM_HOME", str(each.cmem_home))
        assert each.hits(WORD) == []
        assert holding(each, WORD) == set()
