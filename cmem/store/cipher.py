"""AES-GCM from cryptography. Its public module is one name for this class, beside imports that take 3 ms."""

from cryptography.exceptions import InvalidTag

__all__ = ["AESGCM", "InvalidTag"]

try:
    from cryptography.hazmat.bindings._rust import openssl

    AESGCM = openssl.aead.AESGCM
except (ImportError, AttributeError):  # a release that keeps it elsewhere
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM
