"""Sealed files that can be read in the middle, so that a query decrypts only what it touches.

A file is a salt, then chunks that are compressed and sealed one by one, then a sealed table of the chunks' offsets and
the table's size. The key is derived from the salt and the file's name, and a chunk's number is its nonce.
"""

import hashlib
import os
import zlib
from array import array
from collections.abc import Collection
from itertools import accumulate
from pathlib import Path

from cmem import disk
from cmem.errors import CmemError
from cmem.store.cipher import AESGCM, InvalidTag

CHUNK = 8192
SALT = 16
KEPT_CHUNKS = 1024
SMALL = 1 << 18  # bytes up to which a file is read at once, so that it holds no descriptor
_TABLE_NONCE = b"\xff" * 12


class Damaged(CmemError):
    """A file of the cache is garbled, cut short, or sealed under another key."""

    def __init__(self) -> None:
        super().__init__("the search index is damaged", "run `cmem reindex`")


def _cipher(key: bytes, salt: bytes, name: str) -> AESGCM:
    return AESGCM(hashlib.blake2b(name.encode(), digest_size=32, key=key, salt=salt, person=b"cmem search").digest())


def save(path: Path, data: bytes, key: bytes, *, level: int = 3) -> None:
    """Atomic, but not durable: a file torn by a power cut reads as damaged, and is made again. `level` is zlib's."""
    salt = os.urandom(SALT)
    cipher = _cipher(key, salt, path.name)
    chunks = [
        cipher.encrypt(number.to_bytes(12), zlib.compress(data[start : start + CHUNK], level), None)
        for number, start in enumerate(range(0, len(data), CHUNK))
    ]
    offsets = array("Q", [len(data), *accumulate(map(len, chunks), initial=SALT)])
    table = cipher.encrypt(_TABLE_NONCE, offsets.tobytes(), None)
    if not path.parent.is_dir() or path.is_dir():  # garbage may stand where the folder or the file belongs
        disk.remove(path if path.is_dir() else path.parent)
    disk.replace(path, b"".join([salt, *chunks, table, len(table).to_bytes(4)]), durable=False)


def sweep(folder: Path, keep: Collection[str]) -> None:
    """Remove from a folder every file that is not to be kept, unfinished ones too."""
    for name in set(os.listdir(folder) if folder.is_dir() else ()).difference(keep):
        disk.remove(folder / name)


class SealedFile:
    """Stays readable after the file is replaced or removed. Only authenticated bytes leave it."""

    _fd = -1

    def __init__(self, path: Path, key: bytes) -> None:
        self._fd = os.open(path, os.O_RDONLY)
        end = os.fstat(self._fd).st_size
        self._whole = b""
        if end <= SMALL:
            self._whole = os.pread(self._fd, end, 0)
            self.close()
        if end < SALT + 4:
            raise Damaged
        self._cipher = _cipher(key, self._raw(0, SALT), path.name)
        start = end - 4 - int.from_bytes(self._raw(end - 4, end))
        if start < SALT:
            raise Damaged
        table = array("Q", self._open(_TABLE_NONCE, start, end - 4))
        self.size, self._offsets = table[0], table[1:]
        self._kept: dict[int, bytes] = {}

    def close(self) -> None:
        if self._fd >= 0:
            os.close(self._fd)
            self._fd = -1

    __del__ = close

    def get(self, start: int, size: int) -> bytes:
        number, offset = divmod(start, CHUNK)
        if offset + size <= CHUNK and (chunk := self._kept.get(number)):
            return chunk[offset : offset + size]
        last = (min(start + size, self.size) - 1) // CHUNK
        return b"".join(map(self._chunk, range(number, last + 1)))[offset : offset + size]

    def read(self) -> bytes:
        return self.get(0, self.size)

    def verify(self) -> None:
        for number in range(len(self._offsets) - 1):
            self._open(number.to_bytes(12), self._offsets[number], self._offsets[number + 1])

    def _chunk(self, number: int) -> bytes:
        chunk = self._kept.get(number)
        if chunk is None:
            if len(self._kept) >= KEPT_CHUNKS:
                self._kept.clear()
            sealed = self._open(number.to_bytes(12), self._offsets[number], self._offsets[number + 1])
            chunk = self._kept[number] = zlib.decompress(sealed)
        return chunk

    def _open(self, nonce: bytes, start: int, end: int) -> bytes:
        try:
            return self._cipher.decrypt(nonce, self._raw(start, end), None)
        except InvalidTag:
            raise Damaged from None

    def _raw(self, start: int, end: int) -> bytes:
        return self._whole[start:end] if self._fd < 0 else os.pread(self._fd, end - start, start)
