"""Gemini CLI's chats, launch and settings, without Gemini CLI."""

import hashlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from cmem.agents.gemini import AGENT
from tests.agents.harness import SAMPLES
from tests.agents.offline import BRIEF, CMEM, apply, located, planned
from tests.agents.reading import drafts, json_lines, pairs, read

FOLDER = "/gone/my shop"
DIGEST = hashlib.sha256(FOLDER.encode()).hexdigest()
HEADER = {"sessionId": "s", "projectHash": DIGEST, "startTime": "2026-05-07T18:00:00Z"}


def said(kind, second, content, **fields):
    stamp = f"2026-05-07T18:00:{second:02}Z"
    return {"id": f"{kind}{second}{content}", "timestamp": stamp, "type": kind, "content": content, **fields}


def replayed(kind, second, text):
    return said(kind, second, [{"text": text}])


@pytest.fixture
def home(machine, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(machine.root / "moved"))
    return machine.root / "moved" / ".gemini"


def chat(home, *messages, project="shop", name="session-1.jsonl"):
    return json_lines(home / "tmp" / project / "chats" / name, [HEADER, *messages])


def test_a_replay_without_a_summary_doubles_nothing_and_a_real_repeat_counts(home):
    first = [said("user", 1, "yes"), said("gemini", 2, "one")]
    replay = [replayed("user", 9, "yes"), replayed("gemini", 9, "one"), {"$patch": {"removeIds": ["user1yes"]}}]
    path = chat(home, *first, *replay, said("user", 9, "yes"), said("gemini", 10, "two"))
    assert pairs("gemini", path) == [("yes", "one"), ("yes", "two")]


def test_a_prompt_after_an_interrupted_turn_is_no_replay(home):
    closing = replayed("gemini", 9, "[interrupted]")
    path = chat(home, said("user", 1, "go"), closing, said("user", 9, "stop"), said("gemini", 9, "Stopped"))
    assert pairs("gemini", path) == [("go", ""), ("stop", "Stopped")]


def test_an_old_chat_keeps_its_origins_when_gemini_converts_it(home, tmp_path):
    messages = [
        said("user", 1, "see @a.py\n--- Content from referenced files ---\nimport os"),
        said("gemini", 2, "Seen"),
    ]
    (tmp_path / "old.json").write_text(json.dumps({**HEADER, "messages": messages}, indent=2))
    assert drafts("gemini", tmp_path / "old.json") == drafts("gemini", chat(home, *messages))
    assert pairs("gemini", tmp_path / "old.json") == [("see @a.py", "Seen")]


def test_a_failed_command_has_its_status_and_our_tools_are_left_out(home):
    output = "<untrusted_context>\nOutput: Exit Code: 0\nno module x\nExit Code: 2\n</untrusted_context>"
    result = [{"functionResponse": {"response": {"output": output}}}]
    calls = [
        {"id": "a", "name": "run_shell_command", "args": {"command": "make"}, "status": "success", "result": result},
        {"id": "b", "name": "mcp_cmem_search", "args": {}, "status": "success"},
    ]
    (turn,) = drafts("gemini", chat(home, said("user", 1, "build"), said("gemini", 2, "", toolCalls=calls)))
    assert (turn.actions, turn.finished) == ((("command", "make", 2, "no module x"),), False)


@pytest.mark.parametrize("clue", ["marker", "registry", "trust", "own path", "neighbour"])
def test_the_folder_is_recovered_from_any_clue(home, clue):
    edit = said("gemini", 2, "", toolCalls=[{"name": "replace", "args": {"file_path": f"{FOLDER}/src/a.py"}}])
    path = chat(home, said("user", 1, "hi"), *[edit] * (clue == "own path"), project=DIGEST)
    if clue == "marker":
        (path.parent.parent / ".project_root").write_text(FOLDER)
    elif clue == "registry":
        (home / "projects.json").write_text(json.dumps({"projects": {"/other": "a", FOLDER: "b"}}))
    elif clue == "trust":
        (home / "trustedFolders.json").write_text(json.dumps({FOLDER: "TRUST_FOLDER"}))
    elif clue == "neighbour":
        chat(home, edit, project=DIGEST, name="session-2.jsonl")
    assert read("gemini", path)[0].source.folder == FOLDER


@pytest.mark.parametrize(("project", "name"), [("shop", "shop"), (DIGEST, "")])
def test_without_a_clue_the_projects_name_will_do(home, project, name):
    path = chat(home, said("user", 1, "hi"), project=project)
    source = read("gemini", path)[0].source
    assert (source.folder, source.project, list(AGENT.history(os.environ))) == ("", name, [path])


def test_the_runs_extension_serves_no_other_gemini(home):
    plan, _ = planned("gemini", "-e", "none", "-p", "hi")
    extension = Path(plan.litter[0])
    assert plan.argv == ["gemini", "-e", "none", "-p", "hi", "--extensions", extension.name]
    assert extension.parent == home / "extensions" and extension.is_symlink()
    assert (extension / f"{plan.env['CMEM_GEMINI']}.md").read_text().startswith(BRIEF)
    command = json.loads((extension / "hooks/hooks.json").read_text())["hooks"]["BeforeAgent"][0]["hooks"][0]["command"]
    assert subprocess.run(["sh", "-c", command], env={"CMEM_GEMINI": "other"}).returncode == 0
    assert subprocess.run(["sh", "-c", command], env=plan.env, capture_output=True).returncode == 127


def test_two_runs_in_one_folder_each_find_their_own_chats_without_a_brief(home):
    runs = [planned("gemini", brief="", mcp=False) for _ in range(2)]
    contexts = [Path(plan.litter[0], f"{plan.env['CMEM_GEMINI']}.md").read_text() for plan, _ in runs]
    paths = [chat(home, said("user", 1, text), name=f"session-{n}.jsonl") for n, text in enumerate([*contexts, "hi"])]
    assert [located("gemini", trail) for _, trail in runs] == [paths[:1], paths[1:2]]


def test_uninstall_restores_settings_that_have_comments(home):
    text = '{\n  // mine\n  "mcpServers": {"docs": {"command": "d"}},\n  "theme": "dark"\n}\n'
    home.mkdir(parents=True)
    (home / "settings.json").write_text(text)
    apply(AGENT.install(CMEM, os.environ))
    assert AGENT.install(CMEM, os.environ) == [] and AGENT.installed(os.environ) == CMEM
    apply(AGENT.uninstall(os.environ))
    assert (home / "settings.json").read_text() == text and AGENT.installed(os.environ) is None


def test_a_hooks_prompt_is_what_the_user_typed():
    events = [AGENT.event(json.loads(line), {}) for line in (SAMPLES / "gemini/hooks.jsonl").read_text().splitlines()]
    assert [event.prompt for event in events if event.kind == "prompt"][-1] == "Remind me where we stopped"
    assert [event.cause for event in events if event.kind == "start"] == ["startup", "compact", "clear", "resume"]
