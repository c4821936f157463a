"""Asks the system which rollouts a running Codex writes to: /proc on Linux, and ps, lsof and pgrep elsewhere."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path


def open_rollouts(pid: int, run: str) -> set[str]:
    """The rollouts that a run has open. Its command may be a launcher, so child processes are searched too."""
    generation = [str(pid)] if f"CMEM_RUN={run}" in _environment(pid) else []  # else the id has been reused
    while generation:
        files = {file for member in generation for file in _files_of(member) if "/rollout-" in file}
        if files:
            return files
        generation = [child for member in generation for child in _children(member)]
    return set()


def _environment(pid: int) -> list[str]:
    if not os.path.isdir("/proc/self/fd"):
        return " ".join(_lines("ps", "-Eww", "-o", "command=", "-p", str(pid))).split()
    with suppress(OSError):
        return Path(f"/proc/{pid}/environ").read_text(errors="replace").split("\0")
    return []


def _files_of(pid: str) -> Iterator[str]:
    """The files that a process has open for writing. Codex's session picker opens others for reading."""
    if not os.path.isdir("/proc/self/fd"):
        fields = _lines("lsof", "-n", "-P", "-Fan", "-p", pid)
        yield from (name[1:] for access, name in pairwise(fields) if access in ("aw", "au"))
    with suppress(OSError):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                if link.lstat().st_mode & stat.S_IWUSR:
                    yield os.readlink(link)


def _children(pid: str) -> list[str]:
    if not os.path.exists(f"/proc/self/task/{os.getpid()}/children"):
        return _lines("pgrep", "-P", pid)
    with suppress(OSError):
        return [child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]
    return []


def _lines(*command: str) -> list[str]:
    import subprocess

    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=5).stdout.splitlines()
    except (OSError, subprocess.TimeoutExpired):
        return []
