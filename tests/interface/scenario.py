"""Every command, MCP tool and hook, run on one history at one moment."""

import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

from cmem.model import DAY
from tests.claude_files import Conversation

NOW = datetime(2027, 1, 15, 12, tzinfo=UTC).timestamp()


def twice(name):
    return f"The {name} webhook fires twice", f"I added an idempotency key to the {name} webhook."


HISTORY = {
    "prices": (40, [("We decided to store prices as integer cents because floats round.", "Done."), twice("refund")]),
    "cache": (9, [("Let's use Redis for the session cache.", "The session cache is on Redis now."), twice("retry")]),
    "memcached": (5, [("We decided to switch the session cache from Redis to Memcached.", "Done.")]),
    "webhooks": (
        2,
        [
            ("Mail is slow", "Fixed in shop/hooks.py. Next step: add a retry queue for mail."),
            ("From now on, never force-push to main.", "Understood."),
            ("连接池为什么泄漏", "我们决定把连接池上限设为二十。"),
            twice("Stripe"),
        ],
    ),
}
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


class Scenario:
    def __init__(self, machine):
        self.machine, self.steps = machine, []
        (site := machine.root / "site").mkdir()
        shutil.copy(Path(__file__).with_name("clock.py"), site / "sitecustomize.py")
        machine.env |= {"PYTHONPATH": str(site), "FIXED_TIME": str(NOW)}

    def tick(self):
        self.machine.env["FIXED_TIME"] = str(float(self.machine.env["FIXED_TIME"]) + 0.01)

    def run(self, *args, **options):
        self.tick()
        done = self.machine.run(*args, code=None, **options)
        self.steps.append((" ".join(map(str, args)), done.returncode, done.stdout, done.stderr))
        return done.stdout

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options) or "{}")

    def both(self, *args):
        self.run(*args)
        return self.json(*args)

    def tools(self, *calls):
        self.tick()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-m", "cmem", "mcp"], env=self.machine.env, **pipes) as server:

            def ask(method, **params):
                request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
                return json.loads(server.stdout.readline())["result"]

            ask("initialize", **_HELLO)
            print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin, flush=True)
            self.steps.append(("mcp tools", 0, json.dumps(ask("tools/list")), ""))
            for name, arguments in calls:
                result = ask("tools/call", name=name, arguments=arguments)
                step = f"mcp {name} {json.dumps(arguments)}"
                self.steps.append((step, int(result.get("isError", False)), result["content"][0]["text"], ""))

    def hook(self, session, name, **fields):
        self.run("hook", "claude", name, stdin=session.event(name, **fields))


def offered(steps):
    """For each command, the exit statuses and the JSON fields that it gave."""
    found = {}
    for step, status, printed, _ in steps:
        words = step.split()
        parts = found.setdefault(" ".join(words[:2]) if words[0] == "mcp" else words[0], set())
        parts.add(f"exit {status}")
        for line in (line for line in printed.splitlines() if line.startswith('{"')):
            parts.update(_fields(json.loads(line), ""))
    return found


