"""Message search: a weighted sum of signals, the same on every engine."""

import threading

import numpy as np

from anamnesis.index.corpus import Corpus
from anamnesis.index.passages import snippet
from anamnesis.models.embedder import embedder
from anamnesis.query.signals import Query, parse, signals
from anamnesis.records import Hit
from anamnesis.store import messages
from anamnesis.store.database import Store
from anamnesis.store.passages import Filters
from anamnesis.store.scope import Scope


class Search:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._corpus: Corpus | None = None

    @property
    def nbytes(self) -> int:
        return 2_000 * len(self._corpus.starts) if self._corpus else 0

    def corpus(self, store: Store, scope: Scope) -> Corpus:
        # Put aside meanwhile, so that one left half-loaded by an error is not used again.
        corpus, self._corpus = self._corpus, None
        if corpus is None or corpus.revision < scope.counters.rewrite_revision:
            corpus = Corpus(holds_vectors=not store.database.backend.searches_vectors)
        corpus.catch_up(scope)
        self._corpus = corpus
        return corpus

    def search(
        self, store: Store, text: str, embedder_name: str, filters: Filters, limit: int
    ) -> list[Hit]:
        with self._lock:
            speakers = list(
                store.read(lambda scope: self.corpus(store, scope)).labels["speaker"].numbers
            )
        query = parse(text, speakers, embedder(embedder_name))
        with self._lock:
            return store.read(lambda scope: self._hits(store, scope, query, filters, limit))

    def _hits(
        self, store: Store, scope: Scope, query: Query, filters: Filters, limit: int
    ) -> list[Hit]:
        corpus = self.corpus(store, scope)
        if not corpus.message_ids:
            return []
        found = signals(corpus, scope, query, filters)
        scores = found.scores
        rows = np.flatnonzero(corpus.allowed(filters))
        if len(rows) > limit:
            rows = rows[np.argpartition(-scores[rows], limit)[:limit]]
        rows = rows[np.lexsort((-corpus.times.values[rows], -scores[rows]))]
        stored = messages.by_id(scope, (corpus.message_ids[row] for row in rows))
        hits = []
        for row in rows.tolist():
            own = np.flatnonzero(corpus.owners.values == row)
            start = int(corpus.starts.values[own[found.by_passage[own].argmax()]])
            message = stored[corpus.message_ids[row]]
            hits.append(
                Hit(message, round(float(scores[row]), 4), snippet(message, start, query.terms))
            )
        return hits
