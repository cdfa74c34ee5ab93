"""Notes that beliefs were recalled, which keeps them from fading."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from anamnesis import times
from anamnesis.errors import AnamnesisError
from anamnesis.records import Belief
from anamnesis.store import beliefs, salience
from anamnesis.store.database import Store
from anamnesis.store.salience import Salience
from anamnesis.store.scope import Write

EVERY = timedelta(days=1)
"""A belief is renewed no more often, so that recalling seldom writes."""


def renew(store: Store, recalled: Iterable[Belief]) -> None:
    now = times.now()
    idle = [belief.id for belief in recalled if belief.last_seen <= now - EVERY]
    if not idle:
        return
    due = store.read(lambda scope: salience.due_renewal(scope, idle, now - EVERY))

    def record(write: Write) -> None:
        still_held = sorted(beliefs.by_id(write, due))
        salience.put(write, dict.fromkeys(still_held, Salience(now)), "renewal")

    if due:
        with suppress(AnamnesisError):  # A store that is read-only or full must still answer.
            store.write(record)
