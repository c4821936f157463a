"""Sealing. docs/format.md describes the envelope, which is frozen.

Every seal uses a key of its own, derived from a fresh salt, so there is no nonce to share or roll back.
"""

import hmac
import json
import os
import zlib
from binascii import a2b_base64, b2a_base64
from contextlib import suppress
from typing import NamedTuple

from cmem.model import Json
from cmem.store.cipher import AESGCM, InvalidTag
from cmem.store.keys import Keys

FORMAT = 1
_NONCE = bytes(12)
_SALT_BYTES = 32
_FAILURES = (ValueError, KeyError, TypeError, RecursionError, InvalidTag, zlib.error)

DAMAGED = "damaged"
UNKNOWN_KEY = "key"
NEWER = "newer"


class Unreadable(Exception):
    def __init__(self, cause: str, detail: str = "") -> None:
        self.cause = cause
        self.detail = detail


class Record(NamedTuple):
    kind: str
    project: str
    body: Json
    place: str = ""


def _cipher(key: bytes, salt: bytes, info: bytes) -> AESGCM:
    # HKDF-SHA256 with one block of output.
    return AESGCM(hmac.digest(hmac.digest(salt, key, "sha256"), info + b"\x01", "sha256"))


def _bound(envelope: Json) -> bytes:
    return "\n".join(["cmem", *(str(envelope[name]) for name in ("v", "key", "kind", "project", "session"))]).encode()


def canonical(body: Json) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode("utf-8", "replace")


def seal(keys: Keys, record: Record) -> bytes:
    """One line of a store file."""
    session = keys.tags(record.body["session"])[0] if "session" in record.body else ""
    envelope = {"v": FORMAT, "key": keys.current_id, "kind": record.kind, "project": record.project, "session": session}
    salt = os.urandom(_SALT_BYTES)
    cipher = _cipher(keys.current, salt, b"cmem record")
    data = cipher.encrypt(_NONCE, zlib.compress(canonical(record.body)), _bound(envelope))
    for name, value in (("salt", salt), ("data", data)):
        envelope[name] = b2a_base64(value, newline=False).decode()
    return json.dumps(envelope, separators=(",", ":")).encode() + b"\n"


def unseal(keys: Keys, line: bytes, place: str = "") -> Record:
    try:
        envelope = json.loads(line)
        if type(envelope["v"]) is int and envelope["v"] > FORMAT and not _is_ours(keys, envelope):
            raise Unreadable(NEWER, str(envelope["v"])[:8])
        if envelope["key"] not in keys.by_id and not _is_ours(keys, envelope):
            raise Unreadable(UNKNOWN_KEY, bytes.fromhex(envelope["key"])[:4].hex())
        body = json.loads(zlib.decompress(_decrypt(keys, envelope)))
    except _FAILURES:
        raise Unreadable(DAMAGED) from None
    return Record(envelope["kind"], envelope["project"], body, place)


def _decrypt(keys: Keys, envelope: Json) -> bytes:
    cipher = _cipher(keys.by_id[envelope["key"]], a2b_base64(envelope["salt"]), b"cmem record")
    return cipher.decrypt(_NONCE, a2b_base64(envelope["data"]), _bound(envelope))


def _is_ours(keys: Keys, envelope: Json) -> bool:
    """Whether a line is ours with a damaged key or version field, rather than from another key or release."""
    for name in keys.by_id:
        with suppress(*_FAILURES):
            return bool(_decrypt(keys, envelope | {"v": FORMAT, "key": name}))
    return False


def seal_blob(key: bytes, name: str, data: bytes) -> bytes:
    """Seal a cache file. Unlike the envelope, this format may change with any release."""
    salt = os.urandom(_SALT_BYTES)
    return salt + _cipher(key, salt, name.encode()).encrypt(_NONCE, data, None)


def unseal_blob(key: bytes, name: str, blob: bytes) -> bytes | None:
    try:
        return _cipher(key, blob[:_SALT_BYTES], name.encode()).decrypt(_NONCE, blob[_SALT_BYTES:], None)
    except InvalidTag:
        return None
