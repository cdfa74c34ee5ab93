"""One user's search index in memory, as arrays with one entry for each message or passage."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anamnesis.arrays import GrowingArray
from anamnesis.index.words import WordIndex, bm25
from anamnesis.models.embedder import WIDTH
from anamnesis.models.runtime import Floats
from anamnesis.store import passages
from anamnesis.store.passages import Filters, HeldVectors
from anamnesis.store.scope import Scope

NEAREST = 300
"""Passages that the vectors propose. Each engine gives these alone, so that both rank alike."""


class Labels:
    """A column of repeated names, held as numbers."""

    def __init__(self) -> None:
        self.numbers: dict[str | None, int] = {}
        self.column = GrowingArray(np.int32)

    def extend(self, names: Sequence[str | None]) -> None:
        self.column.extend([self.numbers.setdefault(name, len(self.numbers)) for name in names])

    def equals(self, name: str) -> NDArray[np.bool_]:
        mask: NDArray[np.bool_] = self.column.values == self.numbers.get(name, -1)
        return mask


class Corpus:
    def __init__(self, *, holds_vectors: bool) -> None:
        self.revision = 0
        self.message_ids: list[str] = []
        self.labels = {name: Labels() for name in ("conversation", "source", "role", "speaker")}
        self.times = GrowingArray(np.float64)
        self.words = WordIndex()
        self.lengths = GrowingArray(np.float32)
        self.owners = GrowingArray(np.int64)
        """Each passage's message."""
        self.starts = GrowingArray(np.int64)
        self._positions = GrowingArray(np.int64)
        self._rows: dict[str, int] = {}
        self._passage_rows: dict[tuple[str, int], int] = {}
        self._vectors = HeldVectors(WIDTH) if holds_vectors else None

    def catch_up(self, scope: Scope) -> None:
        if scope.counters.revision == self.revision:
            return
        added = passages.count_after(scope, self.revision)
        if self._vectors:
            self._vectors.matrix.reserve(added)
        for rows in passages.added_after(scope, self.revision, vectors=bool(self._vectors)):
            self._extend(rows)
        if added:
            self._link_turns()
        self.revision = scope.counters.revision

    def _extend(self, rows: Sequence[Any]) -> None:
        message_ids, starts, terms, vectors, *_ = zip(*rows, strict=True)
        if self._vectors:
            self._vectors.extend(vectors)
        else:
            keys = zip(message_ids, starts, strict=True)
            self._passage_rows |= {key: row for row, key in enumerate(keys, len(self.starts))}
        self.starts.extend(starts)
        self.lengths.extend(self.words.extend(terms))
        new = {row[0]: row[4:] for row in rows if row[0] not in self._rows}
        self._rows |= {key: row for row, key in enumerate(new, len(self._rows))}
        self.message_ids += new
        self.owners.extend([self._rows[each] for each in message_ids])
        if new:
            *named, times, positions = zip(*new.values(), strict=True)
            for labels, names in zip(self.labels.values(), named, strict=True):
                labels.extend(names)
            self.times.extend([each.timestamp() for each in times])
            self._positions.extend(positions)

    def _link_turns(self) -> None:
        """`previous` and `following` hold each message's neighbours, or -1."""
        conversation = self.labels["conversation"].column.values
        order = np.lexsort((self._positions.values, self.times.values, conversation))
        adjacent = conversation[order[1:]] == conversation[order[:-1]]
        self.previous, self.following = np.full((2, len(order)), -1)
        self.previous[order[1:][adjacent]] = order[:-1][adjacent]
        self.following[order[:-1][adjacent]] = order[1:][adjacent]

    def allowed(self, filters: Filters) -> NDArray[np.bool_]:
        mask = np.ones(len(self.message_ids), bool)
        if filters.since:
            mask &= self.times.values >= filters.since.timestamp()
        if filters.until:
            mask &= self.times.values <= filters.until.timestamp()
        for name in ("source", "role", "conversation"):
            if (wanted := getattr(filters, name)) is not None:
                mask &= self.labels[name].equals(wanted)
        return mask

    def nearest(
        self, scope: Scope, vector: Floats, filters: Filters
    ) -> tuple[NDArray[np.int64], Floats]:
        """Passages and their cosines."""
        if not self._vectors:
            found = passages.nearest(scope, vector, filters, NEAREST)
            rows = np.array([self._passage_rows[each[:2]] for each in found], np.int64)
            return rows, np.array([each[2] for each in found], np.float32)
        cosines = self._vectors.matrix.values @ vector
        # A cosine of exactly 0 is a passage without a vector.
        rows = np.flatnonzero(self.allowed(filters)[self.owners.values] & (cosines != 0))
        if len(rows) > NEAREST:
            rows = rows[np.argpartition(-cosines[rows], NEAREST)[:NEAREST]]
        return rows, cosines[rows]

    def matches(self, terms: Sequence[int]) -> Iterator[tuple[NDArray[np.int64], Floats]]:
        """For each term, the passages that hold it and their scores."""
        words, lengths = self.words.published(), self.lengths.values
        usual = max(float(lengths.mean()), 1)
        for term in terms:
            rows, counts = words.holding(term)
            yield rows, bm25(counts, lengths[rows] / usual, len(lengths))

    def best_by_message(self, rows: NDArray[np.int64], scores: Floats) -> Floats:
        """From scores of passages. A last entry, 0, serves the index -1 of no neighbour."""
        best = np.zeros(len(self.message_ids) + 1, np.float32)
        np.maximum.at(best, self.owners.values[rows], scores)
        return best
