"""Three machines that began apart, against a model that knows only sets of lines and who has which key."""

import os
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from cmem.admin import keys as admin_keys
from cmem.catalog.ids import Target
from cmem.erase import forget
from cmem.errors import CmemError
from cmem.model import DAY, Note, make_id, short
from cmem.project import Cmem
from cmem.store import notes, uses
from cmem.sync.history import Unreachable
from tests.support import Machine
from tests.sync.machines import committed, give_keys, on, opened, record, stored, sync, turns

SOURCES = ("old1", "old2", "new1", "new2")
which = st.integers(0, 2)
pick = st.integers(0, 99)
real_time = time.time


class Line(NamedTuple):
    kind: str  # turn, note or tombstone
    text: str  # of a tombstone: the text that it kills, or a source for the whole session
    key: str


class Replica(Machine):
    def __init__(self, root):
        super().__init__(root)
        self.lines, self.keys, self.current, self.skew = set(), set(), "", 0

    def dead(self, line):
        named = {each.text for each in self.lines if each.kind == "tombstone" and each.key in self.keys}
        return line.kind != "tombstone" and line.key in self.keys and bool({line.text, line.text.split()[0]} & named)

    def sees(self, kind):
        return {line.text for line in self.lines if line.kind == kind and line.key in self.keys and not self.dead(line)}

    def write(self, kind, *texts):
        self.lines |= {Line(kind, text, self.current) for text in texts}
        self.erase()

    def erase(self):
        self.lines = {line for line in self.lines if not self.dead(line)}


