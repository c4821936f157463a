"""Sealed vectors, kept by a fingerprint of their text so that they outlive the index. Only `cosines` needs numpy.

A file holds the vectors' width, their number, a key for each, and then the vectors. A text has one or more in a row;
one that the model could not read has a single vector of zeros.
"""

import os
import struct
from array import array
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from cmem import disk
from cmem.search.sealed import Damaged, SealedFile, save, sweep

FULL = 20_000  # vectors at which a file is no longer joined with others
MOST_SMALL = 8
WHOLE = 1 / 3  # the weight of a text as a whole, beside its nearest passage
_HEAD = struct.Struct("=II")


def scale(width: int) -> float:
    """The length of a stored vector. A dimension six times the usual size just fits a byte."""
    return float(127 / 6 * width**0.5)


class _File:
    def __init__(self, path: Path, key: bytes) -> None:
        self.path = path
        self.sealed = SealedFile(path, key)
        self.width, count = _HEAD.unpack(self.sealed.get(0, _HEAD.size))
        self.keys = array("Q", self.sealed.get(_HEAD.size, 8 * count))

    def matrix(self) -> bytes:
        """One file's vectors. A damaged file gives none and is removed, so that they are made again."""
        try:
            return self.sealed.get(_HEAD.size + 8 * len(self.keys), self.width * len(self.keys))
        except Damaged:
            self.path.unlink(missing_ok=True)
            return b""

    def rows(self) -> Iterator[tuple[int, bytes]]:
        matrix = self.matrix()
        vectors = (matrix[start : start + self.width] for start in range(0, len(matrix), self.width))
        return zip(self.keys, vectors, strict=False)


class Vectors:
    """The stored vectors of one model. Whoever adds or tidies holds the index's lock."""

    def __init__(self, folder: Path, key: bytes, model: str) -> None:
        self._folder, self._key, self._model = folder, key, model

    def _files(self) -> Iterator[_File]:
        for name in disk.names_in(self._folder):
            if name.startswith(f"{self._model}-"):
                with suppress(FileNotFoundError, IsADirectoryError, Damaged):
                    yield _File(self._folder / name, self._key)

    def keys(self) -> set[int]:
        return {key for file in self._files() for key in file.keys}

    def add(self, vectors: Mapping[int, Sequence[bytes]], width: int) -> None:
        self._write([(key, row) for key, rows in vectors.items() for row in rows or [bytes(width)]])

    def _write(self, rows: Sequence[tuple[int, bytes]]) -> str:
        name = f"{self._model}-{os.urandom(8).hex()}"
        if rows:
            keys, vectors = zip(*rows, strict=True)
            content = b"".join([_HEAD.pack(len(vectors[0]), len(keys)), array("Q", keys).tobytes(), *vectors])
            save(self._folder / name, content, self._key, level=0)
        return name

    def tidy(self, live: Collection[int]) -> None:
        """Erase the vectors of other texts and other models, and join small files."""
        files = list(self._files())
        small = [file for file in files if len(file.keys) < FULL]
        stale = [file for file in files if not all(map(live.__contains__, file.keys))]
        redone = dict.fromkeys(stale + (small if len(small) > MOST_SMALL else []))
        keep = {file.path.name for file in files if file not in redone}
        rows: list[tuple[int, bytes]] = []
        for file in redone:
            rows += (row for row in file.rows() if row[0] in live)
            if len(rows) >= FULL:
                keep.add(self._write(rows))
                rows = []
        keep.add(self._write(rows))
        sweep(self._folder, keep)

    def cosines(self, query: bytes) -> dict[int, float]:
        """For each text that was read, a blend of two cosines: of its first vector, and of its nearest."""
        import numpy as np

        wanted = np.frombuffer(query, np.int8).astype(np.float32) / scale(len(query)) ** 2
        found: dict[int, float] = {}
        for file in self._files():
            if content := file.matrix():
                matrix = np.frombuffer(content, np.int8).reshape(-1, file.width)
                keys = np.frombuffer(file.keys, np.uint64)
                cosines = np.einsum("ij,j->i", matrix, wanted)  # unlike `@`, without a copy in floats
                firsts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
                means = WHOLE * cosines[firsts] + (1 - WHOLE) * np.maximum.reduceat(cosines, firsts)
                read = matrix[firsts].any(axis=1)
                found.update(zip(keys[firsts][read].tolist(), means[read].tolist(), strict=True))
        return found
