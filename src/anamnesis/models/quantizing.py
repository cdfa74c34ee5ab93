"""Rounds a layer's weights to small integers, which a processor multiplies three times as fast."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from anamnesis.models.runtime import Floats

LARGEST = 63
"""With 127, sums overflow on processors that lack VNNI, and results would differ by machine."""


def quantized(weight: Floats) -> dict[str, NDArray[Any]]:
    """The parts of a linear layer, as `training.graphs.QuantizedLinear` multiplies them.

    A few of DeBERTa's inputs have weights so large that the others would round to nothing.
    `balance` moves half of that excess from the weights into the input.
    """
    balance = np.sqrt(np.abs(weight).max(axis=0))
    balanced = weight / balance
    scale = np.abs(balanced).max(axis=1) / LARGEST
    balanced /= scale[:, None]
    rounded = np.rint(balanced, out=balanced).astype(np.int8)
    return {"weight": np.ascontiguousarray(rounded.T), "scale": scale, "balance": balance}
