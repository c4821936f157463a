"""claude-mem's hooks beside a bare interpreter: an optional baseline, `make bench-claude-mem`. Linux only.

It is installed from npm with install scripts off, and runs in network and process namespaces of its own, so that its
daemon reaches nothing and does not outlive the run. The daemon's own CPU time is not counted.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import history
from benchmarks.processes import Runner

TOOLS = Path(__file__).parent.parent / ".tools" / "claude-mem"
PLUGIN = TOOLS / "node_modules/claude-mem/plugin"
PACKAGES = ("claude-mem@13.25.3", "bun@1.5.0")
EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")
ROUNDS = 15


def install() -> None:
    quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--silent"]
    if not (PLUGIN / "node_modules").exists():
        subprocess.run(["npm", "install", "--prefix", TOOLS, *quiet, *PACKAGES], check=True)
        subprocess.run(["npm", "install", "--omit=dev", "--legacy-peer-deps", *quiet], cwd=PLUGIN, check=True)


def measure(home: Path) -> None:
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    bun = sorted(TOOLS.glob("node_modules/@oven/bun-linux-*/bin"))[0]
    path = f"{bun}:{Path(shutil.which('node')).parent}:/usr/bin:/bin"
    env = {"HOME": str(home), "PATH": path, "CLAUDE_PLUGIN_ROOT": str(PLUGIN), "DO_NOT_TRACK": "1"}
    env |= {"CLAUDE_MEM_TELEMETRY": "0", "CLAUDE_MEM_CHROMA_ENABLED": "false", "CLAUDE_MEM_PROVIDER": "openrouter"}
    table = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
    run, talk, costs = Runner(), history.Transcript(home, home), {}
    for query in history.queries(ROUNDS + 1):
        talk.grow()
        costs.setdefault("bare", []).append(run([sys.executable, "-c", "pass"], env, home))
        for event in EVENTS:
            for number, hook in enumerate(hook for group in table[event] for hook in group["hooks"]):
                payload = talk.event(event, source="startup", prompt=query)
                costs.setdefault(f"{event} {number + 1}", []).append(
                    run(["bash", "-c", hook["command"]], env, home, payload)
                )
    if not (home / ".claude-mem/claude-mem.db").exists():
        raise SystemExit("claude-mem's daemon did not start, so its hooks did no work")
    medians = {name: statistics.median(cost.cpu_ms for cost in measured[1:]) for name, measured in costs.items()}
    for name, cpu in medians.items():
        print(f"{name:24}{cpu:6.0f} ms CPU{cpu / medians['bare']:6.1f} x bare")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(Path(sys.argv[1]))
    else:
        install()
        with tempfile.TemporaryDirectory() as scratch:
            apart = ["unshare", *["-r"] * bool(os.getuid()), "--net", "--pid", "--fork", "--mount-proc"]
            subprocess.run([*apart, sys.executable, "-m", "benchmarks.claude_mem", scratch], check=True)
