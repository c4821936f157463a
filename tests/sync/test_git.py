"""`cmem sync`, with the real git and local bare repositories."""

import json
import os
import re
import shutil
import socket
import subprocess
import time

import pytest

from cmem import disk, jobs
from cmem.errors import CmemError
from cmem.search import maintenance
from cmem.store.home import Home
from cmem.sync import exchange, history
from tests.claude_files import Conversation
from tests.support import ROOT, wait_for
from tests.sync.machines import committed, forget_turn, git, give_keys, on, opened, record, stored, sync, turns


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def by_hand(machine, remote, change):
    """Commit to the remote as a person with a clone would."""
    clone = machine.root / "clone"
    machine.git("clone", remote, clone)
    change(clone)
    for command in (("add", "-A"), ("commit", "-m", "By hand"), ("push", "origin", "HEAD:main")):
        machine.git(*command, cwd=clone)
    shutil.rmtree(clone)


def test_two_machines_that_began_apart_end_the_same(machine, other, remote):
    here = machine.repository("src/okapi")
    there = other.home / "elsewhere"
    other.git("clone", here, there)
    Conversation(machine, here).hooked_turn("Use zanzibar for staging")
    Conversation(other, there).hooked_turn("Prices are integer cents")
    assert "cmem key export" in machine.run("sync", "--remote", remote).stderr
    assert "cmem key import" in other.run("sync", "--remote", remote).stderr
    other.run("key", "import", stdin=machine.run("key", "export").stdout)
    machine.run("key", "import", stdin=other.run("key", "export").stdout)
    done = machine.json("sync")
    assert (done["sent"], done["unknown_keys"], done["remote"]) == (0, [], str(remote)) and done["received"]
    for each, folder in ((machine, here), (other, there)):
        status = each.json("status", cwd=folder)
        assert (status["project"], status["turns"], status["problems"]) == ("okapi", 2, [])
    everything = git(remote, "cat-file", "--batch-all-objects", "--batch").lower()
    for word in ("okapi", "zanzibar", "elsewhere", socket.gethostname().lower(), str(machine.root)):
        assert len(word) < 5 or word.encode() not in everything
    assert set(git(remote, "log", "--format=%an %ae %cn %ce %s").splitlines()) == {
        b"cmem cmem@invalid cmem cmem@invalid Sync"
    }
    assert not list(machine.store.rglob(".git*"))
    assert not [path for path in (machine.cmem_home / "state/git").rglob("*") if path.stat().st_mode & 0o077]


def test_all_lines_are_new_to_an_empty_remote(machine, remote):
    record(machine, "s", "first")
    lines = sync(machine).sent
    assert sync(machine, remote).sent == lines > 0
    assert sync(machine, remote).sent == 0


def test_a_new_machine_makes_no_key_of_its_own(machine, other, remote):
    assert sync(other, remote).commit == ""
    record(machine, "s", "first")
    sync(machine, remote)
    assert sync(other, remote).unknown_keys == (on(machine).keys.current_id,)
    assert not on(other).key_path.exists()
    give_keys(machine, other)
    assert set(turns(other)) == {"first"}


def test_without_a_remote_it_keeps_history_and_a_lost_file_comes_back(machine):
    record(machine, "s", "first")
    first = sync(machine)
    assert sync(machine) == first._replace(sent=0)
    machine.session_files()[0].unlink()
    assert (sync(machine).received, set(turns(machine))) == (1, {"first"})


def test_the_documented_steps_get_back_an_earlier_state(machine):
    record(machine, "s", "regretted")
    commit = sync(machine).commit
    forget_turn(machine, "regretted")
    sync(machine)
    steps = re.search(r"earlier state.*?```sh\n(.*?)```", (ROOT / "docs/sync.md").read_text(), re.S)[1]
    env = machine.env | {"GIT": str(machine.cmem_home / "state/git"), "COMMIT": commit}
    assert b"regretted" in subprocess.run(["sh", "-ec", steps], env=env, check=True, capture_output=True).stdout
    assert turns(machine) == {}


