"""Model summaries as the user meets them: through import, status, the brief and the hooks."""

import json
import shlex
import sys
import threading

from cmem import disk
from tests.summarise.support import Raw, good_answer
from tests.support import wait_for

TURNS = [(f"Question {number} about marmalade", f"Answer {number}.") for number in range(1, 11)]
BACKGROUND = {"CMEM_BACKGROUND": "true"}


def transcript(machine, source):
    """A finished Claude Code session of one turn, and the payload of the hook that ends it."""
    path = machine.root / f"{source}.jsonl"
    common = {"sessionId": source, "cwd": str(machine.folder), "timestamp": "2026-01-05T10:00:00Z"}
    reply = {"role": "assistant", "id": "m", "stop_reason": "end_turn", "content": [{"type": "text", "text": "Done."}]}
    lines = [
        {"type": "user", "uuid": f"{source}-1", "message": {"role": "user", "content": "Make 1 marmalade"}},
        {"type": "assistant", "uuid": f"{source}-2", "parentUuid": f"{source}-1", "message": reply},
    ]
    path.write_text("".join(json.dumps(common | line) + "\n" for line in lines))
    event = {"hook_event_name": "SessionEnd", "session_id": source, "cwd": str(machine.folder)}
    return json.dumps(event | {"transcript_path": str(path)})


def wait_for_the_job(machine):
    with disk.locked(machine.cmem_home / "state" / "locks" / "job.lock", 120):
        pass


def test_import_calls_a_model_only_when_asked(machine, model):
    chat = machine.chat(*TURNS)
    machine.run("job")
    assert not model.requests
    assert "about 3 model calls" in machine.run("import", chat, "-p", "shop", "--summarise").stderr
    assert model.batches == [[1, 2, 3, 4], [5, 6, 7, 8], [9, 10]]
    assert "Chose quince9" in machine.run("context").stdout
    assert machine.json("search", "quince5")["hits"]
    assert "3 of 50" in machine.run("status").stdout
    assert not machine.files_holding("quince")


def test_a_failure_shows_in_status_and_turns_stay_searchable(machine, model):
    model.answer = Raw(429)
    chat = machine.chat(*TURNS)
    assert "HTTP 429" in machine.run("import", chat, "-p", "shop", "--summarise").stderr
    assert "HTTP 429" in " ".join(machine.json("status")["problems"])
    assert machine.json("search", "marmalade")["hits"]
    model.answer = good_answer
    machine.run("import", chat, "-p", "shop", "--summarise")
    assert not machine.json("status")["problems"]


def test_forgetting_a_turn_takes_what_the_model_made_of_it(machine, model):
    def echo(material):  # a later summary repeats an earlier turn, by way of the running summary
        seen = "damson" in str(material)
        return good_answer(material) | {"topic": "About damson" if seen else "Nothing"}

    model.answer = echo
    chat = machine.chat(("Plant a damson", "Planted."), *TURNS[:5])
    machine.run("import", chat, "-p", "shop", "--summarise")
    assert "damson" in str(model.materials[1]["so_far"])
    (hit,) = [hit for hit in machine.json("search", "planted")["hits"] if hit["kind"] == "turn"]
    machine.run("forget", hit["id"])
    assert "damson" not in machine.run("export").stdout + machine.run("context").stdout


def test_a_hook_does_not_wait_for_the_model(machine, model):
    release = threading.Event()
    model.answer = lambda material: release.wait(120) and good_answer(material)
    machine.run("config", "set", "summary.timeout", "120")
    try:
        machine.run("hook", "claude", stdin=transcript(machine, "one"), env=BACKGROUND)
        wait_for(lambda: model.requests)
        assert "quince" not in machine.run("context").stdout
    finally:
        release.set()
        wait_for_the_job(machine)
    assert "Chose quince1" in machine.run("context").stdout


def test_a_summariser_that_fires_the_hooks_is_not_recorded(machine, shop):
    calls, event = machine.root / "calls", machine.root / "event"
    event.write_text(transcript(machine, "summariser"))
    hook = shlex.join([sys.executable, "-m", "cmem", "hook", "claude"])
    answer = json.dumps(good_answer({"turns": [{"turn": 1}]}))
    shop.set(provider="command", timeout=120, command=f"{hook} <{event}; echo call >>{calls}; echo '{answer}'")
    machine.run("hook", "claude", stdin=transcript(machine, "one"), env=BACKGROUND)
    wait_for(calls.exists)
    wait_for_the_job(machine)
    machine.run("job")
    assert calls.read_text() == "call\n"
    assert machine.json("status")["sessions"] == 1
