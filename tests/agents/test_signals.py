"""What agents write down beside the conversation is read, redacted, stored and exported."""

import json
import uuid

import pytest

from cmem.agents.turns import MAX_SIGNALS, TurnBuilder
from cmem.model import Signal
from tests.claude_files import Conversation

PLAN = "# Cart storage\n\nKeep carts in MongoDB, one document each."
REFUSED = "The user doesn't want to proceed with this tool use. "
OPENING = (
    f"Implement the following plan:\n\n{PLAN}\n\nIf you need specific details from before exiting plan mode "
    "(like exact code snippets), read the full transcript at: /x.jsonl\n\nUser feedback on this plan: Never use mocks."
)
QUESTION = {"id": "q", "question": "Which broker?", "options": [{"label": "Kafka"}, {"label": "NATS (Recommended)"}]}


def exported(machine):
    lines = map(json.loads, machine.run("export").stdout.splitlines())
    return [line for line in lines if line["role"] == "user"]


def signals(machine, kind):
    """For each turn, the text, detail and key of its signals of one kind."""
    turns = (line["cmem"].get("signals", ()) for line in exported(machine))
    return [[(each["text"], each["detail"], each["key"]) for each in turn if each["kind"] == kind] for turn in turns]


def import_codex(machine, *tasks):
    """Each task is a prompt, and then the payloads of its lines."""
    payloads = [{"id": str(uuid.uuid4()), "cwd": str(machine.folder), "source": "cli", "git": {"branch": "main"}}]
    for prompt, *rest in tasks:
        payloads += [
            {"type": "task_started", "turn_id": str(uuid.uuid4())},
            {"type": "user_message", "message": prompt},
        ]
        payloads += rest
    path = machine.root / "rollout-1.jsonl"
    with path.open("w") as file:
        for payload in payloads:
            channel = "session_meta" if "cwd" in payload else "response_item" if "call_id" in payload else "event_msg"
            print(json.dumps({"timestamp": "2026-12-01T10:00:00Z", "type": channel, "payload": payload}), file=file)
    machine.run("import", path)


def called(name, arguments, output):
    call = {"call_id": uuid.uuid4().hex}
    yield {"type": "function_call", "name": name, "arguments": json.dumps(arguments), **call}
    yield {"type": "function_call_output", "output": output, **call}


def test_a_plan_has_its_verdict_and_stays_in_the_reply(machine):
    session = Conversation(machine)
    session.ask("Plan how carts are stored.")
    session.tool("ExitPlanMode", {"plan": PLAN}, REFUSED + "the user said:\nToo much to operate.", True)
    session.tool("ExitPlanMode", {"plan": "Use Postgres."}, "User has approved your plan.")
    session.answer("Starting.")
    session.imported()
    assert machine.prompts() == ["Plan how carts are stored.", "Too much to operate."]
    assert signals(machine, "plan") == [[(PLAN, "refused", "")], [("Use Postgres.", "approved", "")]]
    assert machine.hits("MongoDB")
    assert "MongoDB" not in machine.run("context").stdout


def test_a_plan_that_opens_a_session_is_the_agents_and_loses_the_words_around_it(machine):
    session = Conversation(machine)
    session.line("user", {"role": "user", "content": OPENING}, planContent=PLAN)
    session.answer("Written.")
    session.turn("Implement the following plan:\nfirst rename it, then test it").imported()
    plan, typed = exported(machine)
    assert (plan["content"], plan["cmem"]["speaker"]) == (f"{PLAN}\n\nNever use mocks.", "agent")
    assert signals(machine, "feedback") == [[("Never use mocks.", "", "")], []]
    assert "speaker" not in typed["cmem"]
    assert not machine.hits("transcript snippets")


def test_claudes_tasks_answers_commits_titles_and_recaps(machine):
    session = Conversation(machine)
    session.ask("Set up the queue.")
    session.tool("TaskCreate", {"subject": "Write the worker"}, "Task #1 created successfully")
    result = {"questions": [QUESTION], "answers": {"Which broker?": "Kafka"}}
    session.tool("AskUserQuestion", {"questions": [QUESTION]}, toolUseResult=result)
    session.answer("Planned.")
    session.write({"type": "ai-title", "aiTitle": "Queue setup"})
    session.ask("Go on.")
    session.write({"type": "ai-title", "aiTitle": "Queue setup"})
    session.tool("TaskUpdate", {"taskId": "1", "status": "completed"})
    session.run("git commit -am 'Add the worker'", "[main (root-commit) 3f2a9c1] Add the worker\n 1 file changed")
    session.run("cat notes.txt", "[main 1234567] Only a file's text")
    session.answer("Committed.")
    session.write({"type": "system", "subtype": "away_summary", "content": "It is in. (turn off recaps in /config)"})
    session.imported()
    assert signals(machine, "step") == [[("Write the worker", "pending", "1")], [("", "completed", "1")]]
    assert signals(machine, "answer") == [[("Which broker?", "Kafka", "")], []]
    assert signals(machine, "commit") == [[], [("Add the worker", "", "3f2a9c1")]]
    assert signals(machine, "title") == [[("Queue setup", "", "")], []]
    assert signals(machine, "recap") == [[], [("It is in.", "", "")]]