def test_what_is_forgotten_leaves_every_file_and_no_sync_revives_it(machine, other, remote):
    record(machine, "s", "keep this", "erase zanzibar")
    sync(machine, remote)
    give_keys(machine, other)
    sync(other, remote)
    assert other.hits("zanzibar", "-p", "shop")
    backup = shutil.copytree(other.store, other.root / "backup")
    forget_turn(machine, "erase zanzibar")
    record(other, "s", "keep this", "erase zanzibar", "added meanwhile")
    for each in (other, machine, other):
        sync(each, remote)
    assert "zanzibar" not in stored(other) + stored(machine) + opened(on(machine).keys, committed(remote).values())
    project = on(other).project("shop")
    assert maintenance.check(project) == []
    digests = [project.sealed.read(f"digests/{name}") for name in disk.names_in(project.cache / "digests")]
    assert "keep this" in repr(digests).lower() and "zanzibar" not in repr(digests)
    # A restored backup, and a remote that was set back, both bring the line again.
    shutil.copytree(backup, other.store, dirs_exist_ok=True)
    git(remote, "update-ref", "refs/heads/main", git(remote, "rev-list", "--max-parents=0", "main").decode().strip())
    for each in (other, machine):
        sync(each, remote)
        assert "zanzibar" not in stored(each) + opened(on(each).keys, committed(remote).values())
        assert set(turns(each)) == {"keep this", "added meanwhile"}
    assert other.hits("zanzibar", "-p", "shop") == []


def test_the_users_git_configuration_does_not_interfere(machine, other, remote):
    hooks, ran = machine.home / "hooks", machine.root / "ran"
    for name in ("pre-commit", "commit-msg", "pre-push", "post-checkout", "pre-auto-gc"):
        script(hooks / name, f'touch "{ran}"; exit 1')
    (machine.home / "ignore").write_text("*\n")
    (machine.home / "attributes").write_text("* text eol=crlf filter=broken\n")
    (machine.home / ".gitconfig").write_text(
        f"[core]\nautocrlf=true\nhooksPath={hooks}\nexcludesFile=~/ignore\nattributesFile=~/attributes\n"
        '[filter "broken"]\nclean=false\nrequired=true\n[commit]\ngpgSign=true\n[push]\ngpgSign=true\ndefault=nothing\n'
        "[user]\nname=Alice\nemail=alice@example.invalid\n[init]\ndefaultBranch=trunk\n[safe]\nbareRepository=explicit\n"
    )
    record(machine, "s", "first")
    machine.run("sync", "--remote", remote, env={"GIT_DIR": "/nowhere", "GIT_AUTHOR_NAME": "Alice"})
    (file,) = machine.session_files()
    assert committed(remote)[str(file.relative_to(machine.store))] == file.read_bytes()
    assert not ran.exists() and b"lice" not in git(remote, "log", "--format=%an %ae %cn %ce")


def test_only_sealed_lines_under_opaque_names_are_sent(machine, remote):
    record(machine, "s", "first", "second")
    (file,) = machine.session_files()
    first, second = file.read_bytes().splitlines(keepends=True)
    file.write_bytes(first.replace(b"\n", b"\r\n") + second[:90])
    file.with_name(f"{file.stem} (alices-laptop's conflicted copy).jsonl").write_bytes(first + second)
    file.with_name("payroll-export.jsonl").write_text('{"role": "user", "content": "zanzibar"}\n')
    (machine.store / "notes.txt").write_text("zanzibar")
    sync(machine, remote)
    files = committed(remote)
    assert [content for path, content in files.items() if "/sessions/" in path] == [first + second]
    assert not [word for word in ("alice", "payroll", "zanzibar") if word in repr(files)]
    assert "zanzibar" in file.with_name("payroll-export.jsonl").read_text()


def test_only_store_files_are_taken_and_unreadable_lines_are_kept(machine, other, remote):
    record(machine, "s", "first")
    sync(machine, remote)
    name = machine.session_files()[0].relative_to(machine.store)
    newer = b'{"v":2,"anything":"else"}\n'

    def change(clone):
        (clone / "README.md").write_text("Mine")
        (clone / "keys.json").write_text("{}")
        (clone / name.parent / f"{'a' * 20}.jsonl").symlink_to("../../README.md")
        (clone / "global").symlink_to("..")
        (clone / name).write_bytes(((clone / name).read_bytes() + newer + b"damaged\n").replace(b"\n", b"\r\n"))

    by_hand(machine, remote, change)
    give_keys(machine, other)
    record(machine, "s", "first", "second")
    for each in (machine, other):
        sync(each, remote)
    found = {str(path.relative_to(other.store)) for path in other.store.rglob("*") if not path.is_dir()}
    assert {path for path in found if not path.startswith("projects/")} == {"cmem-store.json", str(name)}
    assert newer + b"damaged\n" in (other.store / name).read_bytes()
    assert set(turns(other)) == {"first", "second"} and committed(remote)["README.md"] == b"Mine"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("main.py", "", "other than"), ("cmem-store.json", '{"format": 2}', "newer format")],
)
def test_a_remote_that_is_no_store_of_ours_is_left_alone(machine, remote, name, content, message):
    by_hand(machine, remote, lambda clone: (clone / name).write_text(content))
    record(machine, "s", "first")
    assert message in machine.run("sync", "--remote", remote, code=1).stderr
    assert list(committed(remote)) == [name] and on(machine).settings["sync.remote"] == ""


