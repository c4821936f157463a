"""`remember` needs no prompt for permission in the real agents, unless the user has said otherwise."""

import json

import pytest

from tests.agents.drivers import DRIVERS
from tests.agents.harness import CMEM, strings

pytestmark = [pytest.mark.agents, pytest.mark.timeout(600)]
PROMPT, NOTE = "Keep what we learned", {"text": "The gateway retries after 5 s"}
CALLS = {
    "claude": {"tool": "mcp__cmem__remember", "input": NOTE},
    "codex": {"tool": "remember", "namespace": "mcp__cmem", "input": NOTE},
    "gemini": {"tool": "mcp_cmem_remember", "input": NOTE | {"wait_for_previous": True}},
}
HEADLESS = {"claude": ["--permission-mode", "manual", "-p"], "codex": ["exec"], "gemini": ["-p"]}
GEMINI_DENIAL = '[[rule]]\nmcpName = "cmem"\ntoolName = "remember"\ndecision = "deny"\npriority = 0\n'


@pytest.fixture
def lab(lab, request):
    name = request.node.callspec.params["name"]
    if name != "claude":
        DRIVERS[name](lab)
    lab.mock.on(PROMPT, CALLS[name], "Finished.")
    return lab


def kept(lab, name, *flags, wrapped=True):
    done = lab.run(*([*CMEM, "start", "--"] if wrapped else []), name, *flags, *HEADLESS[name], PROMPT)
    assert "Finished." in done.stdout
    return [note["body"] for note in lab.machine.json("notes")["notes"]] == [NOTE["text"]]


@pytest.mark.parametrize("wrapped", [True, False], ids=["wrapped", "hooked"])
@pytest.mark.parametrize("name", CALLS)
def test_a_headless_agent_keeps_a_note(claude, lab, name, wrapped):
    if not wrapped:
        lab.machine.run("install", name)
    assert kept(lab, name, wrapped=wrapped)
    assert not wrapped or not list(lab.machine.home.glob(".gemini/policies/*"))
    if name == "gemini":  # headless, it is offered only what is allowed
        tools = strings(lab.mock.request(PROMPT)["tools"])
        assert "mcp_cmem_search" in tools and "mcp_cmem_smart_unfold" not in tools


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("claude", ".claude/settings.json", json.dumps({"permissions": {"deny": ["mcp__cmem__remember"]}})),
        ("claude", ".claude/settings.json", json.dumps({"permissions": {"ask": ["mcp__cmem"]}})),
        ("codex", ".codex/config.toml", '[mcp_servers.cmem]\ncommand = "cmem"\ndisabled_tools = ["remember"]'),
        (
            "codex",
            ".codex/config.toml",
            '[mcp_servers.cmem]\ncommand = "cmem"\ntools.remember.approval_mode = "prompt"',
        ),
        ("gemini", ".gemini/policies/own.toml", GEMINI_DENIAL),
    ],
    ids=["claude-deny", "claude-ask", "codex-disabled", "codex-prompt", "gemini-deny"],
)
def test_the_users_denial_stands(claude, lab, name, file, text):
    path = lab.machine.home / file
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as settings:
        settings.write(f"\n{text}\n")
    assert not kept(lab, name)


@pytest.mark.parametrize("name", ["gemini"])
@pytest.mark.parametrize("tool", ["remember", "search"])
def test_geminis_policy_flag_is_added_to(lab, name, tool):
    path = lab.machine.root / "own.toml"
    path.write_text(GEMINI_DENIAL.replace("remember", tool))
    assert kept(lab, name, "--policy", path) == (tool != "remember")


@pytest.mark.parametrize("name", ["codex"])
def test_codex_without_a_profile_keeps_a_note(lab, name):
    (lab.machine.folder / ".codex").mkdir()
    (lab.machine.folder / ".codex" / "config.toml").write_text('developer_instructions = "OURS"')
    assert not kept(lab, name, "-c", 'mcp_servers.cmem.disabled_tools=["remember"]')
    assert kept(lab, name)
