import json
import shutil

import pytest

from tests.claude_files import Conversation
from tests.proofs.warm import Warm


@pytest.fixture
def machine(machine):
    return Warm.of(machine)


@pytest.fixture
def used(machine):
    """A repository with a session, an injection and an index."""
    talk = Conversation(machine, machine.repository("shop"))
    talk.hooked_turn("We decided to use zanzibar for the queue")
    talk.hooked_turn("Add a cart")
    assert Conversation(machine).injected() and machine.hits("zanzibar")
    return talk


def everything(machine):
    paths = [*machine.home.rglob("*"), machine.cmem_home, *machine.cmem_home.rglob("*")]
    return {p: (p.stat().st_mtime_ns, p.stat().st_mode, p.is_file() and p.read_bytes()) for p in paths if p.exists()}


def doctor(machine, *args, code=0, **options):
    """Its findings as text. Checks what holds for every run."""
    before = everything(machine)
    report = machine.json("doctor", *args, code=code, **options)
    text = machine.run("doctor", *args, code=code, **options).stdout
    assert everything(machine) == before
    assert bool(report["problems"]) == bool(code)
    assert all(each["fix"] for each in report["findings"] if each["level"] != "ok")
    assert "zanzibar" not in text and str(machine.home) not in text
    return text


def test_before_first_use_it_makes_nothing(machine):
    machine.repository("shop")
    assert "none yet" in doctor(machine, "--deep")
    assert not machine.cmem_home.exists()


def test_a_healthy_home(machine, used):
    text = doctor(machine, "--deep")
    for part in (
        "shop, by this folder",
        "turn was just now",
        "injection was just now",
        "records authenticated",
        "No problem",
    ):
        assert part in text
    (key,) = json.loads((machine.cmem_home / "state/keys.json").read_text())["keys"].values()
    assert key not in text


def test_it_neither_catches_up_nor_erases_nor_rebuilds(machine, used):
    (file,) = machine.session_files()
    backup = file.read_bytes()
    machine.run("forget", machine.hits("zanzibar", "--type", "turn")[0]["id"])
    file.write_bytes(backup)
    used.turn("not read yet")
    assert "1 forgotten record is back" in doctor(machine, "--deep")
    for name in ("cache", "state/locks", "state/places"):
        shutil.rmtree(machine.cmem_home / name)
    (machine.cmem_home / "state/device").unlink()
    assert "not built yet" in doctor(machine, "--deep")


def garble(pattern):
    def change(machine):
        paths = [path for path in machine.cmem_home.glob(pattern) if path.is_file()]
        assert paths
        for path in paths:
            path.write_text("{garbage")

    return change


FAULTS = {
    "is not valid JSON": lambda machine: (machine.cmem_home / "config.json").write_text("{"),
    "keys.json is missing": lambda machine: (machine.cmem_home / "state/keys.json").unlink(),
    "keys.json is damaged": garble("state/keys.json"),
    'chmod 600 "$CMEM_HOME/state/keys.json"': lambda machine: (machine.cmem_home / "state/keys.json").chmod(0o644),
    "store is missing": lambda machine: machine.store.rename(machine.root / "away"),
    "newer format 2": lambda machine: (machine.store / "cmem-store.json").write_text('{"format": 2}'),
    "torn or damaged": garble("store/*/sessions/*"),
    "search index is damaged": garble("cache/*/index/*"),
    "which follows a session, is damaged": garble("state/runs/*"),
    "cmem config unset budget -p shop": lambda machine: machine.run("config", "set", "budget", "20", "-p", "shop"),
    "settings.json": lambda machine: (machine.home / ".claude/settings.json").write_text("{"),
}


@pytest.mark.parametrize("finding", FAULTS)
def test_a_fault_is_named(machine, used, finding):
    FAULTS[finding](machine)
    assert finding in doctor(machine, code=1)


@pytest.mark.parametrize(
    ("finding", "fault"),
    [
        ("catalog is damaged", garble("cache/*/digests/*")),
        ("lacks 2 of the turns", lambda machine: machine.session_files()[0].unlink()),
    ],
)
def test_deep_finds_more(machine, used, finding, fault):
    fault(machine)
    assert finding not in doctor(machine)
    assert finding in doctor(machine, "--deep", code=1)


def test_what_the_user_switched_off_is_a_note(machine, used):
    assert "unset CMEM_OFF" in doctor(machine, env={"CMEM_OFF": "1"})
    assert "unset CMEM_INJECT" in doctor(machine, env={"CMEM_INJECT": "no"})
    assert "exclude setting" in doctor(machine, env={"CMEM_EXCLUDE": "~/shop"})
    assert "holds nothing yet" in doctor(machine, "-p", "shpo")


def test_the_wiring_of_an_agent(machine):
    machine.run("install", "claude")
    assert "Claude Code has cmem's hooks" in doctor(machine)
    assert "another memory" in doctor(machine, code=1, env={"CMEM_HOME": str(machine.root / "other")})
    file = machine.home / ".claude/settings.json"
    file.write_text(file.read_text().replace("/bin/python", "/gone/python"))
    assert "which is not there" in doctor(machine, code=1)


def test_the_summarisers_last_error(machine, used):
    machine.run("config", "set", "summary.provider", "command")
    machine.run("config", "set", "summary.command", "false")
    machine.run("import", "--summarise")
    assert "the summariser (command) last failed" in doctor(machine, code=1)


def test_the_user_is_not_named(machine):
    (folder := machine.root / "alice").mkdir()
    machine.run("config", "set", "store", machine.root / "media/alice/store")
    text = doctor(machine, code=1, env={"USER": "alice"})
    assert "media/USER" in text and "alice" not in text
    machine.run("config", "unset", "store")
    assert "alice" not in doctor(machine, cwd=folder, env={"USER": "alice"})
