"""Runs a program in an empty folder, and ends it with all it started when it exits, overruns or loses cmem.

usage: python -I -S watchdog.py PARENT SECONDS PROGRAM...

It is a process of its own because cmem may be killed without warning. It imports nothing of cmem's.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

TIMED_OUT = 124
CANNOT_RUN = 126


def watch(parent: int, seconds: float, argv: list[str]) -> int:
    deadline = time.monotonic() + seconds
    stopped: list[int] = []
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda number, _: stopped.append(number))
    with tempfile.TemporaryDirectory(prefix="cmem-summariser-", ignore_cleanup_errors=True) as folder:
        try:
            child = subprocess.Popen(argv, cwd=folder, env={**os.environ, "PWD": folder}, start_new_session=True)
        except OSError:
            return CANNOT_RUN
        try:
            while not stopped and os.getppid() == parent and time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    status = child.wait(0.1)
                    return status if status >= 0 else 128 - status
            return TIMED_OUT
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()


if __name__ == "__main__":
    sys.exit(watch(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]))
