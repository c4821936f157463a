"""What an agent already has in its context. It is kept between hooks as keyed hashes of clauses, never as text."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md", "GEMINI.md")
_LARGEST = 60_000  # bytes read of each
_BREAKS = (". ", "! ", "? ", ": ", "; ", ", ", " [", " (", *"…。！？：；，")
_SHORTEST = 10  # bytes of a clause that says anything
_MOST = 0.7  # of a sentence, that makes it a repeat


def _clauses(text: str) -> Iterator[bytes]:
    for each in _BREAKS:
        text = text.replace(each, "\n")
    parts = ("".join(filter(str.isalnum, part)).casefold() for part in text.splitlines())
    return (clause for part in parts if len(clause := part.encode("utf-8", "replace")) >= _SHORTEST)


def _mark(clause: bytes, key: bytes) -> str:
    return hashlib.blake2s(clause, digest_size=4, key=key[:32]).hexdigest()


def marks(text: str, key: bytes) -> list[str]:
    return sorted({_mark(clause, key) for clause in _clauses(text)})


class Known:
    def __init__(self, said: Iterable[str], key: bytes, folder: Path) -> None:
        self._said, self._key, self._folder = set(said), key, folder

    @cached_property
    def _instructions(self) -> set[bytes]:
        found: set[bytes] = set()
        for folder in (self._folder, *self._folder.parents):
            for path in (folder / name for name in _INSTRUCTIONS):
                with suppress(OSError):
                    if path.is_file():  # opening a pipe would hang
                        with path.open("rb") as file:
                            found.update(_clauses(file.read(_LARGEST).decode("utf-8", "replace")))
        return found

    def holds(self, sentence: str) -> bool:
        own = list(_clauses(sentence))
        held = (each for each in own if each in self._instructions or _mark(each, self._key) in self._said)
        return sum(map(len, held)) >= _MOST * sum(map(len, own)) > 0

    def add(self, sentence: str) -> None:
        self._said.update(marks(sentence, self._key))
