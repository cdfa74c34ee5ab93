"""Beliefs, with what ranking needs to know of each."""

import threading
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from anamnesis.arrays import GrowingArray
from anamnesis.index.held import HeldBeliefs, Selection
from anamnesis.index.words import WordIndex
from anamnesis.models.embedder import WIDTH
from anamnesis.models.heads import BeliefTraits, heads
from anamnesis.models.runtime import Floats
from anamnesis.records import Belief
from anamnesis.store import ledger, salience
from anamnesis.store.database import Store
from anamnesis.store.scope import Counters, Scope
from anamnesis.terms import pack_terms, terms


@dataclass(frozen=True)
class Snapshot:
    """One row for each belief in every array. `last_seen` and any `due` are Unix time."""

    beliefs: list[Belief]
    traits: BeliefTraits
    words: WordIndex
    confidence: Floats
    last_seen: NDArray[np.float64]
    due: NDArray[np.float64]
    salience: Floats


class Describer:
    def __init__(self, store: Store, held: HeldBeliefs) -> None:
        self._store, self._held = store, held
        self._lock = threading.Lock()
        self._seen = Counters()
        self._last: tuple[Selection, Snapshot] | None = None
        self._forget()

    def _forget(self) -> None:
        self._rows: dict[str, int] = {}
        self._terms: list[bytes] = []
        self._traits: list[GrowingArray] = []

    def described(self, selection: Selection, embedder: str) -> Snapshot:
        with self._lock:
            return self._store.read(lambda scope: self._described(scope, selection, embedder))

    def _described(self, scope: Scope, selection: Selection, embedder: str) -> Snapshot:
        now, seen = scope.counters, self._seen
        if now.rewrite_revision != seen.rewrite_revision:
            self._forget()
        is_same = (now.ledger_revision, now.rewrite_revision) == (
            seen.ledger_revision,
            seen.rewrite_revision,
        )
        if self._last and self._last[0] == selection and is_same:
            described = self._last[1]
            if now.revision != seen.revision:
                described = replace(described, salience=_salience(scope, described.beliefs))
        else:
            described = self._describe(scope, self._held.within(scope, selection), embedder)
        self._seen, self._last = now, (selection, described)
        return described

    def _describe(self, scope: Scope, found: list[Belief], embedder: str) -> Snapshot:
        new = [each for each in found if each.id not in self._rows]
        vectors = ledger.embeddings(scope, [each.id for each in new]).reshape(-1, WIDTH)
        added = vars(heads(embedder).beliefs(vectors)).values()
        self._traits = self._traits or [GrowingArray(np.float32, each.shape[1]) for each in added]
        for column, values in zip(self._traits, added, strict=True):
            column.extend(values)
        self._terms += [pack_terms(terms(each.text)) for each in new]
        self._rows |= {each.id: row for row, each in enumerate(new, len(self._rows))}

        rows, words = [self._rows[each.id] for each in found], WordIndex()
        words.extend([self._terms[row] for row in rows])
        picked = np.array(rows, np.int64)
        return Snapshot(
            found,
            BeliefTraits(*(column.values[picked] for column in self._traits)),
            words,
            np.array([each.confidence for each in found], np.float32),
            np.array([each.last_seen.timestamp() for each in found]),
            np.array([each.due.timestamp() if each.due else np.nan for each in found]),
            _salience(scope, found),
        )


def _salience(scope: Scope, found: list[Belief]) -> Floats:
    if not (faded := salience.held(scope, faded_only=True)):
        return np.ones(len(found), np.float32)
    return np.array([faded[b.id].of(b) if b.id in faded else 1 for b in found], np.float32)
