"""Programs under an outer terminal, as a person would run them."""

import json
import subprocess
import sys
from pathlib import Path

import pexpect

from tests.support import wait_for

PROMPT = "shell$ "


def python(code):
    return [sys.executable, "-c", "import os, signal, sys, termios, time, tty\n" + code]


def start(*command, options=()):
    return [sys.executable, "-m", "cmem", "start", *options, "--", *command]


def spawn(command, **options):
    child = pexpect.spawn(command[0], command[1:], timeout=60, maxread=1 << 16, **options)
    child.delaybeforesend = None
    return child


def ended(child):
    """The exit status, or minus the signal."""
    child.expect(pexpect.EOF)
    child.wait()
    child.close()
    return -child.signalstatus if child.signalstatus else child.exitstatus


def state(pid):
    """The first letter of a process's state; empty if it is gone or dead."""
    listed = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return listed.strip()[:1].replace("Z", "")


class Notes:
    """Runs commands under relayed.py, and reads what its callbacks were given."""

    def __init__(self, folder):
        self.folder = folder

    def relay(self, *command, habit="plain"):
        return [sys.executable, str(Path(__file__).with_name("relayed.py")), str(self.folder), habit, *command]

    def read(self, name):
        path = self.folder / name
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def agent(self):
        return wait_for(lambda: self.read("start"))[0]

    def turns(self):
        return list({origin: (prompt, reply) for origin, prompt, reply, _ in self.read("turns")}.values())

    def problems(self):
        return json.loads((self.folder / "outcome").read_text())
