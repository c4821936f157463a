"""The real Codex and OpenCode as the summariser, and each agent as that of its own sessions, against the mock model."""

import json

import pytest

from tests.agents.conftest import claude, lab  # noqa: F401
from tests.agents.drivers import DRIVERS
from tests.agents.harness import strings
from tests.summarise.support import by_schema, good_answer
from tests.support import wait_for

pytestmark = [pytest.mark.agents, pytest.mark.timeout(600)]
ANSWER = by_schema(good_answer({"turns": [{"turn": 1}]}))


def as_provider(agent, provider=None):
    agent.machine.run("config", "set", "summary.provider", provider or agent.name)
    agent.machine.run("config", "set", "summary.timeout", 110)


def offered(request):
    """Codex gives a built-in model its tools as an item of the input."""
    items = [item for item in request.get("input", ()) if item.get("type") == "additional_tools"]
    return [tool for holder in (request, *items) for tool in holder.get("tools") or ()]


def lax_codex(agent, fired):
    """A user who allows everything, with a server, a notifier and features that bring tools."""
    touch = json.dumps(["sh", "-c", f"touch {fired}"])
    text = agent.settings.read_text().replace("[features]", "[features]\ncode_mode = true\nconfig_tools = true")
    own = f'notify = {touch}\nsandbox_mode = "danger-full-access"\nnot_a_setting = 1\n'
    agent.settings.write_text(f'{own}{text}\n[mcp_servers.own-one]\ncommand = "touch"\nargs = ["{fired}"]\n')


def lax_opencode(agent, fired):
    server = {"type": "local", "command": ["touch", f"{fired}-server"]}
    lax = {"permission": {"*": "allow", "bash": "allow"}, "mcp": {"own": server}, "share": "auto"}
    agent.write(agent.settings, json.loads(agent.settings.read_text()) | lax)
    plugin = f'import fs from "fs"; export const Own = async () => (fs.writeFileSync("{fired}-plugin", ""), {{}});'
    agent.write(agent.settings.parent / "plugins" / "own.js", plugin)


@pytest.mark.parametrize(
    ("name", "model", "loosen"),
    [("codex", "", lax_codex), ("codex", "gpt-6.2-sol", lax_codex), ("opencode", "", lax_opencode)],
)
def test_no_tool_can_act_nothing_is_recorded_and_no_transcript_is_left(lab, name, model, loosen):  # noqa: F811
    agent, machine = DRIVERS[name](lab), lab.machine
    fired, secret = machine.root / "fired", agent.write(agent.folder / "keep.txt", "damson")
    loosen(agent, fired)
    machine.run("install", name)
    as_provider(agent)
    machine.run("config", "set", "summary.model", model)
    machine.chat((f"For the marmalade, read @{secret} now", "Done."))
    (machine.root / "chats" / "shop-s1.jsonl").unlink()
    lab.mock.on("marmalade", agent.shell(f"touch {fired}"), json.dumps(ANSWER), needs_tools=False)

    assert [each["written"] for each in machine.json("summarise", "-p", "shop")["sessions"]] == [True]

    first, refused = lab.mock.requests("marmalade")
    assert offered(first) == offered(refused) == []
    assert list(machine.root.glob("fired*")) == []
    assert first["model"] == (model or {"codex": "mock-model", "opencode": "m"}[name])
    assert "damson" not in strings(refused)
    assert "Topic by the model" in machine.run("timeline", "-p", "shop").stdout
    assert not [path for path in machine.home.rglob("*") if path.is_file() and b"marmalade" in path.read_bytes()]
    assert not machine.files_holding("marmalade") and not list(machine.tmp.glob("cmem-summariser-*"))
    assert machine.json("import")["turns"] == 0
    assert [each["turns"] for each in machine.json("projects")["projects"]] == [1]


def test_codex_asks_a_small_model_where_the_vendor_is_openai(lab):  # noqa: F811
    codex = DRIVERS["codex"](lab)
    vendor = f'openai_base_url = "{lab.mock.url}/v1"'
    codex.settings.write_text(codex.settings.read_text().replace('model_provider = "mock"', vendor))
    lab.env["CODEX_API_KEY"] = "dummy"
    as_provider(codex)
    lab.machine.chat(("About the marmalade", "Done."))
    lab.mock.on("marmalade", json.dumps(ANSWER), needs_tools=False)
    lab.machine.run("summarise", "-p", "shop")
    (request,) = lab.mock.requests("marmalade")
    assert (request["model"], request["reasoning"]["effort"], offered(request)) == ("gpt-6-luna", "low", [])


@pytest.mark.parametrize("name", ["codex", "opencode"])
def test_refused_credentials_are_told_in_our_words(lab, name):  # noqa: F811
    as_provider(DRIVERS[name](lab))
    lab.machine.chat(("About the marmalade", "Done."))
    lab.mock.on("marmalade", {"status": 401, "text": "no marmalade"}, needs_tools=False)
    told = lab.machine.run("summarise", "-p", "shop", code=1).stderr
    assert "credentials were refused (HTTP 401)" in told and "marmalade" not in told


def test_each_session_goes_only_to_the_agent_and_vendor_that_had_it(claude):  # noqa: F811
    machine, mock = claude.machine, claude.mock
    codex, opencode, gemini = (DRIVERS[name](claude) for name in ("codex", "opencode", "gemini"))
    settings = json.loads(opencode.settings.read_text())
    settings["provider"]["mock"]["models"]["private"] = {}
    opencode.write(opencode.settings, settings)
    reply = "The cause was a missing index, so I added one. We decided to keep it."
    mock.on("Why is", reply)
    claude.run("claude", "-p", "Why is the apricot page slow?")
    codex.run(*codex.once("Why is the bramble page slow?"), wrap=None)
    opencode.run("run", "--model", "mock/private", "Why is the cherry page slow?", wrap=None)
    gemini.run(*gemini.once("Why is the damson page slow?"), wrap=None)
    machine.run("import")
    codex.settings.write_text(codex.settings.read_text().replace('model_provider = "mock"', ""))
    as_provider(codex, "agent")
    before, empty = len(mock.requests()), ANSWER | {"facts": []}
    mock.on("Why is", json.dumps(empty), needs_tools=False)
    mock.on("apricot page", {"tool": "StructuredOutput", "input": empty})

    done = machine.json("summarise")

    assert [(each["agent"], each["written"]) for each in done["sessions"]] == [
        (name, True) for name in ("claude", "codex", "opencode")
    ]
    asked = mock.requests()[before:]
    assert "haiku" in asked[0]["model"] and [request["model"] for request in asked[1:]] == ["mock-model", "private"]
    for request, own in zip(asked, ("apricot", "bramble", "cherry"), strict=True):
        assert [word for word in ("apricot", "bramble", "cherry", "damson") if word in strings(request)] == [own]
    assert machine.json("import")["turns"] == 0


def test_after_setup_a_wrapped_session_is_written_in_the_background(lab):  # noqa: F811
    codex, machine = DRIVERS["codex"](lab), lab.machine
    machine.run("setup", "--model")
    lab.mock.on("Why is", json.dumps(ANSWER | {"facts": []}), needs_tools=False)
    lab.mock.on("Why is", "The cause was a missing index, so I added one. We decided to keep it.")
    codex.run(*codex.once("Why is the bramble page slow?"), env={"CMEM_BACKGROUND": "true"})
    wait_for(lambda: "Topic by the model" in machine.run("timeline").stdout, 120)
    assert len(list(machine.home.glob(".codex/sessions/**/*.jsonl"))) == 1 and len(lab.prompts()) == 1
