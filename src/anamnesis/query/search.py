"""Message search: a weighted sum of signals, the same on every engine."""

import threading
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from anamnesis.index.corpus import Corpus, Scored
from anamnesis.index.passages import searchable, snippet
from anamnesis.models.embedder import embedder
from anamnesis.privacy.veil import Veil
from anamnesis.query.signals import Query, parse, signals
from anamnesis.records import Hit, Message
from anamnesis.store import beliefs, messages, quotes
from anamnesis.store.database import Store
from anamnesis.store.passages import Filters
from anamnesis.store.scope import Scope
from anamnesis.terms import terms

DECISIVE = 0.7
"""Not fitted: what a message in a space gains if a belief was drawn from it."""
Veiling = Callable[[Scope], Veil]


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
        self,
        store: Store,
        text: str,
        embedder_name: str,
        filters: Filters,
        limit: int,
        veil: Veiling,
    ) -> list[Hit]:
        with self._lock:
            corpus = store.read(lambda scope: self.corpus(store, scope))
            speakers = list(corpus.columns.labels["speaker"].numbers)
        query = parse(text, speakers, embedder(embedder_name))

        def work(scope: Scope) -> list[Hit]:
            masks = veil(scope)
            hits = _hits(self.corpus(store, scope), scope, query, filters, limit, masks)
            return _with_endings(scope, hits, masks) if scope.counters.ledger_revision else hits

        with self._lock:
            return store.read(work)


def _hits(
    corpus: Corpus, scope: Scope, query: Query, filters: Filters, limit: int, veil: Veil
) -> list[Hit]:
    columns = corpus.columns
    has_spaces = any(columns.labels["space"].numbers)
    wanted = limit if veil.is_empty and not has_spaces else 2 * limit + 10
    found = signals(corpus, scope, query, filters, wanted)
    best = Scored(found.pool.messages, found.scores).where(found.allowed).best_and_tied(wanted)
    best = best.where(np.lexsort((-columns.times.values[best.rows], -best.scores))[:wanted])
    ids = [each.decode() for each in columns.ids.values[best.rows].tolist()]
    stored, hits = messages.by_id(scope, ids), []
    for message_id, row, score in zip(ids, best.rows.tolist(), best.scores.tolist(), strict=True):
        own = columns.passages_of(row)
        start = int(columns.starts.values[own][found.by_passage[own].argmax()])
        message = veil.message(stored[message_id])
        if not _rests_on_what_is_hidden(stored[message_id], message, query):
            hits.append(Hit(message, round(score, 4), snippet(message, start, query.terms)))
    return (_decisions_first(scope, hits) if has_spaces else hits)[:limit]


def _decisions_first(scope: Scope, hits: list[Hit]) -> list[Hit]:
    """Much is said in a piece of work, and little is decided."""
    at_work = [hit.message.id for hit in hits if hit.message.space]
    decisive = {each.message_id for each in quotes.in_messages(scope, at_work)}
    scored = (
        replace(e, score=round(e.score + DECISIVE * (e.message.id in decisive), 4)) for e in hits
    )
    return sorted(scored, key=lambda hit: -hit.score)


def _rests_on_what_is_hidden(stored: Message, shown: Message, query: Query) -> bool:
    """That a message was found would itself tell what was forgotten."""
    return stored != shown and set(terms(searchable(shown))).isdisjoint(query.terms)


def _with_endings(scope: Scope, hits: list[Hit], veil: Veil) -> list[Hit]:
    cited = quotes.in_messages(scope, [hit.message.id for hit in hits])
    held = beliefs.by_id(scope, {each.belief_id for each in cited})
    ended = {k: v for k, v in held.items() if v.valid_to and not (v.forgotten or v.retracted)}
    if not ended:
        return hits
    later = beliefs.by_id(scope, filter(None, (each.superseded_by for each in ended.values())))

    def marked(hit: Hit) -> Hit:
        ids = dict.fromkeys(each.belief_id for each in cited if each.message_id == hit.message.id)
        own = [ended[each] for each in ids if each in ended]
        successors = (later.get(each.superseded_by or "") for each in own)
        shown = [each for each in successors if each and not each.forgotten]
        return replace(hit, ended=veil.beliefs(own), replaced_by=veil.beliefs(shown))

    return list(map(marked, hits))
