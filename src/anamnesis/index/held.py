"""One user's beliefs in memory, for listing them. It needs no numpy, so the hooks start quickly."""

import threading
from bisect import insort
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from anamnesis.records import Belief
from anamnesis.store import beliefs, changes
from anamnesis.store.database import Store
from anamnesis.store.scope import Counters, Scope
from anamnesis.vocabulary import Dimension

BELIEF_BYTES = 1_000


@dataclass(frozen=True)
class Selection:
    """Which beliefs are meant. The default is those that are current."""

    as_of: datetime | None = None
    known_at: datetime | None = None
    include_ended: bool = False
    include_forgotten: bool = False
    dimension: Dimension | None = None
    space: str | None = None
    """With "", only the personal ones."""

    def admits(self, belief: Belief) -> bool:
        if belief.retracted or (belief.forgotten and not self.include_forgotten):
            return False
        if self.dimension not in (None, belief.dimension):
            return False
        if self.space not in (None, belief.space or ""):
            return False
        if self.as_of is None:
            return self.include_ended or belief.valid_to is None
        is_over = belief.valid_to is not None and belief.valid_to <= self.as_of
        return belief.valid_from <= self.as_of and (self.include_ended or not is_over)


CURRENT = Selection()
EVER = Selection(include_ended=True)
EVERYTHING = Selection(include_ended=True, include_forgotten=True)


def age_order(belief: Belief) -> tuple[datetime, str, str]:
    return belief.first_seen, belief.text, belief.id


class HeldBeliefs:
    """Reads only what has changed since it last looked."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._seen = Counters()
        self._ordered: list[Belief] = []

    @property
    def nbytes(self) -> int:
        return BELIEF_BYTES * len(self._ordered)

    def select(self, store: Store, selection: Selection) -> list[Belief]:
        """Oldest first."""
        if known_at := selection.known_at:
            held = sorted(store.read(lambda scope: beliefs.held(scope, known_at)), key=age_order)
        else:
            with self._lock:
                held = store.read(self._caught_up)
        return list(filter(selection.admits, held))

    def _caught_up(self, scope: Scope) -> list[Belief]:
        changed = changes.since(scope, self._seen, "belief")
        if changed is None:
            self._ordered = sorted(beliefs.held(scope), key=age_order)
        elif changed:
            self._ordered = self._updated(changed, beliefs.by_id(scope, changed).values())
        self._seen = scope.counters
        return self._ordered

    def _updated(self, changed: set[str], latest: Iterable[Belief]) -> list[Belief]:
        ordered = [belief for belief in self._ordered if belief.id not in changed]
        for belief in latest:
            insort(ordered, belief, key=age_order)
        return ordered
