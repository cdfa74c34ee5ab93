"""One user's beliefs in memory, with what ranking needs to know of each."""

import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np

from anamnesis import times
from anamnesis.errors import StoreError
from anamnesis.models.embedder import WIDTH
from anamnesis.models.heads import BeliefTraits, heads
from anamnesis.models.runtime import Floats
from anamnesis.models.terms import pack_terms, terms
from anamnesis.recall.words import WordIndex
from anamnesis.records import Belief
from anamnesis.store import beliefs, ledger, salience
from anamnesis.store.database import Store
from anamnesis.store.salience import Salience
from anamnesis.store.scope import Counters, Scope
from anamnesis.vocabulary import Dimension


@dataclass(frozen=True)
class Selection:
    """Which beliefs are meant. The default is those that are current."""

    as_of: datetime | None = None
    known_at: datetime | None = None
    include_ended: bool = False
    include_forgotten: bool = False
    dimension: Dimension | None = None

    def admits(self, belief: Belief) -> bool:
        if (belief.forgotten and not self.include_forgotten) or self.dimension not in (
            None,
            belief.dimension,
        ):
            return False
        if self.as_of is None:
            return self.include_ended or belief.valid_to is None
        is_over = belief.valid_to is not None and belief.valid_to <= self.as_of
        return belief.valid_from <= self.as_of and (self.include_ended or not is_over)


@dataclass(frozen=True)
class Described:
    """Beliefs, with one row for each in every array."""

    beliefs: list[Belief]
    traits: BeliefTraits
    words: WordIndex
    faded: Mapping[str, Salience] = field(default_factory=dict)

    @cached_property
    def salience(self) -> Floats:
        levels = (self.faded[b.id].of(b) if b.id in self.faded else 1 for b in self.beliefs)
        return np.fromiter(levels, np.float32)


def describe(found: list[Belief], vectors: Floats, embedder: str) -> Described:
    words = WordIndex()
    words.extend([pack_terms(terms(belief.text)) for belief in found])
    return Described(found, heads(embedder).beliefs(vectors), words)


class HeldBeliefs:
    """Reads only what has changed since it last looked."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._seen = Counters()
        self._latest: dict[str, Belief] = {}
        self._vectors: dict[str, Floats] = {}
        self._described: Described | None = None
        self._faded: dict[str, Salience] = {}

    def select(self, selection: Selection) -> list[Belief]:
        """Oldest first."""
        with self._lock:
            return self._store.read(lambda scope: self._select(scope, selection))

    def described(self, selection: Selection, embedder: str) -> Described:
        def work(scope: Scope) -> Described:
            found = self._select(scope, selection)
            if self._described is None or self._described.beliefs != found:
                missing = [belief.id for belief in found if belief.id not in self._vectors]
                fetched = ledger.embeddings(scope, missing).reshape(-1, WIDTH)
                self._vectors.update(zip(missing, fetched, strict=True))
                vectors = np.array([self._vectors[belief.id] for belief in found], np.float32)
                self._described = describe(found, vectors.reshape(-1, WIDTH), embedder)
            if self._described.faded is not self._faded:
                self._described = replace(self._described, faded=self._faded)
            return self._described

        with self._lock:
            return self._store.read(work)

    def renew(self, recalled: Iterable[Belief]) -> None:
        """At most once a day for each belief, so that recalling seldom writes."""
        now = times.now()
        since = now - timedelta(days=1)
        idle = [each.id for each in recalled if each.last_seen < since]
        if idle and (
            due := self._store.read(lambda scope: salience.due_renewal(scope, idle, since))
        ):
            renewed = dict.fromkeys(sorted(due), Salience(now))
            with suppress(StoreError):  # A store that is read-only or full must still answer.
                self._store.write(lambda write: salience.put(write, renewed, "renewal"))

    def _select(self, scope: Scope, selection: Selection) -> list[Belief]:
        self._catch_up(scope)
        held = (
            _in_order(beliefs.held(scope, selection.known_at))
            if selection.known_at
            else self._latest
        )
        return list(filter(selection.admits, held.values()))

    def _catch_up(self, scope: Scope) -> None:
        now, seen = scope.counters, self._seen
        if seen.written_at is None or now.rewrite_revision != seen.rewrite_revision:
            self._latest, self._vectors, self._described = _in_order(beliefs.held(scope)), {}, None
        elif now.ledger_revision != seen.ledger_revision:
            merged = self._latest | beliefs.changed_after(scope, seen.written_at)
            self._latest = _in_order(filter(None, merged.values()))
        if now.revision != seen.revision:
            self._faded = salience.held(scope, faded_only=True)
        self._seen = now


def _in_order(found: Iterable[Belief]) -> dict[str, Belief]:
    return {each.id: each for each in sorted(found, key=lambda b: (b.first_seen, b.text, b.id))}
