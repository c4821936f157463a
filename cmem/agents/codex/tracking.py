"""Tells a run's rollouts from all others. Codex takes no session id and runs no hook unapproved, which leaves:

- A new session has the run's mark among its instructions.
- The command line names the session that it resumes or forks.
- While the run lives, its processes hold their rollouts open, whichever session the user has picked.
"""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from cmem.agents import options
from cmem.agents.base import Trail
from cmem.agents.codex import rollout
from cmem.agents.payload import mapping, string
from cmem.lines import json_lines
from cmem.model import Json
from cmem.times import parse_time

_HEAD = 1 << 20  # the instructions lie within it
_SLACK = 0.05  # a file's times come from a coarser clock


def marks(home: Path, cwd: Path, argv: list[str], words: list[str], *, headless: bool) -> Json:
    """What `rollouts_of` will need. `words` are the command line's, after any `exec`."""
    sessions = home / "sessions"
    verb = words[0] if words[:1] in (["resume"], ["fork"]) else ""
    earlier = None
    if verb and options.given(argv, "--last"):
        any_kind = headless or options.given(argv, "--include-non-interactive")
        earlier = _latest(sessions, None if options.given(argv, "--all") else cwd, any_kind=any_kind)
    elif verb and words[1:]:
        earlier = _named(home, words[1])
    mark = f"<!-- run {os.urandom(8).hex()} -->"
    return {"sessions": str(sessions), "mark": mark, "resumes": verb, "earlier": str(earlier or "")}


def rollouts_of(trail: Trail) -> list[Path]:
    marks, since = trail.marks, trail.started - _SLACK
    if "sessions" not in marks:
        return []
    # A day's folder changes when a rollout is created in it, which spares a look at every old one.
    days = (day for day in Path(marks["sessions"]).glob("*/*/*") if _changed(day) >= since)
    candidates = {path for day in days for path in day.glob("rollout-*.jsonl")}
    # Under the name that Codex gives its hooks, also where a symlink leads to its folder.
    held = {Path(marks["sessions"], *Path(file).parts[-4:]) for file in _open_files(trail.pid, marks["run"])}
    held.update([Path(marks["earlier"])] if marks["earlier"] and marks["resumes"] == "resume" else [])
    ours: list[Path] = []
    forks: list[Path] = []
    for path in sorted(path for path in candidates | held if _changed(path) >= since):
        with suppress(OSError):
            meta = rollout.header(path)
            new = (parse_time(meta.get("timestamp")) or 0) >= since
            if rollout.is_subagent(meta):
                continue
            if path in held or (new and _holds(path, marks["mark"])):
                ours.append(path)
            if new and marks["resumes"] == "fork" and marks["earlier"].endswith(f"{meta.get('forked_from_id')}.jsonl"):
                forks.append(path)
    return ours if set(forks) & set(ours) else forks[:1] + ours


def _changed(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0.0


def _latest(sessions: Path, cwd: Path | None, *, any_kind: bool) -> Path | None:
    for path in sorted(sessions.glob("*/*/*/rollout-*.jsonl"), key=_changed, reverse=True):
        meta = rollout.header(path)
        here = cwd is None or os.path.realpath(string(meta.get("cwd"))) == str(cwd)
        if here and not rollout.is_subagent(meta) and (any_kind or meta.get("source") != "exec"):
            return path
    return None


def _named(home: Path, name: str) -> Path | None:
    """The session that the user calls `name`, which may be its id."""
    identifier = name.lower()
    with suppress(OSError):
        for _, _, entry in json_lines(home / "session_index.jsonl", 0, lambda _: None):
            if mapping(entry).get("thread_name") == name:
                identifier = string(entry.get("id"))
    return next((path for path in home.glob("sessions/*/*/*/*.jsonl") if path.stem[-36:] == identifier), None)


def _holds(path: Path, mark: str) -> bool:
    with path.open("rb") as file:
        return mark.encode() in file.read(_HEAD)


def _open_files(pid: int, run: str) -> set[str]:
    """What Codex has open. Its command may be a launcher, so a process that holds no rollout passes the question on."""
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
    """Only those open for writing, since the picker reads other sessions' rollouts."""
    if not os.path.isdir("/proc/self/fd"):
        fields = _lines("lsof", "-n", "-P", "-Fan", "-p", pid)
        yield from (name[1:] for access, name in pairwise(fields) if access in ("aw", "au"))
    with suppress(OSError):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                if link.lstat().st_mode & 0o200:
                    yield os.readlink(link)


def _children(pid: str) -> list[str]:
    if not os.path.exists(f"/proc/self/task/{os.getpid()}/children"):
        return _lines("pgrep", "-P", pid)
    with suppress(OSError):
        return [child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]
    return []


def _lines(*command: str) -> list[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=5).stdout.splitlines()
    except (OSError, subprocess.TimeoutExpired):
        return []
