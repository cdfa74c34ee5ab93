"""One user's ledger in memory, which follows the store a few messages at a time."""

import threading

from anamnesis.ledger.candidates import Candidates
from anamnesis.ledger.state import Ledger
from anamnesis.models.embedder import DEFAULT_EMBEDDER
from anamnesis.models.heads import heads
from anamnesis.store import changes, ledger
from anamnesis.store.scope import Counters, Scope

CLAIM_BYTES = 4_000
"""A claim's objects, and its row among the candidates."""


class LedgerCache:
    """Hold `lock` from before the transaction until after it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._seen = Counters()
        self._empty(DEFAULT_EMBEDDER)

    @property
    def nbytes(self) -> int:
        return CLAIM_BYTES * len(self.ledger.claims)

    @property
    def is_loaded(self) -> bool:
        return self._seen.revision > 0

    def _empty(self, embedder: str) -> None:
        self._embedder = embedder
        self.ledger = Ledger()
        self.candidates = Candidates(self.ledger, heads(embedder))

    def catch_up(self, scope: Scope, embedder: str) -> None:
        """Also undoes whatever an attempt that was not committed has left in the ledger."""
        changed = changes.since(scope, self._seen, "claims")
        self._seen = Counters()  # So that a load which fails halfway is not built upon.
        if changed is None or embedder != self._embedder:
            self._empty(embedder)
            self._add(ledger.entries(scope))
        elif stale := changed | self.ledger.changed_messages:
            self.ledger.drop(stale)
            self._add(ledger.entries(scope, stale))
        self._seen = scope.counters

    def _add(self, entries: ledger.Entries) -> None:
        self.ledger.load(entries)
        self.candidates.add(entries.claims, entries.vectors)
