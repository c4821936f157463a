"""How far each transcript has been read, and whether it has changed since."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from cmem import disk
from cmem.model import Found, Json, Transcript, make_id
from cmem.store.home import Home

_READ = {"signature": [int], "cursor?": dict, "session": str, "time": float, "waiting": bool}


class Bookmark:
    def __init__(self, home: Home, transcript: Transcript) -> None:
        self.signature = signature(transcript.path)
        log = transcript.path.endswith(".jsonl")
        self._resumable = log or bool(transcript.source)  # one cursor cannot stand for a database of sessions
        name = make_id(
            "",
            os.path.realpath(transcript.path) if self.signature else transcript.path,
            "" if log else transcript.source,
        )
        self._path = home.folders.state / "transcripts" / name
        self.old = disk.read_state(self._path, _READ)
        self.elsewhere: str = disk.read_state(self._path, {"folder": str}).get("folder", "") if not self.old else ""
        self.cursor: Json | None = None
        self.last: Found | None = None

    def follow(self, found: Iterable[Found]) -> Iterator[Found]:
        for self.last in found:
            self.cursor = self.last.cursor if self._resumable else None
            yield self.last

    def drop(self) -> None:
        with suppress(OSError):
            disk.remove(self._path)

    def save(self, **facts: object) -> None:
        with suppress(OSError):
            disk.write_state(self._path, {"signature": self.signature, "cursor": self.cursor, **facts})


def signature(path: str) -> list[int]:
    """Changes with the file, or with its write-ahead log. Empty if there is no file."""
    found = []
    for name in (path, f"{path}-wal"):
        with suppress(OSError, ValueError):
            status = os.stat(name)
            found += [status.st_mtime_ns, status.st_size]
    return found


def changed(path: str) -> float:
    """When the file or its write-ahead log was last written."""
    return max(signature(path)[::2], default=0) / 1e9
