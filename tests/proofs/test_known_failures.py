"""Failures that other agent-memory tools have had, where no test of one area meets them."""

import json
import random
import time

from cmem.record import catch_up
from tests.claude_files import Conversation
from tests.proofs.opened import exported, holding
from tests.proofs.warm import Command

DECISION = ("We decided to store prices as integer cents because floats round badly.", "Agreed: integer cents.")


def use_tool(talk, name, arguments, output, failed=False, **metadata):
    call = {"type": "tool_use", "id": f"call{len(talk.lines)}", "name": name, "input": arguments}
    talk.line("assistant", {"id": f"m{len(talk.lines)}", "role": "assistant", "content": [call]})
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": output, "is_error": failed}
    talk.line("user", {"role": "user", "content": [result]}, toolUseResult=metadata)


def test_a_tool_call_is_never_touched(machine):
    machine.chat(("Fix cart.py", "Fixed."))
    assert Conversation(machine).hook("PreToolUse", tool_name="Read", tool_input={"file_path": "cart.py"}) == {}


def test_a_bug_in_the_stop_hook_neither_blocks_the_agent_nor_loses_the_turn(machine):
    talk = Conversation(machine).turn("first")

    def broken():
        catch_up.take = None

    done = Command(machine, ["hook", "claude"], talk.event("Stop"), prepare=broken).result()
    assert done.returncode == 0 and list(json.loads(done.stdout)) == ["systemMessage"]
    assert machine.prompts() == ["first"]


def test_a_log_in_notice_is_no_summary_and_the_next_session_is_told(machine):
    machine.run("config", "set", "summary.provider", "command")
    machine.run("config", "set", "summary.command", "echo Please log in to zanzibar")
    talk = Conversation(machine)
    talk.hooked_turn(*DECISION)
    talk.hook("SessionEnd")
    machine.run("job")
    answer = Conversation(machine).hook("SessionStart", source="startup")
    assert "summariser" in answer["systemMessage"]
    assert "integer cents" in answer["hookSpecificOutput"]["additionalContext"]
    assert holding(machine, "zanzibar") == {"config.json"}


def test_a_half_written_last_line_is_stored_once_it_is_whole(machine):
    talk = Conversation(machine).turn("explain", "the whole answer")
    whole = talk.path.read_bytes()
    talk.path.write_bytes(whole[:-40])
    talk.hook("Stop", last_assistant_message="the whole answer")
    talk.path.write_bytes(whole)
    talk.hooked_turn("next")
    assert exported(machine) == [(1, "explain"), (2, "next")]
    assert machine.run("export").stdout.count("the whole answer") == 1


def test_the_brief_does_not_feed_on_itself(machine):
    machine.chat(DECISION)
    for _ in range(5):
        talk = Conversation(machine)
        brief = talk.injected()
        talk.hooked_turn(f"{brief}\nGo on", f"I was told:\n{brief}\nDone.")
        assert brief.count("floats round badly") == 1
    assert machine.run("export").stdout.count("floats round badly") == 1


def test_the_output_of_our_own_search_keeps_no_copy(machine):
    machine.chat(("The staging host is zanzibar", "Noted."))
    talk, shown = Conversation(machine), machine.run("search", "staging").stdout
    talk.ask("look it up")
    use_tool(talk, "Bash", {"command": "cmem search staging; exit 1"}, f"Exit code 1\n{shown}", failed=True)
    use_tool(talk, "mcp__cmem__search", {"query": "staging"}, shown)
    talk.answer("Found it.")
    machine.run("import")
    machine.run("forget", machine.hits("zanzibar", "--type", "turn")[0]["id"])
    machine.run("import")
    assert holding(machine, "zanzibar") == set()


def test_decisions_from_two_branches_are_shared_and_say_where_from(machine):
    repository = machine.repository("shop")
    Conversation(machine).hooked_turn(*DECISION)
    machine.git("worktree", "add", "-b", "trial", tree := machine.home / "trial", cwd=repository)
    assert "floats round" in machine.run("context", cwd=tree).stdout
    assert "main" in machine.run("show", machine.hits("floats", "--type", "turn")[0]["id"], cwd=tree).stdout