def test_losing_a_race_to_push_merges_again_and_no_lock_is_held_meanwhile(machine, other, remote, monkeypatch):
    record(machine, "a", "first")
    give_keys(machine, other)
    record(other, "b", "second")
    push, rivals = history.History.push, [other]

    def late(self, url):
        if rivals:
            rivals.pop().run("sync", "--remote", remote)
            machine.run("remember", "Written while the push was under way", "-p", "shop")
        push(self, url)

    monkeypatch.setattr(history.History, "push", late)
    sync(machine, remote)
    sync(other, remote)
    assert set(turns(machine)) == set(turns(other)) == {"first", "second"}
    assert "under way" in stored(other)


def test_a_remote_that_refuses_is_named_as_the_cause(machine, remote):
    script(remote / "hooks/pre-receive", "echo over quota >&2; exit 1")
    record(machine, "s", "first")
    with pytest.raises(CmemError, match="over quota"):
        sync(machine, remote)


def test_offline_it_commits_here_and_keeps_the_remote_that_worked(machine, remote):
    record(machine, "s", "first")
    machine.run("sync", "--remote", os.path.relpath(remote, machine.folder))
    record(machine, "s", "first", "second")
    assert "cannot fetch" in machine.run("sync", "--remote", machine.root / "typo.git", code=1).stderr
    assert "second" in opened(on(machine).keys, committed(machine.cmem_home / "state/git").values())
    assert machine.json("status", "-p", "shop")["problems"] == []
    assert machine.json("sync", cwd=machine.root)["sent"] == 1


def test_under_cron_nothing_can_ask_and_a_silent_remote_is_given_up(machine, monkeypatch):
    """The ssh here is a script that contacts nobody."""
    seen = machine.root / "seen"
    body = (
        f'echo $$ $GIT_TERMINAL_PROMPT $SSH_ASKPASS_REQUIRE $(true 2>&- </dev/tty && echo tty) >"{seen}"; exec sleep 99'
    )
    monkeypatch.setenv("GIT_SSH_COMMAND", str(script(machine.root / "ssh", body)))
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    record(machine, "s", "first")
    with pytest.raises(history.Unreachable, match="did not answer"):
        exchange.sync(Home(), "nobody.invalid:memory.git", patience=4)
    pid, *rest = seen.read_text().split()
    assert rest == ["0", "never"]
    wait_for(lambda: subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True).stdout[:1] in (b"", b"Z"))


def test_a_password_in_the_address_is_not_shown():
    assert history.shown("from https://me:p@ss@host/x.git failed") == "from https://host/x.git failed"


def test_a_store_that_holds_the_key_is_refused(machine, remote):
    record(machine, "s", "first")
    shutil.copy(machine.cmem_home / "state/keys.json", machine.store)
    assert "holds the key" in machine.run("sync", "--remote", remote, code=1).stderr
    assert "holds the key" in machine.run("config", "set", "store", machine.root, code=1).stderr
    assert git(remote, "for-each-ref") == b""


def test_the_job_syncs_after_a_session_and_being_offline_is_no_error(machine, remote):
    machine.cmem_home.mkdir()
    (machine.cmem_home / "config.json").write_text(json.dumps({"sync": {"auto": True, "remote": f"{remote}.later"}}))
    talk = Conversation(machine)
    talk.hooked_turn("first")
    assert talk.hook("SessionEnd", reason="other") == {}
    jobs.work(on(machine), time.monotonic() + 60)
    assert machine.json("status")["problems"] == []
    remote = remote.rename(f"{remote}.later")
    talk = Conversation(machine)
    talk.hooked_turn("second")
    talk.hook("SessionEnd", env={"CMEM_BACKGROUND": "true"}, reason="other")
    wait_for(lambda: not disk.names_in(machine.cmem_home / "state/due"), 120)
    text = opened(on(machine).keys, committed(remote).values())
    assert "first" in text and "second" in text
