"""Vectors as they are stored: in half precision."""

from functools import cache
from typing import Any

import numpy as np


def pack(vector: Any) -> bytes:
    return np.asarray(vector, np.float32).astype("<f2").tobytes()


def unpack(packed: bytes) -> Any:
    return np.frombuffer(packed, "<f2").astype(np.float32)


def as_text(packed: bytes) -> str:
    """As pgvector and CockroachDB read it."""
    return f"[{','.join(_numerals()[np.frombuffer(packed, '<u2')].tolist())}]"


@cache
def _numerals() -> Any:
    """For every half-precision number. Five digits name one exactly."""
    every = np.arange(2**16, dtype="<u2").view("<f2").tolist()
    return np.array([f"{each:.5g}" for each in every], object)
