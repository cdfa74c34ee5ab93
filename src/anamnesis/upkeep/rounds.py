"""Consolidates every user in turn. Any number of servers may do so at once."""

import logging
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from anamnesis.errors import AnamnesisError
from anamnesis.records import Consolidation
from anamnesis.store import leases
from anamnesis.store.database import Database, Store

LEASE = timedelta(minutes=20)
_NAME = "consolidation"


def rounds(
    database: Database,
    users: list[str] | None,
    consolidate: Callable[[str], Consolidation],
    rest: timedelta,
    seconds: float | None,
) -> Iterator[Consolidation]:
    """A finished user keeps the lease for `rest`, so a round that is cut short resumes."""
    started = time.monotonic()
    for user in users or database.transact(leases.user_names, writing=False):
        if seconds is not None and time.monotonic() - started >= seconds:
            return
        store = Store(database, user)
        try:
            if store.read(lambda scope: leases.is_free(scope, _NAME)) and store.write(
                lambda write: leases.take(write, _NAME, LEASE)
            ):
                done = consolidate(user)
                store.write(lambda write: leases.hold(write, _NAME, rest))
                yield done
        except Exception as error:  # One user's failure must not stop the rest.
            cause = str(error) if isinstance(error, AnamnesisError) else type(error).__name__
            logging.getLogger("anamnesis").warning("A consolidation failed: %s", cause)
            yield Consolidation(user, [], [], cause)