def test_a_turn_is_cut_short_only_if_the_agent_did_not_go_on(machine):
    session = Conversation(machine)
    for ending in (session.interrupt, session.hit_the_limit):
        session.ask("Go.")
        ending()
    session.ask("Again.")
    session.hit_the_limit()
    session.answer("It went through after all.")
    session.ask("And the rest.")
    session.edit("a.py")
    session.imported()
    assert signals(machine, "cut") == [[("", "interrupt", "")], [("", "limit", "")], [], [("", "crash", "")]]
    session.write({"type": "system", "subtype": "turn_duration"})
    session.imported()
    assert signals(machine, "cut")[-1] == []


def test_codexs_plans_tasks_answers_branch_and_limit(machine):
    secret = {"id": "s", "question": "The password?", "isSecret": True}
    answers = json.dumps({"answers": {"q": {"answers": ["NATS (Recommended)"]}, "s": {"answers": ["hunter2"]}}})
    import_codex(
        machine,
        [
            "Plan the queue.",
            *called("request_user_input", {"questions": [QUESTION, secret]}, answers),
            {"type": "item_completed", "item": {"type": "Plan", "id": "p", "text": PLAN}},
            {"type": "task_complete"},
        ],
        [
            "Implement the plan.",
            *called("update_plan", {"plan": [{"step": "Old", "status": "pending"}] * 2}, "Plan updated"),
            *called("update_plan", {"plan": [{"step": "Worker", "status": "in_progress"}]}, "Plan updated"),
            *called("shell", {"cmd": "git switch -c queue"}, "Exit code: 0\nOutput:\nSwitched to a new branch 'queue'"),
            {"type": "turn_aborted", "reason": "interrupted"},
        ],
        ["Go on.", {"type": "error", "codex_error_info": "usage_limit_exceeded"}, {"type": "task_complete"}],
    )
    assert signals(machine, "answer")[0] == [("Which broker?", "NATS", "")]
    assert "hunter2" not in machine.run("export").stdout
    assert signals(machine, "plan")[0] == [(PLAN, "approved", "")]
    assert signals(machine, "step")[1] == [("Worker", "in_progress", "")]
    assert signals(machine, "cut") == [[], [("", "interrupt", "")], [("", "limit", "")]]
    assert [line["cmem"]["branch"] for line in exported(machine)] == ["main", "queue", "queue"]


def test_signals_are_redacted_and_survive_an_export(machine):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    session = Conversation(machine)
    session.ask("Rotate the token.")
    todos = [{"content": f"Revoke {token} <private>for Halyard</private>", "status": "pending"}]
    session.tool("TodoWrite", {"todos": todos})
    session.answer("<private>")
    session.tool("ExitPlanMode", {"plan": "Buy Halyard."}, "User has approved your plan.")
    session.answer("Halyard is next.</private> Done.")
    session.imported()
    first = machine.run("export").stdout
    assert signals(machine, "step") == [[("Revoke [redacted]", "pending", "")]]
    assert "Halyard" not in first
    other = {"CMEM_HOME": str(machine.root / "other")}
    machine.run("import", "-", stdin=first, env=other)
    assert machine.run("export", "-p", "shop", env=other).stdout == first


@pytest.mark.parametrize("private", [True, False])
def test_a_recap_does_not_retell_what_was_private_or_forgotten(machine, private):
    session = Conversation(machine)
    session.turn("Draft the <private>Halyard</private> notice." if private else "Draft the Halyard notice.")
    session.turn("Fix the footer.")
    session.write({"type": "system", "subtype": "away_summary", "content": "Drafted the Halyard notice."})
    session.imported()
    if not private:
        machine.run("forget", machine.hits("draft notice", "--type", "change")[0]["id"], "--yes")
    assert "Halyard" not in machine.run("export").stdout + machine.run("context").stdout


def test_a_turn_stored_without_signals_gains_them_from_its_transcript_once(machine):
    session = Conversation(machine)
    session.ask("Fix the total.")
    session.run("pytest | tail -3", "FAILED tests/test_a.py::test_total - assert 1 == 2\n1 failed")
    session.answer("One still fails.")
    elsewhere = {"CMEM_HOME": str(machine.root / "other")}
    machine.run("import", session.path, env=elsewhere)
    prompt, reply = map(json.loads, machine.run("export", env=elsewhere).stdout.splitlines())
    prompt["cmem"] |= {"signals": [], "revision": len(prompt["content"] + reply["content"]) + 2}  # as it was counted
    prompt["cmem"]["actions"][0]["excerpt"] = ""
    machine.run("import", "-", stdin=f"{json.dumps(prompt)}\n{json.dumps(reply)}\n")
    assert "test_total" not in machine.run("context").stdout
    session.imported()
    assert machine.prompts() == ["Fix the total."]
    assert "test_total" in machine.run("context").stdout
    stored = [path.read_bytes() for path in machine.session_files()]
    session.imported()
    assert [path.read_bytes() for path in machine.session_files()] == stored


def test_a_turn_keeps_only_its_latest_signals():
    turn = TurnBuilder("origin", 0, "prompt")
    for number in range(3 * MAX_SIGNALS):
        turn.step(str(number), "A task", "pending")
    kept = turn.draft().signals
    assert (len(kept), kept[-1]) == (MAX_SIGNALS, Signal("step", "A task", "pending", str(3 * MAX_SIGNALS - 1)))
