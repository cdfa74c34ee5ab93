"""Consolidates every user in turn. Any number of servers may do so at once."""

import logging
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from anamnesis.claims import OBSERVING_USER
from anamnesis.errors import AnamnesisError
from anamnesis.records import Consolidation
from anamnesis.store import leases
from anamnesis.store.database import Database, Store
from anamnesis.store.scope import Scope, Write

LEASE = timedelta(minutes=20)
_RUNNING, _FINISHED = "consolidating", "consolidated"


def rounds(
    database: Database,
    users: list[str] | None,
    consolidate: Callable[[str], Consolidation],
    rest: timedelta,
    seconds: float | None,
) -> Iterator[Consolidation]:
    """A user finished within `rest` is passed over, so a round that is cut short resumes."""
    started = time.monotonic()
    everybody = [] if users else database.transact(leases.user_names, writing=False)
    for user in users or [each for each in everybody if each != OBSERVING_USER]:
        if seconds is not None and time.monotonic() - started >= seconds:
            return
        try:
            store = Store(database, user).until_erased()
            if not users and not store.read(leases.is_named):
                continue  # They have been erased since they were listed.
            if store.read(lambda scope: _is_due(scope, rest)) and store.write(
                lambda write: _is_due(write, rest) and leases.take(write, _RUNNING, LEASE)
            ):
                done = consolidate(user)
                store.write(_finish)
                yield done
        except Exception as error:  # One user's failure must not stop the rest.
            cause = str(error) if isinstance(error, AnamnesisError) else type(error).__name__
            logging.getLogger("anamnesis").warning("A consolidation failed: %s", cause)
            yield Consolidation(user, [], [], cause)


def _is_due(scope: Scope, rest: timedelta) -> bool:
    return leases.is_free(scope, _RUNNING) and leases.is_free(scope, _FINISHED, rest)


def _finish(write: Write) -> None:
    for name in (_RUNNING, _FINISHED):
        leases.hold(write, name, timedelta())