class Replicas(RuleBasedStateMachine):
    top: Path
    steps: Counter

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir=self.top))
        self.replicas = [Replica(self.root / name) for name in "abc"]
        self.remote, self.pushed = self.root / "remote.git", set()
        self.uses, self.notes_made, self.skew = Counter(), 0, 0
        self.clock = mock.patch("time.time", lambda: real_time() + self.skew)
        self.clock.start()
        self.steps["histories"] += 1

    def at(self, number, step):
        replica = self.replicas[number]
        self.skew = replica.skew
        self.steps[step] += 1
        return replica

    def project(self, replica):
        return on(replica).project_in(replica.checkout)

    def check(self, replica):
        assert set(turns(replica)) == replica.sees("turn")
        assert {note.body for project in on(replica).projects() for note in project.notes()} == replica.sees("note")
        replica.erase()

    @initialize(skews=st.tuples(*[st.integers(-5, 5)] * 3), one_key=st.booleans())
    def begin(self, skews, one_key):
        first = self.replicas[0]
        first.git("init", "--bare", self.remote)
        origin = first.repository("origin/shop")
        for replica, skew, path in zip(self.replicas, skews, ("src/shop", "work/shop", "shop-copy"), strict=True):
            replica.skew = self.skew = skew * DAY
            replica.checkout = replica.home / path
            replica.git("clone", origin, replica.checkout)
            if one_key:
                give_keys(first, replica)
            replica.current = on(replica).project_in(replica.checkout, create=True).home.keys.current_id
            replica.keys = {replica.current}
        for number in range(3):
            self.record(number, SOURCES[number], 2)

    @rule(number=which, source=st.sampled_from(SOURCES), count=st.integers(1, 4))
    def record(self, number, source, count):
        replica = self.at(number, "record")
        prompts = [f"{source} turn{each}" for each in range(count)]
        at = real_time() - (100 if source.startswith("old") else 1) * DAY
        record(replica, source, *prompts, at=at, folder=replica.checkout)
        # Where a session is split over projects that are not yet known to be one, a turn may be written again.
        replica.write("turn", *set(prompts) - replica.sees("turn"))
        self.check(replica)

    @rule(number=which)
    def remember(self, number):
        replica = self.at(number, "remember")
        self.notes_made += 1
        text = f"note{self.notes_made}."
        notes.save(self.project(replica), Note(make_id("n", text), text, text, text, time=time.time()))
        replica.write("note", text)
        self.check(replica)

    @rule(number=which, memory=st.sampled_from(["t0000000", "n1111111"]))
    def use(self, number, memory):
        uses.count(self.project(self.at(number, "use")), [memory])
        self.uses[short(memory)] += 1

    @rule(number=which, choice=pick, whole=st.booleans())
    def forget(self, number, choice, whole):
        if found := sorted(turns(self.replicas[number]).items()):
            replica, (prompt, target) = self.at(number, "forget"), found[choice % len(found)]
            session = target._replace(kind="session", id=target.session)
            forget.forget(target.project.home, [session if whole else target])
            replica.write("tombstone", prompt.split()[0] if whole else prompt)
            assert prompt not in stored(replica)
            self.check(replica)

    @rule(number=which, choice=pick)
    def forget_note(self, number, choice):
        home = on(self.replicas[number])
        if found := [(project, note) for project in home.projects() for note in project.notes()]:
            replica, (project, note) = self.at(number, "forget"), found[choice % len(found)]
            forget.forget(home, [Target(project, "note", note.id)])
            replica.write("tombstone", note.body)
            self.check(replica)

    @rule(number=which)
    def prune(self, number):
        on(replica := self.at(number, "prune"))
        cmem = Cmem()
        cmem.prune([cmem.expired(project, 30 * DAY, False) for project in cmem.projects()], False)
        replica.write("tombstone", *(text for text in replica.sees("turn") if text.startswith("old")))
        self.check(replica)

    @rule(numbers=st.lists(which, min_size=1, max_size=3))
    def sync(self, numbers):
        for number in numbers:
            replica = self.at(number, "sync")
            done = sync(replica, self.remote)
            replica.lines |= self.pushed
            replica.erase()
            self.pushed = set(replica.lines)
            assert set(done.unknown_keys) >= {line.key for line in replica.lines} - replica.keys
            self.check(replica)

    @rule(number=which)
    def sync_offline(self, number):
        with pytest.raises(Unreachable):
            sync(replica := self.at(number, "offline"), self.root / "nowhere.git")
        self.check(replica)

    @rule(number=which)
    def rotate(self, number):
        replica = self.at(number, "rotate")
        replica.current = admin_keys.rotate(on(replica)).current_id
        replica.keys.add(replica.current)
        self.check(replica)

    @rule(giver=which, taker=which)
    def import_keys(self, giver, taker):
        old, new = self.replicas[giver], self.at(taker, "import keys")
        give_keys(old, new)
        new.current = new.current if old.current in new.keys else old.current
        new.keys |= old.keys
        assert on(new).keys.current_id == new.current
        self.check(new)

    @rule(number=which, step=st.integers(1, 2))
    def clone_home(self, number, step):
        """A machine is replaced by a copy of another's home, after handing over what only it had."""
        self.sync([lost := (number + step) % 3])
        self.import_keys(lost, number)
        original, copy = self.replicas[number], self.at(lost, "clone")
        shutil.rmtree(copy.cmem_home)
        shutil.copytree(original.cmem_home, copy.cmem_home)
        # The inode of the device file may be reused here, which a real second machine's host name would make up for.
        copy.cmem_home = copy.cmem_home.rename(copy.root / os.urandom(4).hex())
        copy.store, copy.env["CMEM_HOME"] = copy.cmem_home / "store", str(copy.cmem_home)
        copy.lines, copy.keys, copy.current = set(original.lines), set(original.keys), original.current
        self.check(copy)

    @rule(number=which, step=st.integers(1, 2))
    def conflict_copies_arrive(self, number, step):
        source, target = self.replicas[(number + step) % 3], self.at(number, "conflict copies")
        for path in source.store.rglob("*.jsonl"):
            folder = target.store / path.parent.relative_to(source.store)
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder / f"{path.name[:20]} (laptop's conflicted copy {os.urandom(4).hex()}).jsonl")
        target.lines |= source.lines
        self.check(target)

    @rule(number=which)
    def store_goes_missing(self, number):
        replica = self.at(number, "missing store")
        on(replica).store.create()
        away = replica.store.rename(replica.root / "away")
        for act in (lambda: sync(replica, self.remote), lambda: record(replica, "lost", "lost turn")):
            with pytest.raises(CmemError, match="is missing"):
                act()
        assert not replica.store.exists()
        away.rename(replica.store)
        self.check(replica)

    def teardown(self):
        try:
            if self.replicas[0].keys:
                self.all_agree()
        finally:
            self.clock.stop()
            shutil.rmtree(self.root)

    def all_agree(self):
        for giver, taker in ((0, 1), (1, 2), (2, 0), (0, 1)):
            self.import_keys(giver, taker)
        known = {line.text for lines in (self.pushed, *(each.lines for each in self.replicas)) for line in lines}
        self.sync([0, 1, 2, 0, 1])
        first = self.replicas[0]
        for replica in self.replicas:
            assert (replica.sees("turn"), replica.sees("note")) == (first.sees("turn"), first.sees("note"))
            assert [project.id for project in on(replica).projects()] == [self.project(first).id]
            assert self.project(replica).id == self.project(first).id
            assert uses.read(self.project(replica)) == self.uses
        gone = known - first.sees("turn") - first.sees("note") - set(SOURCES)
        for text in (*map(stored, self.replicas), opened(on(first).keys, committed(self.remote).values())):
            assert not [each for each in gone if each in text]
        assert sync(self.replicas[2], self.remote)[1:3] == (0, 0)


def run(top, histories, steps):
    Replicas.top, Replicas.steps = top, Counter()
    # Shrinking would take hours, and a history this short can be read as it is.
    chosen = settings(max_examples=histories, stateful_step_count=steps, phases=[Phase.generate])
    run_state_machine_as_test(Replicas, settings=chosen)
    print(dict(Replicas.steps))


def test_three_replicas_follow_the_model(tmp_path):
    run(tmp_path, 6, 20)


@pytest.mark.soak
def test_three_replicas_follow_the_model_at_length(tmp_path):
    run(tmp_path, 50, 40)
