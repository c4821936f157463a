"""Each write, fsync, rename, link and unlink of a command fails in turn, and then kills it. And their order."""

import json
import os
import random
import re

import pytest

from tests.claude_files import Conversation
from tests.proofs.opened import exported, holding

OLD = [("We decided to use Redis for the queue because it is simple.", "Agreed."), ("Fix the zanzibar typo", "Fixed.")]
BEFORE = [prompt for prompt, _ in OLD]
SAMPLED = 5  # the quick run takes this many of the calls in the store, and as many of the others


class Recording:
    """A hook appends to a session that has a turn."""

    def __init__(self, machine):
        self.machine, self.talk = machine, Conversation(machine)
        self.set_up()
        self.talk.turn("second").turn("third")
        self.args, self.options = ("hook", "claude"), {"stdin": self.talk.event("Stop")}

    def set_up(self):
        self.talk.hooked_turn("first")

    def check(self, done):
        assert done.returncode <= 0
        self.talk.hook("Stop")
        assert exported(self.machine) == [(1, "first"), (2, "second"), (3, "third")]


class FirstRun(Recording):
    """It also makes the key, the store and the project."""

    def set_up(self):
        self.talk.turn("first")


class Private(Recording):
    def __init__(self, machine):
        super().__init__(machine)
        self.options["env"] = {"CMEM_OFF": "1"}

    def set_up(self):
        self.talk.hooked_turn("first")
        self.talk.hook("SessionEnd")
        self.talk.hook("SessionStart", {"CMEM_OFF": "1"}, source="resume")

    def check(self, done):
        self.machine.run("import")
        assert self.machine.prompts() == ["first"]


class Forget:
    def __init__(self, machine):
        self.machine, self.options = machine, {}
        machine.chat(*OLD, days_ago=60)
        machine.chat(("recent work", "ok"), session="s2")
        self.args = self.command()

    def command(self):
        return "forget", self.machine.hits("zanzibar", "--type", "turn")[0]["id"]

    def is_done(self):
        return self.machine.prompts() == [BEFORE[0], "recent work"]

    def check(self, done):
        """Either nothing has happened, or the next command leaves no trace of the turn."""
        if self.is_done():
            assert holding(self.machine, "zanzibar") == set()
        else:
            assert done.returncode != 0
            assert self.machine.prompts() == [*BEFORE, "recent work"]
            assert self.machine.hits("zanzibar")


class ForgetProject(Forget):
    def command(self):
        self.machine.run("remember", "zanzibar is the staging host")
        return "forget", "-p", "shop", "--everything"

    def is_done(self):
        return self.machine.json("projects")["projects"] == []


class Prune(Forget):
    def command(self):
        return "prune", "--older-than", "30d", "--keep-summaries"

    def is_done(self):
        assert "Redis" in json.dumps(self.machine.json("facts"))
        return self.machine.prompts() == ["recent work"]

    def check(self, done):
        if not (self.machine.cmem_home / "state/erasing").exists():
            # Left by the tidying that follows a finished erasure. Without its final name it cannot be opened.
            for path in self.machine.cmem_home.glob("cache/*/index/.*.part"):
                path.unlink()
        if not self.is_done():
            assert done.returncode != 0
            assert self.machine.prompts() == [*BEFORE, "recent work"]
            self.machine.run(*self.args)
            assert self.is_done()
        assert not holding(self.machine, "zanzibar") - {"summary"}


class Reindex(Forget):
    """With a line in another project's folder to move back."""

    def command(self):
        ours = self.machine.session_files()
        self.machine.chat(("other work", "ok"), project="other")
        (theirs,) = set(self.machine.session_files()) - set(ours)
        *kept, moved = (file := max(ours, key=lambda path: path.stat().st_size)).read_bytes().splitlines(True)
        file.write_bytes(b"".join(kept))
        theirs.write_bytes(theirs.read_bytes() + moved)
        return ("reindex",)

    def check(self, done):
        if not self.machine.hits("zanzibar"):
            assert done.returncode != 0
            self.machine.run("reindex")
        assert self.machine.prompts() == [*BEFORE, "recent work"]
        assert self.machine.hits("other work", "-p", "other")


SCENES = [Recording, FirstRun, Private, Forget, ForgetProject, Prune, Reindex]


@pytest.mark.parametrize("every", [False, pytest.param(True, marks=pytest.mark.soak)], ids=["quick", "all"])
@pytest.mark.parametrize("scene", SCENES)
def test_the_old_or_the_new_state_survives(machine, scene, every):
    scene = scene(machine)
    restore = machine.snapshot()
    done, calls = machine.traced(*scene.args, **scene.options)
    assert done.returncode == 0, done.stderr
    scene.check(done)
    steps = []
    for inside in (True, False):
        group = [step for step, call in enumerate(calls) if call[1].startswith("store") == inside]
        steps += group if every else random.Random(1).sample(group, min(SAMPLED, len(group)))
    for step in steps:
        for kill in (False, True):
            restore()
            done, made = machine.traced(*scene.args, **scene.options, at=step, kill=kill)
            print(step, "kill" if kill else "fail", made[step], done.stderr)
            assert done.returncode == -9 if kill else done.returncode in (0, 1)
            scene.check(done)
    print(f"{type(scene).__name__}: {len(steps)} of {len(calls)} calls")


def index_of(calls, name, part, start=0):
    return next(at for at, call in enumerate(calls) if at >= start and call[0] == name and re.search(part, call[-1]))


@pytest.mark.parametrize("scene", SCENES)
def test_each_change_to_the_store_is_on_disk_before_the_next_begins(machine, scene):
    scene = scene(machine)
    calls = machine.traced(*scene.args, **scene.options)[1]
    durable = ("store/", "state/keys.json", "state/withheld/")
    changes = 0
    for at, (name, *paths) in enumerate(calls):
        following = [call for call in calls[at + 1 :] if call[0] != "unlink" or not call[1].endswith(".part")][:1]
        if name in ("replace", "link") and paths[1].startswith(durable):
            assert calls[at - 1] == ("fsync", paths[0])
            assert following == [("fsync", os.path.dirname(paths[1]))]
        elif name == "write" and paths[0].startswith("store/"):
            assert following == [("fsync", paths[0])]
        elif name == "unlink" and paths[0].startswith("store/"):
            assert following == [("fsync", os.path.dirname(paths[0]))]
        else:
            continue
        changes += 1
    assert changes


def test_the_key_precedes_the_store_and_a_turn_its_bookmark(machine):
    scene = FirstRun(machine)
    calls = machine.traced(*scene.args, **scene.options)[1]
    assert index_of(calls, "link", "keys.json") < index_of(calls, "write", "store/")
    stored = index_of(calls, "fsync", "/sessions", index_of(calls, "replace", "^store/.*/sessions/"))
    assert calls[stored][1].startswith("store/") and stored < index_of(calls, "replace", "state/transcripts/")
    scene.talk.turn("fourth")
    calls = machine.traced(*scene.args, **scene.options)[1]
    assert index_of(calls, "fsync", ".jsonl") < index_of(calls, "replace", "state/transcripts/")


def test_the_kept_summary_precedes_the_tombstone_and_that_the_erasing(machine):
    calls = machine.traced(*Prune(machine).args)[1]
    kept = index_of(calls, "fsync", ".jsonl")
    buried = index_of(calls, "fsync", "store/tombstones", index_of(calls, "replace", "store/tombstones/"))
    assert "/sessions/" in calls[kept][1]
    assert kept < index_of(calls, "write", "store/tombstones/") < buried < index_of(calls, "replace", "^store/p")
