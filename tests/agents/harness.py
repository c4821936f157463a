"""Runs real agents, pinned by install.sh, on a scratch machine and against the mock model."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pexpect
import pyte

from tests.agents import mock_model
from tests.support import OUTER_ENV, ROOT

AGENTS = ROOT / ".tools" / "agents" / "bin"
SAMPLES = ROOT / "tests" / "agents" / "samples"
CMEM = [sys.executable, "-m", "cmem"]
PATIENCE = 120  # seconds; only a failing test waits this long


def install(name):
    subprocess.run([ROOT / "tests" / "agents" / "install.sh", name], check=True, env=OUTER_ENV)


def strings(value):
    """Every string in a JSON value, a line each."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(strings, value)))
    return value if isinstance(value, str) else ""


class Mock:
    """The scripted model, on a free loopback port. mock_model.py describes the steps."""

    def __init__(self, folder):
        folder.mkdir(parents=True)
        self._log, self._script, self._rules = folder / "requests.jsonl", folder / "script.json", []
        self._log.touch()
        self._script.write_text("[]")
        self._server = mock_model.make_server(0, self._log, self._script)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def on(self, when, *steps, needs_tools=True):
        """Play `steps` (a string is a plain reply) for a prompt that holds `when`. The newest rule wins."""
        steps = [{"text": step} if isinstance(step, str) else step for step in steps]
        self._rules.insert(0, {"when": when, "steps": steps, "needs_tools": needs_tools})
        staged = self._script.with_suffix(".new")
        staged.write_text(json.dumps(self._rules))
        staged.replace(self._script)

    def requests(self, holding=""):
        """The bodies received so far, or those with `holding` somewhere in them."""
        with mock_model.Handler.lock:
            bodies = [json.loads(line)["body"] for line in self._log.read_text().splitlines()]
        return [body for body in bodies if holding in strings(body)]

    def request(self, holding):
        """The last request of the conversation itself: side requests, such as for a title, offer no tools."""
        bodies = self.requests(holding)
        assert bodies, f"no request holds {holding!r}"
        return ([body for body in bodies if body.get("tools")] or bodies)[-1]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Terminal:
    """A program on a PTY, seen through a terminal emulator."""

    def __init__(self, argv, env, cwd, rows=50, columns=160):
        self._screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self._screen)
        self.child = pexpect.spawn(argv[0], argv[1:], env=env, cwd=cwd, dimensions=(rows, columns))

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self._screen.display)

    def until(self, condition, what="the condition"):
        """The first true result of `condition`. The screen is read meanwhile, so the program never blocks on it."""
        deadline = time.monotonic() + PATIENCE
        alive = True
        while not (result := condition()):
            assert alive and time.monotonic() < deadline, f"waited in vain for {what}:\n{self.text}"
            alive = self._read(0.1)
        return result

    def wait(self, *texts):
        """Wait until one of `texts` is on the screen."""
        self.until(lambda: any(text in self.text for text in texts), repr(texts))

    def send(self, keys):
        self.child.send(keys)

    def enter(self, line):
        """Type a line and submit it."""
        seen = self.text.count(line[-20:])
        self.send(line)
        self.until(lambda: self.text.count(line[-20:]) > seen, f"the echo of {line!r}")
        pause = time.monotonic() + 0.5  # an Enter that follows sooner is taken for part of a paste
        self.until(lambda: time.monotonic() > pause)
        self.send("\r")

    def ask(self, prompt, reply):
        self.enter(prompt)
        self.wait(reply)

    def exit_status(self):
        """Wait for the program to end."""
        self.until(lambda: not self._read(0) and not self.child.isalive(), "the exit")
        return self.child.exitstatus

    def kill(self):
        """SIGKILL the program and all that descends from it."""
        if self.child.isalive():
            for pid in family(self.child.pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self.child.close(force=True)

    def _read(self, timeout):
        """False once the program has closed the terminal and ended."""
        try:
            data = self.child.read_nonblocking(1 << 16, timeout)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return self.child.isalive()
        with suppress(TypeError):  # pyte trips over some private sequences
            self._stream.feed(data)
        return True


def family(pid):
    """A process and its descendants, parents first."""
    table = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True, check=True).stdout
    pairs = [tuple(map(int, line.split())) for line in table.splitlines()]
    members = [pid]
    for member in members:
        members.extend(child for child, parent in pairs if parent == member)
    return members


class Lab:
    """A scratch machine whose folder is a repository, with the pinned agents on its PATH and the mock running."""

    def __init__(self, machine):
        self.machine = machine
        self.mock = Mock(machine.root / "mock")
        self.terminals = []
        self.env = machine.env
        self.env.update(PATH=f"{AGENTS}:{self.env['PATH']}", USER="dev", SHELL="/bin/bash", DO_NOT_TRACK="1")
        # The mock refuses to be a proxy, so whatever honours these variables stays on loopback.
        for name, value in (("http_proxy", self.mock.url), ("https_proxy", self.mock.url), ("no_proxy", "127.0.0.1")):
            self.env[name] = self.env[name.upper()] = value
        self.run("git", "init", "-q", "-b", "main")

    def run(self, *argv, code=0, stdin="", cwd=None, env=None):
        """Run any command without a terminal and check its exit status, unless `code` is None."""
        done = subprocess.run(
            list(map(str, argv)),
            input=stdin,
            capture_output=True,
            text=True,
            cwd=cwd or self.machine.folder,
            env={**self.env, **(env or {})},
            timeout=PATIENCE,
        )
        assert code is None or done.returncode == code, (done.returncode, done.stdout, done.stderr)
        return done

    def terminal(self, *argv, cwd=None, env=None):
        """Start any command on a PTY. It is killed when the test ends."""
        terminal = Terminal(list(map(str, argv)), {**self.env, **(env or {})}, str(cwd or self.machine.folder))
        self.terminals.append(terminal)
        return terminal

    def recorded(self, *options):
        """The (role, content) of every message in the project, by way of `cmem export`."""
        lines = map(json.loads, self.machine.run("export", *options).stdout.splitlines())
        return [(line["role"], line["content"]) for line in lines if line.get("role") in ("user", "assistant")]

    def prompts(self, *options):
        return [content for role, content in self.recorded(*options) if role == "user"]

    def close(self):
        for terminal in self.terminals:
            terminal.kill()
        self.mock.close()
