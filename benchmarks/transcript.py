"""Peak memory of importing a huge Claude Code transcript, and the bytes that a hook then reads (Linux).

usage: python benchmarks/transcript.py [MEGABYTES]

The transcript is made up: turns of ten file reads of 100 kB each, and three lines of 20 MB (an image, a tool's output
and a pasted prompt, each with an emoji, which makes Python's strings four times as large).
"""

import json
import os
import subprocess
import sys
import tempfile
import uuid
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, TextIO

SESSION = str(uuid.UUID(int=1))
LONG = 20_000_000
CODE = "def total(items):\n    return sum(item.cents for item in items)\n"


class Writer:
    def __init__(self, file: TextIO, folder: Path) -> None:
        self.file = file
        self.folder = folder
        self.turns = 0

    def line(self, role: str, content: Any) -> None:
        moment = datetime.now(UTC) - timedelta(days=1) + timedelta(seconds=self.turns)
        head = {"parentUuid": None, "type": role, "uuid": str(uuid.uuid4()), "timestamp": moment.isoformat()}
        body = {"sessionId": SESSION, "cwd": str(self.folder), "message": {"role": role, "content": content}}
        print(json.dumps(head | body, ensure_ascii=False), file=self.file)

    def turn(self, prompt: Any = "", output: str = CODE * (100_000 // len(CODE)), reads: int = 10) -> None:
        self.turns += 1
        self.line("user", prompt or f"What does module {self.turns} do?")
        for number in range(reads):
            given = {"file_path": f"{self.folder}/src/module_{self.turns}_{number}.py"}
            self.line("assistant", [{"type": "tool_use", "id": "call", "name": "Read", "input": given}])
            self.line("user", [{"type": "tool_result", "tool_use_id": "call", "content": output}])
        self.line("assistant", [{"type": "text", "text": "It adds up the cart."}])
        self.file.flush()


def write(path: Path, folder: Path, size: int) -> int:
    with path.open("w", encoding="utf-8") as file:
        writer = Writer(file, folder)
        image = {"type": "image", "source": {"type": "base64", "data": "A" * LONG}}
        writer.turn([{"type": "text", "text": "Look 🙂"}, image])
        writer.turn(output="🙂" + CODE * (LONG // len(CODE)), reads=1)
        writer.turn("🙂" + CODE * (LONG // len(CODE)))
        while file.tell() < size:
            writer.turn()
        writer.turn(reads=0)
    return writer.turns


def measure(env: dict[str, str], *args: str, stdin: str = "") -> tuple[float, float, float]:
    """Run cmem: its peak memory and the bytes it read, both in MB, and its CPU seconds."""
    command = [sys.executable, "-m", "cmem", *args]
    with subprocess.Popen(command, env=env, cwd=env["PWD"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as child:
        assert child.stdin
        child.stdin.write(stdin.encode())
        child.stdin.close()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        read = int(Path(f"/proc/{child.pid}/io").read_text().split()[1])
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return usage.ru_maxrss * 1024 / 1e6, read / 1e6, usage.ru_utime + usage.ru_stime


def main(megabytes: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, path = Path(scratch, "shop"), Path(scratch, f"{SESSION}.jsonl")
        folder.mkdir()
        env = {"HOME": scratch, "CMEM_HOME": f"{scratch}/cmem", "PWD": str(folder), "CMEM_BACKGROUND": "false"}
        # In a process of its own, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            turns = pool.submit(write, path, folder, megabytes * 1_000_000).result()
        print(f"transcript: {path.stat().st_size / 1e6:.0f} MB, {turns} turns")
        report = "{}: peak {:.0f} MB, read {:.1f} MB, {:.2f} CPU s".format
        print(report("import", *measure(env, "import", str(path))))

        stop = {"hook_event_name": "Stop", "session_id": SESSION, "transcript_path": str(path), "cwd": str(folder)}
        with path.open("a", encoding="utf-8") as file:
            writer = Writer(file, folder)
            writer.turns = turns
            writer.turn(reads=0)
        print(
            report(
                "hook, one more turn (Python's own files included)",
                *measure(env, "hook", "claude", stdin=json.dumps(stop)),
            )
        )
        status = subprocess.check_output([sys.executable, "-m", "cmem", "status", "--json"], env=env, cwd=folder)
        assert json.loads(status)["turns"] == turns + 1, status


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
