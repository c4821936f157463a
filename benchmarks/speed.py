"""cmem's costs on one history, each beside a bare interpreter in the same rounds."""

import json
import shutil
import sqlite3
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import pexpect

from benchmarks import history
from benchmarks.processes import Cost, Runner

_FTS5 = """import sqlite3, sys
query = " OR ".join('"%s"' % word for word in sys.argv[2].split())
sql = "select snippet(turns, 0, '', '', '', 24) from turns where turns match ? order by rank limit 10"
print(sqlite3.connect(sys.argv[1]).execute(sql, [query]).fetchall())"""
# What a year of use does, without a process for each session: import one, then run the background job.
_GROW = """import sys, time
from pathlib import Path
from cmem.store.home import Home
from cmem import jobs
from cmem.state import due
from cmem.transfer.importer import Importer
for path in sorted(Path(sys.argv[1]).iterdir()):
    Importer(Home(), "shop").run([(path, True)], lambda *_: None)
    due.note_project(Home().project("shop"))
    jobs.work(Home(), time.monotonic() + jobs.DEADLINE)"""
# What a user without CMEM_HOME pays for platformdirs. It is added to each of cmem's figures.
_FOLDERS = """import time, cmem.hook
began = time.process_time()
cmem.store.folders.of_platform()
print((time.process_time() - began) * 1e3)"""
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
_GREETING = [
    {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": _HELLO},
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
    {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
]
_PROJECTS = """import cmem
for number in range(200):
    cmem.Memory(f"project {number}").remember("A note")"""


def size_of(*folders: Path) -> int:
    return sum(path.stat().st_size for top in folders for path in top.rglob("*") if path.is_file())


def _cpu_ms(pid: int | str) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e6


class Bench:
    def __init__(self, run: Runner, venv: Path, top: Path, chat: Path) -> None:
        self.run, self.top, self.chat = run, top, chat
        self.python, self.program = venv / "bin/python", venv / "bin/cmem"
        self.folder = top / "shop"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.env = {"HOME": str(top), "CMEM_HOME": str(top / "cmem"), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.env["CMEM_BACKGROUND"] = "false"  # the job is measured on its own
        self.data = [top / "cmem/store", top / "cmem/cache"]
        if not (self.folder / ".git").exists():
            (self.folder / "README.md").touch()
            who = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
            for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Begin"]):
                subprocess.run(["git", *who, *step], cwd=self.folder, env=self.env, check=True)
        agent = top / "claude"
        agent.write_text("#!/bin/sh\necho started; read line\n")
        agent.chmod(0o755)

    def cmem(self, *arguments: object, stdin: str = "") -> Cost:
        return self.run([self.program, *arguments], self.env, self.folder, stdin)

    def script(self, code: str, *arguments: object) -> Cost:
        return self.run([self.python, "-c", code, *arguments], self.env, self.folder)

    def load(self) -> Cost:
        cost = self.cmem("import", self.chat)
        self.cmem("job")
        return cost

    def grow(self) -> Cost:
        pieces = self.top / "sessions"
        pieces.mkdir()
        with self.chat.open() as file:
            for number, (_, lines) in enumerate(groupby(file, lambda line: json.loads(line)["session"])):
                (pieces / f"{number:06}.jsonl").write_text("".join(lines))
        return self.script(_GROW, pieces)

    def crowd(self) -> None:
        self.script(_PROJECTS)

    def open_session(self, turns: int) -> None:
        """It stays open while all else is measured, as one usually does."""
        self.live = history.Transcript(self.top, self.folder)
        self._record(turns)

    def close_session(self) -> None:
        self._hook(self.live, "SessionEnd")

    def _hook(self, session: history.Transcript, event: str, **fields: str) -> Cost:
        return self.cmem("hook", "claude", stdin=session.event(event, **fields))

    def _record(self, turns: int = 1) -> Cost:
        self.live.grow(turns)
        return self._hook(self.live, "Stop")

    def rounds(self, count: int) -> dict[str, list[Cost]]:
        costs: dict[str, list[Cost]] = defaultdict(list)
        for query in history.queries(count + 1):
            folders_ms = float(self.script(_FOLDERS).output)
            for name, cost in self._ours(query):
                costs[name].append(cost._replace(cpu_ms=cost.cpu_ms + folders_ms, wall_ms=cost.wall_ms + folders_ms))
            for name, cost in self._baselines(query):
                costs[name].append(cost)
        for name, wanted in (("brief", "<cmem-memory>"), ("search", "tokens"), ("MCP greeting", "timeline")):
            if not all(wanted in cost.output for cost in costs[name]):
                raise SystemExit(f"a {name} came back empty, so its cost means nothing")
        return {name: measured[1:] for name, measured in costs.items()}

    def _ours(self, query: str) -> Iterator[tuple[str, Cost]]:
        early, fresh = (history.Transcript(self.top, self.folder) for _ in range(2))
        yield "record", self._record()
        yield "brief, a turn behind", self._hook(early, "SessionStart", source="startup")
        self._hook(early, "SessionEnd")
        self._record()
        yield "search, a turn behind", self.cmem("search", "--", query)
        self._record(4)
        yield "background job", self.cmem("job")
        yield "brief", self._hook(fresh, "SessionStart", source="startup")
        yield "recall", self._hook(fresh, "UserPromptSubmit", prompt=query)
        self._hook(fresh, "SessionEnd")
        yield "search", self.cmem("search", "--", query)
        yield "MCP greeting", self.cmem("mcp", stdin="".join(json.dumps(each) + "\n" for each in _GREETING))
        if Path("/proc/self/schedstat").exists():
            yield "start", self._until_started()

    def _baselines(self, query: str) -> Iterator[tuple[str, Cost]]:
        yield "bare", self.script("pass")
        yield "FTS5", self.script(_FTS5, self._database(), query)
        if ripgrep := shutil.which("rg"):
            words = (part for word in query.split() for part in ("-e", word))
            yield "ripgrep", self.run([ripgrep, "-ciF", *words, self.chat], self.env, self.folder)

    def _until_started(self) -> Cost:
        """The cost of the wrapper and its monitor, on a terminal, by the time that the agent runs. Linux only."""
        # The shell waits, so that what it cost to fork this large process can be taken off.
        launch = ["-c", 'echo ready; read line; exec "$@"', "sh", str(self.program), "start", str(self.top / "claude")]
        child = pexpect.spawn("/bin/sh", launch, env=self.env, cwd=self.folder, timeout=120)
        child.delaybeforesend = None
        child.expect("ready")
        began, before = time.perf_counter(), _cpu_ms(child.pid)
        child.sendline()
        child.expect("started")
        wall, state = time.perf_counter() - began, Path(f"/proc/{child.pid}")
        monitors = (state / f"task/{child.pid}/children").read_text().split()
        cpu = sum(map(_cpu_ms, [child.pid, *monitors])) - before
        peak = int((state / "status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
        child.sendline()
        child.expect(pexpect.EOF)
        child.close()
        return Cost(cpu, wall * 1e3, peak, "")

    def _database(self) -> Path:
        path = self.chat.with_suffix(".db")
        if not path.exists():
            with sqlite3.connect(path) as database, self.chat.open() as file:
                database.execute("create virtual table turns using fts5(text, tokenize=porter)")
                texts = (json.loads(line)["content"] for line in file)
                database.executemany("insert into turns values (?)", ([f"{each}\n{next(texts)}"] for each in texts))
        return path

    def mcp_search_ms(self, count: int = 60) -> tuple[float, float]:
        """The first round trip to one MCP server, and the median once it is warm, over different queries."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([self.program, "mcp"], env=self.env, cwd=self.folder, text=True, **pipes) as server:

            def ask(method: str, **params: object) -> float:
                began = time.perf_counter()
                request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
                if json.loads(server.stdout.readline())["result"].get("isError"):
                    raise SystemExit(f"{method} failed")
                return (time.perf_counter() - began) * 1e3

            ask("initialize", **_HELLO)
            print(json.dumps(_GREETING[1]), file=server.stdin, flush=True)
            times = [ask("tools/call", name="search", arguments={"query": query}) for query in history.queries(count)]
        return times[0], statistics.median(times[5:])
