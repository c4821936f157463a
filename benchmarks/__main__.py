"""`make bench`: installs the wheel in a fresh venv and prints medians and their ratios to a bare interpreter."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import history, relay
from benchmarks.processes import Cost, Runner
from benchmarks.speed import Bench, size_of

ROOT = Path(__file__).parent.parent
CASES = ("imported", "grown", "crowded", "long", "relay")


def install(venv: Path) -> None:
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--quiet"]
    subprocess.run([*pip, ROOT], check=True)  # builds the wheel
    print(f"Installed with its dependencies: {size_of(venv / 'lib') / 1e6:.0f} MB")


def show(title: str, costs: dict[str, list[Cost]]) -> None:
    bare = statistics.median(cost.cpu_ms for cost in costs["bare"])
    print(f"\n{title:34}{'CPU ms':>8}{'x bare':>8}{'wall ms':>9}{'peak MB':>9}")
    for name, measured in sorted(costs.items(), key=lambda pair: pair[0] != "bare"):
        cpu, wall = (statistics.median(cost[column] for cost in measured) for column in (0, 1))
        print(f"  {name:32}{cpu:8.0f}{cpu / bare:8.1f}{wall:9.0f}{max(cost.peak_mb for cost in measured):9.0f}")
    print(f"  prompts that got recall: {sum(bool(cost.output) for cost in costs['recall'])} of {len(costs['recall'])}")


def measure(run: Runner, top: Path, case: str, turns: int, rounds: int) -> None:
    if not (chat := top / f"{turns}.jsonl").exists():
        history.write(chat, turns)
    bench = Bench(run, top / "venv", top / f"{case}-{turns}", chat)
    notes = []
    if not bench.data[0].exists():
        if case == "grown":
            bench.grow()
        else:
            cost = bench.load()
            notes.append(f"import: {turns / cost.cpu_ms * 1e3:.0f} turns a CPU second, {cost.peak_mb:.0f} MB")
        notes.append(f"store and cache: {size_of(*bench.data) / chat.stat().st_size:.2f} x the plaintext")
        if case == "crowded":
            bench.crowd()
    bench.open_session(5000 if case == "long" else 5)
    show(f"{turns:,} turns, {case}", bench.rounds(rounds))
    notes.append("search over MCP: {:.0f} ms the first time, {:.1f} ms warm".format(*bench.mcp_search_ms()))
    bench.close_session()
    for note in notes:
        print(f"  {note}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the venv and the histories here, and reuse them")
    parser.add_argument(
        "--cases",
        nargs="+",
        choices=CASES,
        default=CASES,
        help="imported at once; grown a session at a time; among 200 projects; at turn 5,000 of a session; the relay",
    )
    parser.add_argument("--all-sizes", action="store_true", help="run every case at every size, not only at 10,000")
    options = parser.parse_args()
    run = Runner()
    with tempfile.TemporaryDirectory() as scratch:
        top = (options.keep or Path(scratch)).absolute()
        install(top / "venv")
        for case in (case for case in options.cases if case != "relay"):
            for turns in options.turns if case == "imported" or options.all_sizes else [10_000]:
                measure(run, top, case, turns, options.rounds)
    if "relay" in options.cases:
        print()
        relay.main()


main()
