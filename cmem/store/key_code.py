"""A key ring as a code that survives paper, e-mail and a password manager.

After the prefix, in Crockford's base 32: a form, a count, the keys (sealed, if under a passphrase) and a checksum.
"""

import base64
import hashlib
import os
import re
import unicodedata
from collections.abc import Callable, Sequence

from cmem.errors import CmemError
from cmem.store.cipher import AESGCM, InvalidTag

PREFIX = "cmem-key-"
_PLAIN, _LOCKED = 1, 2
_COST, _HIGHEST_COST = 17, 18  # scrypt's N as a power of two; each step doubles the 128 MB that 17 takes
_HEAD, _SALT, _KEY, _TAG, _CHECK = 3, 16, 32, 16, 4  # bytes
_STANDARD, _CROCKFORD = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "0123456789abcdefghjkmnpqrstvwxyz"
_AGAIN = "give the whole of what `cmem key export` printed"


class Incomplete(CmemError):
    """The code is cut short; more lines may still follow."""


def _cipher(passphrase: str, salt: bytes, cost: int) -> AESGCM:
    from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

    secret = unicodedata.normalize("NFKC", passphrase).encode("utf-8", "surrogatepass")
    return AESGCM(Scrypt(salt, 32, 2**cost, 8, 1).derive(secret))


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:_CHECK]


def encode(keys: Sequence[bytes], passphrase: str = "") -> str:
    head, body = bytes([_LOCKED if passphrase else _PLAIN]) + len(keys).to_bytes(2), b"".join(keys)
    if passphrase:
        salt = os.urandom(_SALT)
        body = bytes([_COST]) + salt + _cipher(passphrase, salt, _COST).encrypt(bytes(12), body, head)
    letters = _letters(head + body + _checksum(head + body))
    return PREFIX + "-".join(letters[at : at + 6] for at in range(0, len(letters), 6))


def _letters(data: bytes) -> str:
    return base64.b32encode(data).decode().rstrip("=").translate(str.maketrans(_STANDARD, _CROCKFORD))


def _bytes(letters: str, size: int) -> bytes:
    wanted = -(-size * 8 // 5)
    if len(letters) < wanted:
        raise Incomplete("the key code is cut short", _AGAIN)
    standard = letters[:wanted].translate(str.maketrans(_CROCKFORD, _STANDARD))
    return base64.b32decode(standard + "=" * (-wanted % 8))


def decode(text: str, passphrase: Callable[[], str]) -> list[bytes]:
    """The keys of every code in `text`, the current one first. Other text may surround a code."""
    squeezed = re.sub(r"[\s\ufeff\u200b>]+", "", re.sub("[\u2010-\u2015]", "-", text)).lower()
    if not (codes := squeezed.split(PREFIX)[1:]):
        raise CmemError(f"that is no key code: one begins with {PREFIX}", _AGAIN)
    return [key for code in codes for key in _decode(code, passphrase)]


def _decode(code: str, passphrase: Callable[[], str]) -> list[bytes]:
    mistyped = CmemError("the key code has a wrong character: its checksum does not match", _AGAIN)
    letters = code.translate(str.maketrans("oil", "011", "-"))
    try:
        head = _bytes(letters, _HEAD)
        if head[0] not in (_PLAIN, _LOCKED) or not (count := int.from_bytes(head[1:])):
            raise CmemError("the key code is mistyped, or from a newer cmem", _AGAIN)
        lock = 1 + _SALT + _TAG if head[0] == _LOCKED else 0
        data = _bytes(letters, _HEAD + lock + _KEY * count + _CHECK)
    except ValueError:
        raise mistyped from None
    if _checksum(data[:-_CHECK]) != data[-_CHECK:]:
        raise mistyped
    body = data[_HEAD:-_CHECK]
    if head[0] == _LOCKED:
        if not 1 <= body[0] <= _HIGHEST_COST:
            raise CmemError("the key code asks for more work than cmem allows a passphrase", "export it again")
        try:
            body = _cipher(passphrase(), body[1 : 1 + _SALT], body[0]).decrypt(bytes(12), body[1 + _SALT :], head)
        except InvalidTag:
            raise CmemError("the passphrase is wrong", "the code itself is intact; try again") from None
    return [body[at : at + _KEY] for at in range(0, len(body), _KEY)]
