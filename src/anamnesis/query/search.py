"""Message search: a weighted sum of signals, the same on every engine."""

import threading

import numpy as np

from anamnesis.index.corpus import Corpus, Scored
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
        corpus = self._corpus
        return corpus.nbytes if corpus else 0

    def corpus(self, store: Store, scope: Scope) -> Corpus:
        # Put aside meanwhile, so that one left half-loaded by an error is not used again.
        corpus, self._corpus = self._corpus, None
        if corpus is None or not corpus.catch_up(scope):
            corpus = Corpus(scope, holds_vectors=not store.database.backend.searches_vectors)
        self._corpus = corpus
        return corpus

    def search(
        self, store: Store, text: str, embedder_name: str, filters: Filters, limit: int
    ) -> list[Hit]:
        with self._lock:
            corpus = store.read(lambda scope: self.corpus(store, scope))
            speakers = list(corpus.columns.labels["speaker"].numbers)
        query = parse(text, speakers, embedder(embedder_name))
        with self._lock:
            return store.read(lambda s: _hits(self.corpus(store, s), s, query, filters, limit))


def _hits(corpus: Corpus, scope: Scope, query: Query, filters: Filters, limit: int) -> list[Hit]:
    columns = corpus.columns
    found = signals(corpus, scope, query, filters, limit)
    best = Scored(found.pool.messages, found.scores).where(found.allowed).best(limit)
    best = best.where(np.lexsort((-columns.times.values[best.rows], -best.scores)))
    ids = [each.decode() for each in columns.ids.values[best.rows].tolist()]
    stored, hits = messages.by_id(scope, ids), []
    for message_id, row, score in zip(ids, best.rows.tolist(), best.scores.tolist(), strict=True):
        own = columns.passages_of(row)
        start = int(columns.starts.values[own][found.by_passage[own].argmax()])
        message = stored[message_id]
        hits.append(Hit(message, round(score, 4), snippet(message, start, query.terms)))
    return hits
