"""One user's search index, which proposes passages by their words and by their meaning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anamnesis.index.columns import Columns
from anamnesis.index.recent import Recent
from anamnesis.index.sealed import Sealed
from anamnesis.index.words import Rows, bm25
from anamnesis.models.runtime import Floats
from anamnesis.store import segments, tags
from anamnesis.store.passages import Filters
from anamnesis.store.scope import Scope

NEAREST = 300
"""Passages that the vectors propose. Each engine gives these alone, so that both rank alike."""


@dataclass(frozen=True)
class Scored:
    """Some passages, and a score for each."""

    rows: Rows
    scores: Floats

    def best(self, limit: int) -> "Scored":
        """In no order."""
        if len(self.rows) <= limit:
            return self
        return self.where(np.argpartition(-self.scores, limit)[:limit])

    def best_and_tied(self, limit: int) -> "Scored":
        if len(self.rows) <= limit:
            return self
        return self.where(self.scores >= np.partition(self.scores, -limit)[-limit])

    def where(self, chosen: NDArray[np.bool_] | Rows) -> "Scored":
        return Scored(self.rows[chosen], self.scores[chosen])


class Corpus:
    def __init__(self, scope: Scope, *, holds_vectors: bool) -> None:
        self.columns = Columns()
        self._segments = segments.listed(scope)
        self.sealed = Sealed(scope, self.columns, self._segments) if self._segments else None
        after = self._segments[-1].upto if self._segments else 0
        self._recent = Recent(self.columns, after, holds_vectors=holds_vectors)
        self._load(scope)

    @property
    def nbytes(self) -> int:
        return (
            self.columns.nbytes + self._recent.nbytes + (self.sealed.nbytes if self.sealed else 0)
        )

    def catch_up(self, scope: Scope) -> bool:
        """False if passages have been removed or sealed, so that it must be loaded again."""
        now = scope.counters
        if now.revision == self._revision:
            return True
        if not now.rewrite_revision <= self._revision < now.revision:
            return False
        if segments.listed(scope) != self._segments:
            return False
        self._load(scope)
        return True

    def _load(self, scope: Scope) -> None:
        self._revision = scope.counters.revision
        self._recent.load(scope, self._revision)
        lengths = self.columns.lengths.values
        self._usual_length = max(float(lengths.sum()) / max(len(lengths), 1), 1)

    def allowed(self, scope: Scope, filters: Filters) -> NDArray[np.bool_]:
        """For each message."""
        mask = self.columns.allowed(filters)
        if filters.tags:
            ids = self.columns.ids.values
            mask &= np.isin(ids, np.array(tags.message_ids(scope, filters.tags), ids.dtype))
        if self.sealed:
            mask[self.sealed.erased] = False
        return mask

    def by_words(self, scope: Scope, terms: Sequence[int]) -> list[Scored]:
        """For each term, every passage that holds it."""
        sealed = self.sealed.holding(scope, terms) if self.sealed else {}
        lengths, found = self.columns.lengths.values, []
        for term in terms:
            held = _joined([*sealed.get(term, ()), self._recent.holding(term)])
            if self.sealed and len(self.sealed.erased):
                held = held.where(
                    ~np.isin(self.columns.owners.values[held.rows], self.sealed.erased)
                )
            scores = bm25(held.scores, lengths[held.rows], self._usual_length, len(lengths))
            found.append(Scored(held.rows, scores))
        return found

    def by_meaning(
        self, scope: Scope, vector: Floats, filters: Filters, allowed: NDArray[np.bool_]
    ) -> Scored:
        """The nearest of the allowed passages, with their cosines."""
        sealed = self.sealed.near(scope, vector, allowed) if self.sealed else []
        recent = self._recent.near(scope, vector, filters, allowed, NEAREST)
        return _joined([*sealed, recent]).best(NEAREST)


def _joined(parts: Sequence[tuple[Rows, Floats]]) -> Scored:
    return Scored(
        np.concatenate([rows for rows, _ in parts]), np.concatenate([s for _, s in parts])
    )
