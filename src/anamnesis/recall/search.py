"""Message search: a weighted sum of signals, the same on every engine."""

import threading
from dataclasses import dataclass

import numpy as np

from anamnesis.dates import named_periods
from anamnesis.models.embedder import embedder
from anamnesis.models.runtime import Floats
from anamnesis.models.terms import query_terms, terms
from anamnesis.recall.corpus import Corpus
from anamnesis.recall.passages import snippet
from anamnesis.records import Hit
from anamnesis.store import messages
from anamnesis.store.database import Store
from anamnesis.store.passages import Filters
from anamnesis.store.scope import Scope

WEIGHTS = {
    "words": 1.0,
    "meaning": 1.0,
    "turn before": 0.3,
    "turn after": 0.2,
    "conversation": 0.4,
    "speaker": 0.5,
    "date": 0.8,
    "length": 0.1,
    "own turn": 0.1,
}
"""Fitted by the search benchmark."""
QUERY_TERMS = 64
DAYS_AFTER = 7
"""People tell of a day during the week that follows it."""


@dataclass(frozen=True)
class Signals:
    by_message: dict[str, Floats]
    by_passage: Floats
    terms: list[int]


def signals(corpus: Corpus, scope: Scope, query: str, vector: Floats, filters: Filters) -> Signals:
    speakers = corpus.labels["speaker"]
    wanted = query_terms(query)[:QUERY_TERMS]
    named = [name for name in speakers.numbers if name and set(terms(name)[:1]) & set(wanted)]
    # A speaker's name says whose turn is wanted; the turns that contain it are the other side's.
    names = {term for name in named for term in terms(name)}
    bm25 = corpus.words.bm25([term for term in wanted if term not in names] or wanted)
    bm25 /= bm25.max() or 1
    rows, cosines = corpus.nearest(scope, vector, filters)
    closeness = np.zeros_like(bm25)
    if len(rows):
        closeness[rows] = (cosines - cosines.min() + 1e-3) / (np.ptp(cosines) + 1e-3)
    words, meaning = corpus.best_by_message(bm25), corpus.best_by_message(closeness)
    match = np.append(words + meaning, np.float32(0))  # Index -1 stands for no neighbour.
    conversations = corpus.labels["conversation"]
    best = np.zeros(len(conversations.numbers), np.float32)
    np.maximum.at(best, conversations.column.values, match[:-1])
    by_message = {
        "words": words,
        "meaning": meaning,
        "turn before": match[corpus.previous],
        "turn after": match[corpus.following],
        "conversation": best[conversations.column.values],
        "speaker": corpus.labels["speaker"].equals(named[0]) if len(named) == 1 else words * 0,
        "date": _in_named_period(corpus, query),
        "length": corpus.log_lengths,
        "own turn": corpus.labels["role"].equals("user"),
    }
    return Signals(by_message, bm25 + closeness, wanted)


def _in_named_period(corpus: Corpus, query: str) -> Floats:
    times = corpus.times.values
    within = np.zeros(len(times), np.float32)
    for _, start, end in named_periods(query):
        within[(times >= start.timestamp()) & (times < end.timestamp() + DAYS_AFTER * 86400)] = 1
    return within


class Search:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._corpus: Corpus | None = None

    def corpus(self, scope: Scope) -> Corpus:
        # Put aside meanwhile, so that one left half-loaded by an error is not used again.
        corpus, self._corpus = self._corpus, None
        if corpus is None or corpus.revision < scope.counters.rewrite_revision:
            corpus = Corpus(holds_vectors=not self._store.database.backend.searches_vectors)
        corpus.catch_up(scope)
        self._corpus = corpus
        return corpus

    def search(self, query: str, embedder_name: str, filters: Filters, limit: int) -> list[Hit]:
        vector = embedder(embedder_name).embed(query)
        with self._lock:
            return self._store.read(lambda scope: self._hits(scope, query, vector, filters, limit))

    def _hits(
        self, scope: Scope, query: str, vector: Floats, filters: Filters, limit: int
    ) -> list[Hit]:
        corpus = self.corpus(scope)
        if not corpus.message_ids:
            return []
        found = signals(corpus, scope, query, vector, filters)
        scores = np.zeros(len(corpus.message_ids), np.float32)
        for name, weight in WEIGHTS.items():
            scores += np.float32(weight) * found.by_message[name]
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
                Hit(message, round(float(scores[row]), 4), snippet(message, start, found.terms))
            )
        return hits
