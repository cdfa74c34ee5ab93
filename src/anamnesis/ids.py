"""Ids that are short enough to type."""

import base64
import hashlib
import secrets

from anamnesis.text import storable

LENGTH = 12


def digest(*parts: object, length: int = LENGTH) -> str:
    """The same parts give the same id in every store, which is what makes imports repeatable."""
    joined = "\0".join(map(str, parts)).encode(errors="surrogatepass")
    return base64.b32encode(hashlib.sha256(joined).digest()).decode().lower()[:length]


def fresh() -> str:
    return digest(secrets.token_hex())


def tidy(typed: str) -> str:
    """Ids are shown in brackets, and get copied with them."""
    return storable(str(typed)).strip().strip("[]").lower()
