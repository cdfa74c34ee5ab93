"""Commits changes to the ledger: judge outside a transaction, then write if nobody else has."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from anamnesis.claims import Claim
from anamnesis.ledger.candidates import Candidates
from anamnesis.ledger.fold import Changes, Fold
from anamnesis.ledger.judge import Judge
from anamnesis.ledger.state import Ledger
from anamnesis.models.embedder import WIDTH
from anamnesis.models.heads import heads
from anamnesis.records import Verdict
from anamnesis.store import beliefs, erasing, ledger
from anamnesis.store.database import Store
from anamnesis.store.scope import Scope, Write

T = TypeVar("T")
Plan = Callable[[Fold], Callable[[Write], T]]
"""Changes the ledger in memory, and returns whatever else its transaction must do."""


class _Overtaken(Exception):
    """Another writer changed the ledger first."""


@dataclass
class _Loaded:
    revision: int
    embedder: str
    ledger: Ledger
    candidates: Candidates


class _Verdicts:
    """Asks the judge only about pairs that neither the store nor an earlier attempt has seen."""

    def __init__(self, store: Store, judge: Judge) -> None:
        self._store = store
        self._judge = judge
        self._judged: dict[tuple[str, str], Verdict] = {}
        self.unsaved: dict[tuple[str, str], Verdict] = {}

    def suggest(self, verdicts: Iterable[Verdict]) -> None:
        self._judged |= {(each.earlier, each.later): each for each in verdicts}

    def __call__(self, earlier: Sequence[Claim], later: Claim) -> list[Verdict]:
        if not earlier:
            return []
        stored = self._store.read(lambda scope: ledger.verdicts_on(scope, [later.id]))
        found = {verdict.earlier: verdict for verdict in stored}
        unseen = [claim for claim in earlier if claim.id not in found]
        if unjudged := [claim for claim in unseen if (claim.id, later.id) not in self._judged]:
            self.suggest(self._judge.judge(unjudged, later))
        for pair in ((claim.id, later.id) for claim in unseen):
            found[pair[0]] = self.unsaved[pair] = self._judged[pair]
        return [found[claim.id] for claim in earlier]


class Reviser:
    def __init__(self, store: Store, judge: Judge) -> None:
        self._store = store
        self._judge = judge
        self._lock = threading.Lock()
        self._loaded: _Loaded | None = None

    def revise(self, embedder: str, plan: Plan[T]) -> T:
        """Each attempt that loses means that another writer has won, so all get their turn."""
        verdicts = _Verdicts(self._store, self._judge)
        with self._lock:
            is_retry = False
            while True:
                try:
                    return self._attempt(embedder, plan, verdicts, is_retry)
                except _Overtaken:
                    verdicts.unsaved.clear()
                    is_retry = True

    def _attempt(self, embedder: str, plan: Plan[T], verdicts: _Verdicts, is_retry: bool) -> T:
        loaded = self._store.read(lambda scope: self._current(scope, embedder))
        # Until the commit, the ledger in memory is ahead of the store and must not be reused.
        self._loaded = None
        fold = Fold(loaded.ledger, loaded.candidates, verdicts)
        remainder = plan(fold)
        changes = fold.finish()

        def commit(write: Write) -> tuple[T, int]:
            if write.counters.ledger_revision != loaded.revision:
                raise _Overtaken
            if is_retry:
                write.audit("retry")
            write.use_embedder(embedder)
            write.set_counters(ledger_revision=write.revision)
            if changes.erased:
                erasing.erase_claims(write, changes.erased)
            result = remainder(write)
            ledger.add_claims(write, embedder, changes.claims)
            ledger.set_successors(write, changes.withdrawn)
            ledger.add_verdicts(write, verdicts.unsaved.values())
            _store_results(write, changes)
            return result, write.revision

        result, loaded.revision = self._store.write(commit)
        self._loaded = loaded
        return result

    def _current(self, scope: Scope, embedder: str) -> _Loaded:
        revision, loaded = scope.counters.ledger_revision, self._loaded
        if loaded and (loaded.revision, loaded.embedder) == (revision, embedder):
            return loaded
        claims, vectors = ledger.all_claims(scope)
        held = Ledger(
            claims, ledger.outcomes(scope), ledger.all_decisions(scope), ledger.successors(scope)
        )
        candidates = Candidates(held, heads(embedder))
        candidates.add(claims, vectors.reshape(-1, WIDTH))
        return _Loaded(revision, embedder, held, candidates)


def _store_results(write: Write, changes: Changes) -> None:
    ledger.add_decisions(write, changes.decisions)
    ledger.set_outcomes(write, {key: after for key, (_, after) in changes.outcomes.items()})
    beliefs.record(write, changes.beliefs)
    for claim_id, (before, after) in changes.outcomes.items():
        for _, belief_id in sorted(before.links - after.links):
            write.audit("unlink", belief_id, claim_id)
        for action, belief_id in sorted(after.links - before.links):
            write.audit(action, belief_id, claim_id)