def test_arguments_after_the_agent_are_its_own_and_a_missing_transcript_is_told(machine):
    (agent := machine.root / "gemini").write_text('#!/bin/sh\necho "$@"\n')
    agent.chmod(0o755)
    assert machine.run("start", agent, "--help").stdout == "--help\n"
    done = machine.run("start", agent, "--resume", "-p", "--budget")
    assert "--resume -p --budget" in done.stdout and "no transcript of Gemini CLI turned up" in done.stderr


def test_an_old_decision_is_found_unless_the_range_leaves_it_out(machine):
    machine.chat(DECISION, days_ago=120)
    assert machine.hits("cents") and machine.hits("cents", "--since", "200d", "--until", "100d")
    assert machine.hits("cents", "--since", "90d") == []


def test_the_index_follows_a_file_that_is_replaced_by_a_rename(machine):
    machine.chat(("about okapis", "ok"), ("about zebras", "ok"))
    (file,) = machine.session_files()
    first, second = file.read_bytes().splitlines(keepends=True)
    for content, found, gone in ((first, "okapis", "zebras"), (second, "zebras", "okapis")):
        (new := file.with_name(".new")).write_bytes(content)
        new.replace(file)
        assert machine.hits(found) and not machine.hits(gone)


def test_a_token_is_kept_from_nowhere(machine):
    token, talk = "ghp_" + "aB3dE5" * 6, Conversation(machine)
    talk.ask(f"push with {token}")
    command = {"command": f"git push https://{token}@example.invalid/x", "description": token}
    use_tool(talk, "Bash", command, f"Exit code 1\nbad token {token}", True, stderr=token, nested={"token": token})
    talk.answer(f"The token {token} was refused.")
    talk.hook("Stop")
    assert machine.hits("refused")
    assert holding(machine, "aB3dE5aB3") == set() and holding(machine, "bad token")


def test_pruning_frees_the_disk(machine):
    def used():
        return sum(path.stat().st_size for path in machine.cmem_home.rglob("*") if path.is_file())

    chance = random.Random(1)
    machine.chat(*((f"step {n}", chance.randbytes(2000).hex(" ", 3)) for n in range(20)), days_ago=60)
    before = used()
    machine.run("prune", "--older-than", "30d")
    assert used() < before / 10


def test_a_session_leaves_the_repository_as_it_was(machine):
    def files():
        return {path: path.stat().st_mtime_ns for path in machine.folder.rglob("*")}

    machine.repository("shop")
    before, talk = files(), Conversation(machine)
    talk.injected()
    talk.hooked_turn(*DECISION)
    talk.hook("SessionEnd")
    for args in (["start", "true"], ["job"], ["search", "cents"], ["context"], ["status"]):
        machine.run(*args)
    assert files() == before


def test_an_earlier_turn_imported_later_takes_its_own_place(machine):
    talk = Conversation(machine).turn("old", at=time.time() - 86400 * 9).turn("new")
    machine.run("import", talk.path, "--since", "2d")
    machine.run("import", talk.path)
    assert exported(machine) == [(1, "old"), (2, "new")]


def test_a_stopped_session_that_never_ended_is_recorded_when_it_is_resumed_wrapped(machine):
    talk = Conversation(machine)
    talk.hooked_turn("first")
    machine.run("stop")
    talk.hooked_turn("private")
    (before := machine.root / "event").write_text(talk.event("SessionStart", source="resume"))
    kept = talk.path.read_bytes()
    talk.turn("public again", at=time.time() + 5).path.rename(later := machine.root / "later")
    talk.path.write_bytes(kept)
    (agent := machine.root / "claude").write_text(
        f"#!/bin/sh\ncmem hook claude <'{before}'\ncp '{later}' '{talk.path}'\n"
    )
    agent.chmod(0o755)
    machine.run("start", agent)
    assert machine.prompts() == ["first", "public again"]
