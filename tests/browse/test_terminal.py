"""The real command, on a real terminal or none."""

import re
import signal
import sys

import pexpect
import pyte
import pytest

from tests.browse.driving import CENTS
from tests.support import ROOT


class Terminal:
    def __init__(self, machine, *arguments, start=("-m", "cmem"), **env):
        command = [*start, "browse", *arguments]
        self.child = pexpect.spawn(sys.executable, command, env=machine.env | env, dimensions=(24, 80), timeout=90)
        self.screen, self.raw = pyte.Screen(80, 24), b""
        self.stream = pyte.ByteStream(self.screen)

    def see(self, words):
        while words not in "\n".join(self.screen.display):
            self.raw += (data := self.child.read_nonblocking(1 << 16))
            self.stream.feed(data)

    def end(self, keys=""):
        if keys:
            self.child.send(keys)
        self.raw += self.child.read()
        self.child.close()
        return self.child.exitstatus


def test_without_a_terminal(machine):
    done = machine.run("browse", code=1)
    assert "needs a terminal" in done.stderr and not done.stdout


def test_an_unknown_project_and_a_missing_key_are_told_before_anything_is_drawn(machine):
    machine.chat(CENTS)
    terminal = Terminal(machine, "-p", "shpo")
    assert terminal.end() == 1 and b"did you mean shop?" in terminal.raw
    (machine.cmem_home / "state" / "keys.json").unlink()
    terminal = Terminal(machine)
    assert terminal.end() == 1 and b"cmem key import" in terminal.raw and b"\x1b[?1049h" not in terminal.raw


@pytest.mark.parametrize("plain", [True, False])
def test_a_burst_of_keys_is_a_search_and_no_color_is_honoured(machine, plain):
    machine.chat((CENTS[0], f"{CENTS[1]} See the index.\n```python\ndef f(): pass\n```"))
    terminal = Terminal(machine, NO_COLOR="1" if plain else "")
    terminal.see("integer cents")
    terminal.child.send("jj/index")  # d and x would forget and retire, if they reached the list
    terminal.see("1 hit")
    terminal.see("Prompt")
    assert terminal.end("\rq" if plain else "\x03") == 0 and b"\x1b[?1049l" in terminal.raw
    codes = {int(code) for found in re.findall(rb"\x1b\[([\d;]+)m", terminal.raw) for code in found.split(b";")}
    assert any(code >= 30 and code not in (39, 49) for code in codes) is not plain and 7 in codes
    assert [fact["status"] for fact in machine.json("facts", "--retired")["facts"]] == ["current"]


def test_editing_keys_in_a_burst_act_in_the_order_typed(machine):
    machine.chat(CENTS)
    terminal = Terminal(machine)
    terminal.see("integer cents")
    terminal.child.send("/zebra\x15centz\x7fs\x01money \x05 --all")  # with Ctrl-U, Backspace, Ctrl-A and Ctrl-E
    terminal.see("money cents --all")
    assert terminal.end("\x03") == 0


def test_a_note_is_edited_and_a_failing_editor_gives_the_screen_back(machine):
    machine.run("remember", "We deploy on Tuesdays")
    editor = machine.home / "editor.sh"
    editor.write_text(
        'printf "day? "; read day; [ "$day" ] || exit 3; text=$(sed "s/Tuesdays/$day/" "$1"); echo "$text" >"$1"'
    )
    terminal = Terminal(machine, EDITOR=f"sh {editor}")
    terminal.see("No sessions")
    terminal.child.send("4")
    terminal.see("Tuesdays")
    for answer, outcome in (("", "editor exited with 3"), ("Fridays", "Saved note")):
        terminal.screen.reset()
        terminal.child.send("e")
        terminal.see("day?")
        terminal.child.sendline(answer)
        terminal.see(outcome)
    terminal.see("Fridays")
    terminal.raw = b""
    terminal.child.kill(signal.SIGTERM)
    assert terminal.end() == 0 and b"\x1b[?1049l" in terminal.raw
    assert machine.json("notes")["notes"][0]["body"] == "We deploy on Fridays"
    assert machine.files_holding("Fridays") == []


def test_a_bug_ends_in_one_line_without_conversation_text(machine):
    machine.chat(CENTS)
    broken = (
        "from cmem.browse.app import Browser; from cmem.__main__ import main\n"
        "Browser.action_more = lambda self: int(str(self.view.rows.rows)); main()"
    )
    terminal = Terminal(machine, start=("-c", broken))
    terminal.see("integer cents")
    assert terminal.end("m") == 1
    after = terminal.raw.rpartition(b"\x1b[?1049l")[2]
    assert b"unexpected ValueError" in after and b"cents" not in after


def test_the_screenshot_can_be_made_and_stands_alone(machine):
    output, status = pexpect.run(f"{sys.executable} {ROOT}/examples/screenshot.py out.svg", 200, withexitstatus=True)
    assert status == 0, output
    for svg in ((machine.folder / "out.svg").read_text(), (ROOT / "docs" / "browse.svg").read_text()):
        assert "refunds.py" in svg and "/tmp" not in svg
        assert re.findall(r"https?://[^\"]*", svg) == ["http://www.w3.org/2000/svg"]
