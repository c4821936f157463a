"""What `install` allows in an agent's settings, and what it leaves to the user."""

import json
import tomllib

import pytest

from cmem.agents.config import MEMORY_TOOLS
from cmem.mcp import definitions
from tests.agents.offline import files

RELEASED = '[mcp_servers.cmem]\ncommand = "cmem"\nargs = ["mcp"]\n'


def write(machine, name, text):
    path = machine.home / name
    path.parent.mkdir()
    path.write_text(text)
    return path


def test_the_allowed_tools_are_the_memory_tools():
    assert set(MEMORY_TOOLS) == definitions.MEMORY.keys()


def test_claudes_own_rules_stay(machine):
    theirs = {"allow": ["Read"], "deny": ["mcp__cmem__remember"]}
    path = write(machine, ".claude/settings.json", json.dumps({"permissions": theirs}))
    before = files(machine.home)
    machine.run("install", "claude")
    ours = [f"mcp__cmem__{tool}" for tool in MEMORY_TOOLS]
    assert json.loads(path.read_text())["permissions"] == theirs | {"allow": ["Read", *ours]}
    machine.run("uninstall", "claude")
    assert files(machine.home) == before


@pytest.mark.parametrize(
    ("theirs", "tools"),
    [
        ("", {"remember": {"approval_mode": "approve"}}),
        ('default_tools_approval_mode = "prompt"\n', None),
        ('tools.remember.approval_mode = "prompt"\n', {"remember": {"approval_mode": "prompt"}}),
    ],
)
def test_an_earlier_install_in_codex_gains_the_approval_unless_the_user_has_a_say(machine, theirs, tools):
    path = write(machine, ".codex/config.toml", f"{RELEASED}{theirs}\n[features]\napps = false\n")
    machine.run("install", "codex")
    assert tomllib.loads(path.read_text())["mcp_servers"]["cmem"].get("tools") == tools
    assert machine.json("install", "codex")["changed"] == []
    machine.run("uninstall", "codex")
    assert tomllib.loads(path.read_text()) == {"features": {"apps": False}}
