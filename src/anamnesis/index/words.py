"""Scores texts by the words of a query, with statistics from one user's texts alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anamnesis.arrays import GrowingArray
from anamnesis.models.runtime import Floats
from anamnesis.terms import unpack_terms

# BM25's k1 and b, at their customary values.
SATURATION = 1.2
LENGTH_BIAS = 0.75

Rows = NDArray[np.int64]
POSTING = np.dtype([("row", "<u4"), ("count", "u1")])


def rarity(holding: int, texts: int) -> float:
    return float(np.log1p((texts - holding + 0.5) / (holding + 0.5)))


def bm25(counts: Floats, lengths: Floats, usual_length: float, texts: int) -> Floats:
    """The scores of all the texts that hold one term, out of this many `texts`."""
    damping = SATURATION * (1 - LENGTH_BIAS + LENGTH_BIAS / usual_length * lengths)
    return (rarity(len(counts), texts) * counts / (counts + damping)).astype(np.float32, copy=False)


@dataclass(frozen=True)
class Words:
    """The terms of some texts, end to end. One pass finds a term among a million within 1 ms."""

    terms: NDArray[np.uint32]
    ends: Rows

    def holding(self, term: int) -> tuple[Rows, Floats]:
        """The texts that hold the term, and how often each does."""
        places = np.flatnonzero(self.terms == term)
        rows, counts = np.unique(self.ends.searchsorted(places, "right"), return_counts=True)
        return rows, counts.astype(np.float32)

    def inverted(self) -> dict[int, bytes]:
        """For each term, a `POSTING` for each text that holds it."""
        rows = np.repeat(np.arange(len(self.ends), dtype=np.uint64), np.diff(self.ends, prepend=0))
        pairs, counts = np.unique(self.terms.astype(np.uint64) << 32 | rows, return_counts=True)
        postings = np.empty(len(pairs), POSTING)
        postings["row"], postings["count"] = pairs.astype(np.uint32), counts.clip(max=255)
        terms, starts = np.unique(pairs >> 32, return_index=True)
        lists = np.split(postings, starts[1:])
        return {term: each.tobytes() for term, each in zip(terms.tolist(), lists, strict=False)}

    def coverage(self, query: Sequence[int], among: NDArray[np.bool_]) -> Floats:
        """The share of the query that each of these texts holds. Rare words count for more."""
        scores, whole = np.zeros(len(self.ends), np.float32), 0.0
        for term in query:
            rows, _ = self.holding(term)
            rows = rows[among[rows]]
            weight = rarity(len(rows), int(np.count_nonzero(among)))
            scores[rows] += weight
            whole += weight
        return scores / np.float32(whole or 1)


class WordIndex:
    def __init__(self) -> None:
        self._terms = GrowingArray(np.uint32)
        self._ends = GrowingArray(np.int64)

    def extend(self, packed: Sequence[bytes]) -> Rows:
        """Returns the number of terms in each text."""
        lengths = np.array([len(each) // 4 for each in packed], np.int64)
        self._ends.extend(len(self._terms) + lengths.cumsum())
        self._terms.extend(unpack_terms(b"".join(packed)))
        return lengths

    def published(self) -> Words:
        return Words(self._terms.values, self._ends.values)
