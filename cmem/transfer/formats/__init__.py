"""Files that are no agent's transcript. Each format is a module, imported only when it is used."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from cmem.model import Found, Report

# In the order in which they are tried. Ask the agents first: some of their transcripts would pass for chat.
NAMES = ("claude_mem", "markdown", "chat")


class Format(Protocol):
    def recognises(self, path: Path, head: bytes) -> bool:
        """Whether a file that starts with `head` (up to 64 kB) is in this format."""

    def read(self, path: Path, report: Report) -> Iterator[Found]:
        """Everything in the file. Raises CmemError if it cannot be read without guessing."""


def named(name: str) -> Format:
    return cast(Format, import_module(f"{__name__}.{name}"))


def for_file(path: Path, head: bytes) -> Format | None:
    return next((each for each in map(named, NAMES) if each.recognises(path, head)), None)
