"""One user's beliefs in memory."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from anamnesis import times
from anamnesis.errors import StoreError
from anamnesis.records import Belief
from anamnesis.store import beliefs, salience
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
        if belief.retracted or (belief.forgotten and not self.include_forgotten):
            return False
        if self.dimension not in (None, belief.dimension):
            return False
        if self.as_of is None:
            return self.include_ended or belief.valid_to is None
        is_over = belief.valid_to is not None and belief.valid_to <= self.as_of
        return belief.valid_from <= self.as_of and (self.include_ended or not is_over)


class HeldBeliefs:
    """Reads only what has changed since it last looked."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._seen = Counters()
        self._latest: dict[str, Belief] = {}
        self._renewed: dict[str, datetime] = {}

    def select(self, selection: Selection) -> list[Belief]:
        """Oldest first."""
        return self._store.read(lambda scope: self.within(scope, selection))

    def within(self, scope: Scope, selection: Selection) -> list[Belief]:
        held = None if selection.known_at else self._caught_up(scope)
        if held is None:
            held = _in_order(beliefs.held(scope, selection.known_at))
        return list(filter(selection.admits, held.values()))

    def renew(self, recalled: Iterable[Belief]) -> None:
        """At most once a day for each belief, so that recalling seldom writes."""
        now = times.now()
        since = now - timedelta(days=1)
        idle = [b.id for b in recalled if max(b.last_seen, self._renewed.get(b.id, since)) <= since]
        self._renewed.update(dict.fromkeys(idle, now))
        if idle and (
            due := self._store.read(lambda scope: salience.due_renewal(scope, idle, since))
        ):
            renewed = dict.fromkeys(sorted(due), Salience(now))
            with suppress(StoreError):  # A store that is read-only or full must still answer.
                self._store.write(lambda write: salience.put(write, renewed, "renewal"))

    def _caught_up(self, scope: Scope) -> dict[str, Belief] | None:
        """None if another thread has seen a later state than this transaction can."""
        now = scope.counters
        with self._lock:
            seen = self._seen
            if now.ledger_revision < seen.ledger_revision:
                return None
            if seen.written_at is None or now.rewrite_revision > seen.rewrite_revision:
                self._latest, self._seen = _in_order(beliefs.held(scope)), now
            elif now.ledger_revision > seen.ledger_revision:
                merged = self._latest | beliefs.changed_after(scope, seen.written_at)
                self._latest, self._seen = _in_order(filter(None, merged.values())), now
            return self._latest


def _in_order(found: Iterable[Belief]) -> dict[str, Belief]:
    return {each.id: each for each in sorted(found, key=lambda b: (b.first_seen, b.text, b.id))}
