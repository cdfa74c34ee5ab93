"""A numpy array that grows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


class GrowingArray:
    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._buffer: NDArray[Any] = np.empty((0, *width), dtype)
        self.values = self._buffer

    def __len__(self) -> int:
        return len(self.values)

    def reserve(self, more: int) -> None:
        """Room that is never written to costs no memory, so it is taken generously."""
        if len(self) + more > len(self._buffer):
            shape = (2 * (len(self) + more), *self._buffer.shape[1:])
            self._buffer = np.empty(shape, self._buffer.dtype)
            self._buffer[: len(self)] = self.values

    def extend(self, rows: ArrayLike) -> None:
        added = np.asarray(rows).reshape(-1, *self._buffer.shape[1:])
        self.reserve(len(added))
        self._buffer[len(self) : len(self) + len(added)] = added
        self.values = self._buffer[: len(self) + len(added)]
