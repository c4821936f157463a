"""Fail, then kill, at every write, fsync, rename, removal and start of git in turn."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
import traceback
from contextlib import ExitStack, contextmanager
from unittest import mock

import pytest

from cmem.admin import keys as admin_keys
from cmem.errors import CmemError
from cmem.sync import relocation
from tests.sync.machines import committed, forget_turn, give_keys, on, opened, record, stored, sync, turns

CALLS = [(os, name) for name in ("write", "fsync", "replace", "rename", "link", "unlink")] + [(subprocess, "Popen")]
UNTOUCHED = 7


@contextmanager
def watching(step):
    """Calls `step(name, arguments)` before each call that changes the disk."""

    def watched(name, real):
        def call(*arguments, **options):
            step(name, arguments)
            return real(*arguments, **options)

        return call

    with ExitStack() as stack:
        for module, name in CALLS:
            stack.enter_context(mock.patch.object(module, name, watched(name, getattr(module, name))))
        yield


def interrupted(act, at, how):
    """Run `act` in a child whose call number `at` goes wrong. False if it made fewer calls."""
    if not (pid := os.fork()):
        calls, status = itertools.count(), 1

        def step(name, arguments):
            if next(calls) == at:
                if how == "kill":
                    os.kill(os.getpid(), signal.SIGKILL)
                raise OSError(errno.ENOSPC, "No space left on device")

        try:
            with watching(step):
                act()
            status = UNTOUCHED if next(calls) <= at else 0
        except (OSError, CmemError):
            status = 0
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status in (0, UNTOUCHED, -signal.SIGKILL)
    return status != UNTOUCHED


def each_interruption(folders, act, how, every=1):
    """Yields after each, with the folders put back before the next."""
    copies = [shutil.copytree(folder, f"{folder}.saved") for folder in folders]
    for at in itertools.count(0, every):
        if not interrupted(act, at, how):
            break
        yield at
        for folder, copy in zip(folders, copies, strict=True):
            folder.rename(f"{folder}.{at}")  # a git that outlived its parent may still be leaving
            shutil.copytree(copy, folder)
    assert at > 3
    print(f"{how}: {at // every} interruptions")


@pytest.mark.parametrize("how", ["fail", "kill"])
def test_rotating_leaves_the_old_ring_or_the_new(machine, how):
    record(machine, "s", "first")
    old, sizes = on(machine).keys, set()
    for _ in each_interruption([machine.cmem_home], lambda: admin_keys.rotate(on(machine)), how):
        ring = on(machine).keys
        assert list(ring.by_id)[-1] == old.current_id and ring.current_id == next(iter(ring.by_id))
        sizes.add(len(ring.by_id))
        record(machine, "s", "first", "second")
        admin_keys.rotate(on(machine))
        assert set(turns(machine)) == {"first", "second"}
        assert not [path for path in machine.cmem_home.glob("state/.*.part") if path.read_bytes()]
    assert sizes == {1, 2}


def syncing_is_interrupted(machine, other, remote, how, every):
    record(other, "s", "kept", "regretted")
    sync(other, remote)
    give_keys(other, machine)
    sync(machine, remote)
    forget_turn(other, "regretted")
    record(other, "t", "theirs")
    sync(other, remote)
    record(machine, "u", "ours")
    before, after = set(turns(machine)), {"kept", "ours", "theirs"}
    for _ in each_interruption([machine.cmem_home, remote], lambda: sync(machine, remote), how, every):
        assert set(turns(machine)) in (before, before - {"regretted"}, after)
        assert not on(machine).tombstones().faults
        sync(machine, remote)
        pushed = opened(on(machine).keys, committed(remote).values())
        assert set(turns(machine)) == after and all(prompt in pushed for prompt in after)
        assert "regretted" not in pushed + stored(machine)


@pytest.mark.parametrize("how", ["fail", "kill"])
def test_syncing_loses_nothing_and_can_be_repeated(machine, other, remote, how):
    syncing_is_interrupted(machine, other, remote, how, every=7)


@pytest.mark.soak
@pytest.mark.parametrize("how", ["fail", "kill"])
def test_syncing_loses_nothing_at_any_step(machine, other, remote, how):
    syncing_is_interrupted(machine, other, remote, how, every=1)


@pytest.mark.parametrize("how", ["fail", "kill"])
def test_moving_leaves_every_line_in_the_store_that_is_in_use(machine, how):
    record(machine, "s", "first")
    (drive := machine.root / "drive").mkdir()

    def move():
        home = on(machine)
        target = home.store_at(str(drive / "cmem"))
        relocation.move(
            home, relocation.loads(home, None, target), target, lambda: home.config.set("store", str(target.root))
        )

    for _ in each_interruption([machine.cmem_home, drive], move, how):
        assert set(turns(machine)) == {"first"}
        move()
        assert set(turns(machine)) == {"first"} and not machine.session_files()


@pytest.mark.skipif(sys.platform != "linux", reason="names descriptors through /proc")
def test_each_file_is_durable_before_its_rename_and_tombstones_come_first(machine, other, remote):
    record(other, "s", "kept", "regretted")
    forget_turn(other, "regretted")
    sync(other, remote)
    give_keys(other, machine)
    events = []

    def note(name, arguments):
        if name in ("fsync", "replace"):
            paths = [os.readlink(f"/proc/self/fd/{arguments[0]}")] if name == "fsync" else map(str, arguments)
            events.append((name, *paths))

    with watching(note):
        admin_keys.rotate(on(machine))
        sync(machine, remote)
    renames = [(at, *event[1:]) for at, event in enumerate(events) if event[-1].endswith(("keys.json", ".jsonl"))]
    for at, source, target in renames:
        assert events[at - 1] == ("fsync", source) and events[at + 1] == ("fsync", os.path.dirname(target))
    assert [target.split("/")[-2] for _, _, target in renames] == ["state", "tombstones", "projects", "sessions"]