def _fields(value, path):
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _fields(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for inner in value:
            tool = inner["name"] if isinstance(inner, dict) and "inputSchema" in inner else ""
            yield from _fields(inner, f"{path}[{tool}]")
    elif value is not None:
        yield f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"


def _write_history(path):
    with path.open("w") as file:
        for source, (days, turns) in HISTORY.items():
            for number, turn in enumerate(turns):
                for role, content in zip(("user", "assistant"), turn, strict=True):
                    stamp = NOW - days * DAY + 60 * number
                    print(json.dumps({"role": role, "content": content, "session": source, "time": stamp}), file=file)
    return path


def play(machine):
    s = Scenario(machine)
    for command in ("status", "facts", "notes", "timeline", "context", "projects", "rules", "reindex", "prune"):
        s.both(command)
    for words in (["search", "x"], ["show", "t1234567"], ["stop"], ["export"], ["status", "-p", "nope"]):
        s.run(*words)
    history = _write_history(machine.root / "history.jsonl")
    s.both("import", history, "--dry-run")
    s.json("import", history)
    s.run("import", history)
    s.run("import", history, "-p", "blog")
    _read_and_judge(s)
    _agents(s)
    _administer(s)
    return s


def _read_and_judge(s):
    note = s.json("remember", "We deploy on Tuesdays", "--pin")["id"]
    s.run("remember", "I write Go, not React", "--global", "--type", "user")
    s.run("remember", "We deploy on Tuesdays, never after four")
    for command in ("status", "notes", "timeline", "context", "projects"):
        s.both(command)
    facts = s.both("facts", "--retired")["facts"]
    turn, *_ = hits = s.both("search", "session cache", "--type", "turn")["hits"]
    s.both("search", "cents", "--all")
    s.both("search", "连接池", "--since", "1w", "--until", "2027-01-14")
    s.both("search", "mail", "--file", "hooks.py")
    for words in (["quagga"], ["x", "--type", "nope"], ["x", "-p", "shpo"], ["x", "--since", "01/02/2026"]):
        s.run("search", *words)
    s.both("show", *(hit["id"] for hit in hits), turn["session"], note)
    s.both("timeline", turn["id"], "--before", "1")
    s.both("timeline", hits[1]["id"])  # the decision that stands and the one that it replaced may come in either order
    s.run("timeline", "-n", "2")
    s.both("context", "--budget", "300", "--about", "integer cents")
    first, last = facts[0]["id"], facts[-1]["id"]
    s.both("pin", first)
    s.both("retire", last)
    s.run("context")
    s.both("facts", "--retired")
    s.json("unpin", first)
    s.run("unpin", first)
    s.both("reinstate", last)
    for words in (["retire", note], ["pin", turn["session"]], ["pin", "nonsense!"], ["edit", turn["id"]]):
        s.run(*words)
    s.json("edit", note, env={"EDITOR": "sed -i s/four/five/"})
    rule = s.both("rules")["pending"][0]["id"]
    s.json("rules", "approve", rule)
    s.run("rules", "reject", rule)
    s.json("rules", "reject", s.json("rules", "-p", "blog")["pending"][0]["id"], "-p", "blog")
    s.tools(
        ("search", {"query": "session cache"}),
        ("search", {"query": "quagga"}),
        ("search", {}),
        ("timeline", {}),
        ("timeline", {"id": turn["id"], "before": 1}),
        ("get_observations", {"ids": [turn["id"], "t1234567", turn["session"], note]}),
        ("remember", {"text": "We deploy on Tuesdays, never after five", "name": "deploys"}),
    )


def _agents(s):
    session = Conversation(s.machine, source="0a1b2c3d-0000-4000-8000-000000000001")
    s.hook(session, "SessionStart", source="startup")
    s.hook(session, "UserPromptSubmit", prompt="why does the Stripe webhook fire twice?")
    session.line("user", {"role": "user", "content": "Let's use Postgres for the job queue."}, NOW + 9, uuid="0" * 36)
    session.answer("The job queue is on Postgres.", NOW + 9)
    s.hook(session, "Stop")
    s.hook(session, "SessionStart", source="compact")
    s.both("status")
    s.hook(session, "SessionEnd")
    s.both("stop")
    s.json("start", "--detach")
    s.run("stop")
    s.run("start", "--", "sh", "-c", 'cat "$CMEM_CONTEXT_FILE"')
    s.run("install", "claude", "--dry-run")
    s.json("install", "claude")
    s.run("install", "claude")
    s.both("uninstall", "claude")


def _administer(s):
    s.run("export")
    s.both("export", "--format", "markdown", "-o", "exported")
    s.both("doctor", "--deep")
    s.both("config")
    s.both("config", "set", "budget", "900", "-p", "shop")
    s.both("config", "get", "budget", "-p", "shop")
    s.both("config", "add", "redact", "ACME-[0-9]+")
    s.both("config", "unset", "budget", "-p", "shop")
    s.both("reindex")
    s.json("key", "export")
    s.json("key", "rotate")
    s.json("key", "import", stdin=s.machine.run("key", "export").stdout)
    s.run("sync")
    s.run("config", "set", "store", s.machine.root / "vault")
    s.json("projects", "rename", "blog", "diary")
    s.run("projects", "rename", "diary", "shop")
    s.both("forget", "-p", "diary", "--everything", "--dry-run")
    turn = s.json("search", "force-push", "--type", "turn")["hits"][0]["id"]
    s.run("forget", turn, "--dry-run")
    s.json("forget", turn)
    s.both("forget", "--damaged")
    s.run("prune", "--older-than", "30d", "--dry-run")
    s.json("prune", "--older-than", "30d", "--keep-summaries")
    s.json("projects", "merge", "diary", "shop")
    s.json("stop", "--discard")
    s.both("timeline")
