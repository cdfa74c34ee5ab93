"""Scores texts by the words of a query, with statistics from one user's texts alone."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from anamnesis.arrays import GrowingArray
from anamnesis.models.runtime import Floats
from anamnesis.terms import unpack_terms

# BM25's k1 and b, at their customary values.
SATURATION = 1.2
LENGTH_BIAS = 0.75


class WordIndex:
    """All terms end to end. One pass finds a term in millions within a millisecond or two, and
    there is no inverted index to rebuild when a message arrives."""

    def __init__(self) -> None:
        self._terms = GrowingArray(np.uint32)
        self._ends = GrowingArray(np.int64)
        self.lengths = GrowingArray(np.float32)

    def extend(self, packed: Sequence[bytes]) -> None:
        lengths = np.array([len(each) // 4 for each in packed], np.int64)
        self._ends.extend(len(self._terms) + lengths.cumsum())
        self.lengths.extend(lengths)
        self._terms.extend(unpack_terms(b"".join(packed)))

    def bm25(self, query: Sequence[int]) -> Iterator[tuple[NDArray[np.int64], Floats]]:
        """For each term, the texts that hold it and their scores."""
        lengths = self.lengths.values
        usual = max(lengths.mean(), 1)
        for rows, counts, rarity in self._matches(query):
            damping = SATURATION * (1 - LENGTH_BIAS + LENGTH_BIAS * lengths[rows] / usual)
            yield rows, (rarity * counts / (counts + damping)).astype(np.float32)

    def coverage(self, query: Sequence[int]) -> Floats:
        """The share of the query that each text holds, rare words counting for more."""
        scores, whole = np.zeros(len(self.lengths), np.float32), 0.0
        for rows, _, rarity in self._matches(query):
            scores[rows] += rarity
            whole += rarity
        return scores / np.float32(whole or 1)

    def _matches(
        self, query: Sequence[int]
    ) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64], float]]:
        for term in query:
            places = np.flatnonzero(self._terms.values == term)
            rows, counts = np.unique(
                self._ends.values.searchsorted(places, "right"), return_counts=True
            )
            yield (
                rows,
                counts,
                float(np.log1p((len(self.lengths) - len(rows) + 0.5) / (len(rows) + 0.5))),
            )
