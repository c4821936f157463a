"""Standard input as the file that the chat reader needs, since it reads more than once.

A temporary file would put plaintext on disk, and macOS has no anonymous file in memory.
"""

import io
import time
from typing import NamedTuple

NAME = "standard input"


class _Status(NamedTuple):
    st_size: int
    st_mtime: float


class Piped:
    """Bytes that offer as much of a `Path` as the chat reader uses."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    def __str__(self) -> str:
        return NAME

    def stat(self) -> _Status:
        return _Status(len(self._data), time.time())

    def read_bytes(self) -> bytes:
        return self._data

    def open(self, mode: str) -> io.BufferedIOBase:
        return io.BufferedReader(io.BytesIO(self._data))
