"""Applies a command to the ledger, and commits all that follows from it in one transaction."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar

from anamnesis.ledger.cache import LedgerCache
from anamnesis.ledger.fold import Changes, Fold
from anamnesis.ledger.judge import Judge
from anamnesis.ledger.model_work import ModelWork
from anamnesis.ledger.state import Ledger
from anamnesis.ledger.verdicts import StoredVerdicts
from anamnesis.store import beliefs, ledger
from anamnesis.store.database import Store
from anamnesis.store.scope import Write

T = TypeVar("T", covariant=True)


@dataclass(frozen=True)
class Edit:
    """What a command works with. The fold's changes are stored after the command's own."""

    write: Write
    fold: Fold
    models: ModelWork
    embedder: str

    @property
    def ledger(self) -> Ledger:
        return self.fold.ledger


class Command(Protocol[T]):
    def apply(self, edit: Edit) -> T:
        """It may be called several times. Only the last call is committed."""


class _Unprepared(Exception):
    """The attempt lacked a result from a model, and is rolled back."""


class _Previewed(Exception):
    """The command has given its result, and is rolled back."""


@dataclass(frozen=True)
class _Preview:
    command: Command[object]

    def apply(self, edit: Edit) -> None:
        result = self.command.apply(edit)
        if not edit.models.is_pending:
            raise _Previewed(result)


@dataclass(frozen=True)
class Reviser:
    store: Store
    cache: Callable[[], AbstractContextManager[LedgerCache]]
    judge: Judge
    embedder: str

    def revise(self, command: Command[T]) -> T:
        """Writers take turns only for the short transaction, so none waits for another's judge."""
        models = ModelWork(self.judge, self.embedder)
        while True:
            try:
                with self.cache() as cache, cache.lock:
                    if not cache.is_loaded:  # The first load is too long for a write.
                        self.store.read(partial(cache.catch_up, embedder=self.embedder))
                    return self.store.write(partial(self._attempt, command, cache, models))
            except _Unprepared:
                pass
            models.run()

    def preview(self, command: Command[T]) -> T:
        """What `revise` would return. Nothing is changed."""
        try:
            self.revise(_Preview(command))
        except _Previewed as previewed:
            result: T = previewed.args[0]
        return result

    def _attempt(
        self, command: Command[T], cache: LedgerCache, models: ModelWork, write: Write
    ) -> T:
        write.use_embedder(self.embedder)
        cache.catch_up(write, self.embedder)
        verdicts = StoredVerdicts(write, cache.ledger, models)
        fold = Fold(cache.ledger, cache.candidates, verdicts)
        result = command.apply(Edit(write, fold, models, self.embedder))
        if models.is_pending:
            raise _Unprepared
        _store(write, self.embedder, fold.finish())
        ledger.add_verdicts(write, verdicts.new.values())
        write.changed("claims", fold.ledger.changed_messages)
        return result


def _store(write: Write, embedder: str, changes: Changes) -> None:
    ledger.add_claims(write, embedder, changes.claims)
    ledger.set_marks(write, changes.marked.values())
    ledger.set_bars(write, changes.bars)
    ledger.set_successors(write, changes.withdrawn)
    ledger.add_decisions(write, changes.decisions)
    ledger.set_outcomes(write, {key: after for key, (_, after) in changes.outcomes.items()})
    beliefs.record(write, changes.beliefs)
    if changes.erased:  # Erasing has altered some of their rows in place.
        write.changed("belief", changes.beliefs)
    for claim_id, (before, after) in changes.outcomes.items():
        for _, belief_id in sorted(before.links - after.links):
            write.audit("unlink", belief_id, claim_id)
        for action, belief_id in sorted(after.links - before.links):
            write.audit(action, belief_id, claim_id)
