"""AES-GCM from cryptography. The public module exports the same class, but its other imports add 5% to a hook."""

from cryptography.exceptions import InvalidTag

__all__ = ["AESGCM", "InvalidTag"]

try:
    from cryptography.hazmat.bindings._rust import openssl

    AESGCM = openssl.aead.AESGCM
except (ImportError, AttributeError):  # a release that keeps it elsewhere
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM
