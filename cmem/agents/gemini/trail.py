"""Tells a run's Gemini CLI chats from all others, by the mark at the end of the run's context."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cmem.agents.base import Trail
from cmem.model import Transcript

_PIECE = 1 << 20


def locate(trail: Trail) -> Iterable[Transcript]:
    """The chats that hold the run's mark. Gemini logs its context, and so the mark, at every start and resume."""
    if "home" not in trail.marks:
        return
    for path in sorted(Path(trail.marks["home"]).glob("tmp/*/chats/session-*.jsonl")):
        with suppress(OSError):
            status = path.stat()
            if status.st_mtime >= trail.started - 1 and _holds(path, status.st_size, trail.marks["mark"].encode()):
                yield Transcript(str(path))


@lru_cache
def _holds(path: Path, size: int, mark: bytes) -> bool:
    """Whether a chat holds the mark. The wrapper asks every second, so this is cached until the size changes."""
    with path.open("rb") as file:
        tail = b""
        while piece := file.read(_PIECE):
            if mark in tail + piece:
                return True
            tail = piece[-len(mark) :]
    return False
