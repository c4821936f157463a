"""Tells a run's Copilot CLI sessions: the one that was asked for, and those locked by a process in its group."""

import os
from pathlib import Path

from cmem.agents.base import Trail
from cmem.agents.copilot.conventions import transcript_of
from cmem.model import Transcript


def locate(trail: Trail) -> list[Transcript]:
    if "home" not in trail.marks:
        return []
    home = Path(trail.marks["home"])
    locks = (home / "session-state").glob("*/inuse.*.lock")
    sessions = {trail.marks["session"], *(lock.parent.name for lock in locks if _held_by(lock, trail))}
    transcripts = (transcript_of(home, session) for session in sorted(sessions))
    return [found for found in transcripts if found and os.path.exists(found.path)]


def _held_by(lock: Path, trail: Trail) -> bool:
    """Whether a session's lock file, inuse.PID.lock, belongs to a process of this run."""
    try:
        fresh = lock.stat().st_mtime >= trail.started - 1
        return fresh and trail.pid > 0 and os.getpgid(int(lock.name.split(".")[1])) == trail.pid
    except (OSError, ValueError, OverflowError):
        return False
