import pytest

from cmem.agents.outputs import excerpt
from cmem.agents.turns import TurnBuilder, is_own_command, is_own_tool
from cmem.model import Action


@pytest.mark.parametrize(
    "command",
    [
        "cmem search cents",
        "cmem-search cents | head",
        "cd api && CMEM_PROJECT=shop cmem show t1",
        "echo t1 | xargs cmem show",
        'echo "$(cmem context)"',
        "python3.12 -I -m cmem notes",
        "'/opt/my tools/bin/python' -m cmem notes",
        "~/.local/bin/cmem status",
        "timeout 5 uv run cmem search x",
        "/bin/bash -lc 'cmem search x'",
        "ls\ncmem",
    ],
)
def test_our_commands_are_known(command):
    assert is_own_command(command)


@pytest.mark.parametrize(
    "command", ["cd cmem && pytest", "ruff check cmem", "git commit -m 'cmem is in'", "cmemtool x", "ls ~/src/cmem"]
)
def test_commands_that_only_name_us_are_not(command):
    assert not is_own_command(command)


def test_our_tools_are_known():
    ours = ["mcp__cmem__search", "mcp__plugin_cmem_cmem__search", "mcp_cmem_show", "cmem_search", "cmem.search"]
    assert list(filter(is_own_tool, [*ours, "mcp__acmem__search", "mcp__cmemo__x", "Read"])) == ours


def test_a_turn_holds_its_actions_but_not_ours():
    turn = TurnBuilder("o", 1.0, "fix it", folder="/srv/shop")
    turn.start("a", "change", "/srv/shop/src/cart.py")
    turn.start("b", "command", "cmem search cents")
    turn.start("c", "command", "pytest")
    turn.act("read", "/srv/shopping/list")
    turn.finish("b", 1, "error: a remembered thing")
    turn.finish("c", 1, "collected 2 items\nE  KeyError: 'qty'\n1 failed\nbye")
    assert turn.draft().actions == (
        Action("change", "src/cart.py"),
        Action("command", "pytest", 1, "E  KeyError: 'qty'\n1 failed"),
        Action("read", "/srv/shopping/list", 0),
    )


def test_an_excerpt_never_starts_inside_what_redaction_would_drop():
    assert excerpt("bad key\n<PRIVATE>\none\ntwo\nthree\nfour") == "bad key"
    assert excerpt("bad key\n-----BEGIN PRIVATE KEY-----\nAAAA\nBBBB\nCCCC\nDDDD") == "bad key"
    assert excerpt("error with " + "k" * 500) == "error with …"
