"""Vectors as they are stored: in half precision."""

from typing import Any

import numpy as np


def pack(vector: Any) -> bytes:
    return np.asarray(vector, np.float32).astype("<f2").tobytes()


def unpack(packed: bytes) -> Any:
    return np.frombuffer(packed, "<f2").astype(np.float32)
