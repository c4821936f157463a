"""Delivers text to an agent as a file's name, keeping it off argv and, where the system allows, off the disk."""

import os
from pathlib import Path
from typing import NamedTuple

from cmem import disk


class Delivery(NamedTuple):
    path: str
    fds: tuple[int, ...] = ()  # for `Plan.fds`


def deliver(text: str, runtime: Path, name: str, *, read_once: bool = False, inherits: bool = True) -> Delivery:
    """A file in memory; else a pipe, for an agent that reads it once; else a private file in `runtime`.

    `inherits` is false for an agent whose launcher closes descriptors: it is sent to this process's own.
    """
    data = text.encode("utf-8", "replace")
    folder = "/dev/fd" if inherits else f"/proc/{os.getpid()}/fd"
    if os.path.isdir(folder):
        fd = _in_memory(data, name)
        if fd is None and read_once:
            fd = _in_pipe(data)
        if fd is not None:
            return Delivery(f"{folder}/{fd}", (fd,))
    return Delivery(private_file(text, runtime, name))


def private_file(text: str, runtime: Path, name: str) -> str:
    """Write the text under `runtime`, for an agent that needs a real path. `name` may hold folders."""
    disk.replace(runtime / name, text.encode("utf-8", "replace"), durable=False)
    return str(runtime / name)


def paragraphs(*texts: str) -> str:
    """The user's own instructions and ours as one text. Any may be empty."""
    return "\n\n".join(filter(None, texts))


def _in_memory(data: bytes, name: str) -> int | None:
    try:
        fd = os.memfd_create(name)
    except (AttributeError, OSError):  # not Linux, or a sandbox forbids it
        return None
    os.fchmod(fd, 0o600)
    disk.write_all(fd, data)
    os.lseek(fd, 0, os.SEEK_SET)
    return fd


def _in_pipe(data: bytes) -> int | None:
    """A pipe that holds the data. None if it does not fit, since nobody reads before the agent starts."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    try:
        disk.write_all(writer, data)
    except BlockingIOError:
        os.close(reader)
        return None
    finally:
        os.close(writer)
    return reader
