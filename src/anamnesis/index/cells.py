"""An approximate vector index: vectors are grouped into cells, and a query opens the nearest."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from anamnesis.index.words import Rows
from anamnesis.models.embedder import WIDTH
from anamnesis.models.runtime import Floats, unit

CELL_VECTORS = 64
"""Smaller cells are more selective, and make more centres to compare with each query."""
SAMPLE_A_CELL = 16
ROUNDS = 4
"""The centres are fitted to a sample, and move little after this many rounds."""
NO_CELL = -1


def grouped(vectors: Floats) -> tuple[Floats, NDArray[np.int32]]:
    """The cells' centres, and each vector's cell. A vector of zeros stands for none."""
    dice = np.random.default_rng(0)
    rows = np.flatnonzero(vectors.any(axis=1))
    count = -(-len(rows) // CELL_VECTORS)
    sample = vectors[dice.permutation(rows)[: count * SAMPLE_A_CELL]]
    centres, cell_of = sample[:count], np.full(len(vectors), NO_CELL, np.int32)
    if count:
        for _ in range(ROUNDS):
            sums = 1e-3 * centres  # A centre that has lost all its vectors stays where it is.
            np.add.at(sums, _nearest(sample, centres), sample)
            centres = unit(sums)
        cell_of[rows] = _nearest(vectors, centres)[rows]
    return centres, cell_of


def _nearest(vectors: Floats, centres: Floats) -> Rows:
    lots = (vectors[start : start + 4096] for start in range(0, len(vectors), 4096))
    return np.concatenate([(lot @ centres.T).argmax(axis=1) for lot in lots])


@cache
def _layout(count: int) -> np.dtype[np.void]:
    fields = [("mean", "<f4", WIDTH), ("step", "<f4"), ("rows", "<u4", (count,))]
    return np.dtype([*fields, ("offsets", "i1", (count, WIDTH))])


def packed(rows: Rows, vectors: Floats) -> bytes:
    """A vector is kept as its offset from the cell's mean, for which a byte a number is enough."""
    cell = np.zeros((), _layout(len(rows)))
    if len(rows):
        cell["mean"], cell["rows"] = vectors.mean(axis=0), rows
        offsets = vectors - cell["mean"]
        cell["step"] = np.abs(offsets).max() / 127 or 1
        cell["offsets"] = np.rint(offsets / cell["step"])
    return cell.tobytes()


def compared(opened: Iterable[bytes], vector: Floats) -> tuple[Rows, Floats]:
    """The rows of these cells, and their cosines with the vector."""
    rows, cosines = [], []
    for cell in opened:
        count = (len(cell) - _layout(0).itemsize) // (4 + WIDTH)
        held = np.frombuffer(cell, _layout(count))[0]
        offsets = held["offsets"].astype(np.float32)
        rows.append(held["rows"])
        cosines.append(held["mean"] @ vector + held["step"] * (offsets @ vector))
    return np.concatenate(rows, dtype=np.int64), np.concatenate(cosines)
