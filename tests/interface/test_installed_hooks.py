"""What the first release's `install claude` wrote into a user's settings still works."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.claude_files import Conversation

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "SessionEnd")


@pytest.fixture
def settings(machine):
    """Spelled out, and not made by today's `install`."""
    words = [f"CMEM_HOME={machine.cmem_home}", sys.executable, "-P", "-m", "cmem"]
    hook = {"type": "command", "command": f"/usr/bin/env {shlex.join(words)} hook claude", "timeout": 10}
    server = {"type": "stdio", "command": "/usr/bin/env", "args": [*words, "mcp"]}
    path = machine.home / ".claude" / "settings.json"
    path.parent.mkdir()
    path.write_text(json.dumps({"model": "opus", "hooks": {event: [{"hooks": [hook]}] for event in EVENTS}}))
    (machine.home / ".claude.json").write_text(json.dumps({"theme": "dark", "mcpServers": {"cmem": server}}))
    return path


def test_they_record_a_turn_and_brief_the_next_session(machine, settings):
    def fire(talk, event, **fields):
        command = json.loads(settings.read_text())["hooks"][event][0]["hooks"][0]["command"]
        env = {name: value for name, value in machine.env.items() if name != "CMEM_HOME"}
        payload = talk.event(event, **fields)
        return subprocess.check_output(command, shell=True, input=payload, env=env, text=True)

    talk = Conversation(machine)
    fire(talk, "SessionStart", source="startup")
    fire(talk.turn("We decided to store prices as integer cents.", "Agreed."), "Stop", last_assistant_message="Agreed.")
    assert len(machine.session_files()) == 1  # before any other command could catch up
    fire(talk, "SessionEnd")
    assert "integer cents" in fire(Conversation(machine), "SessionStart", source="startup")


def test_uninstall_finds_them(machine, settings):
    machine.run("uninstall", "claude")
    assert json.loads(settings.read_text()) == {"model": "opus"}
    assert json.loads((machine.home / ".claude.json").read_text()) == {"theme": "dark"}
