"""Real programs, recorded from their screens by `cmem start`."""

import json
import os
import shutil
import signal
import sys

import pytest

from tests.support import wait_for
from tests.terminal.terminals import PROMPT, ended, python, spawn, start

SHELLS = {
    "bash": ["bash", "--norc"],
    "zsh": ["zsh", "-f"],
    "fish": ["fish", "--no-config", "-C", f"function fish_prompt; echo -n '{PROMPT}'; end"],
}


def stored(machine):
    turns = []
    for message in map(json.loads, machine.run("export", code=None).stdout.splitlines()):
        if message.get("role") == "user":
            turns.append((message["content"], ""))
        elif message.get("role") == "assistant":
            turns[-1] = (turns[-1][0], message["content"])
    return turns


def converse(child, *steps):
    for awaited, keys in steps:
        child.expect(awaited)
        child.send(keys)


def test_python_with_a_block_and_a_password(machine):
    child = spawn(start(sys.executable, "-q"), env={**os.environ, "PYTHON_BASIC_REPL": "1"})
    converse(
        child,
        (">>> ", "def double(x):\r"),
        (r"\.\.\. ", "  return 2 * x\r"),
        (r"\.\.\. ", "\r"),
        (">>> ", "import getpass; double(len(getpass.getpass()))\r"),
        ("Password: ", "hunter2\r"),
        (">>> ", "\x04"),
    )
    assert ended(child) == 0
    assert stored(machine) == [
        ("def double(x):\n  return 2 * x", ""),
        ("import getpass; double(len(getpass.getpass()))", "Password:\n14"),
    ]
    assert machine.files_holding("double") == []


@pytest.mark.parametrize("name", SHELLS)
def test_a_shell_with_editing_history_and_a_paste(machine, name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    long = "你好 " + "word " * 20 + "end"
    child = spawn(start(*SHELLS[name]), env={**os.environ, "PS1": PROMPT, "fish_features": "no-query-term"})
    converse(
        child,
        (r"shell\$ ", "expr 4 + 2\x1b[D\x1b[D\x1b[D\x1b[D0\r"),
        (r"(?s)42\r\n.*shell\$ ", "\x1b[A\r"),
        (r"(?s)42\r\n.*shell\$ ", f"echo {long} | tr e E\r"),
        (r"(?s)End\r\n.*shell\$ ", "\x1b[200~expr 1 + 10\rexpr 2 + 20\x1b[201~\r"),
        (r"(?s)22\r\n.*shell\$ ", "exit\r"),
    )
    assert ended(child) == 0
    assert stored(machine)[:4] == [
        ("expr 40 + 2", "42"),
        ("expr 40 + 2", "42"),
        (f"echo {long} | tr e E", long.replace("e", "E")),
        ("expr 1 + 10\nexpr 2 + 20", "11\n22"),
    ]


def test_a_curses_chat(machine):
    code = """import curses
def chat(window):
    log = []
    curses.echo()
    while True:
        window.erase()
        for y, line in enumerate(log[-6:]):
            window.addstr(y, 0, line)
        window.addstr(9, 0, 'say: ')
        if not (said := window.getstr().decode()):
            return
        log += ['me: ' + said, 'bot: ' + said.upper()]
curses.wrapper(chat)"""
    child = spawn(start(*python(code)), dimensions=(10, 40))
    words = ["apple", "berry", "cocoa", "dates", "elder"]
    child.expect("say:")
    for word in words:
        child.send(word)
        child.expect(word)
        child.send("\r")
        child.expect(word.upper())
    child.send("\r")
    assert ended(child) == 0
    assert stored(machine) == [(word, f"bot: {word.upper()}") for word in words]


def test_a_flood_keeps_its_ends_and_the_turn_after_it(machine):
    child = spawn(start("sh"), env={**os.environ, "PS1": PROMPT}, searchwindowsize=200)
    converse(child, (r"shell\$ ", "seq 400000\r"), (r"shell\$ ", "echo after\r"), (r"shell\$ ", "\x04"))
    assert ended(child) == 0
    (_, flood), after = stored(machine)
    assert flood.startswith("1\n2\n3\n") and flood.endswith("399999\n400000")
    assert after == ("echo after", "after")


def test_finished_turns_are_stored_while_it_runs_and_survive_a_kill(machine):
    child = spawn(start(*python("while True: print(input('> ').upper())")))
    converse(child, ("> ", "one\r"), ("> ", "two\r"))
    wait_for(lambda: stored(machine) == [("one", "ONE"), ("two", "TWO")])
    child.kill(signal.SIGKILL)
    assert ended(child) == -signal.SIGKILL
    assert stored(machine) == [("one", "ONE"), ("two", "TWO")]
