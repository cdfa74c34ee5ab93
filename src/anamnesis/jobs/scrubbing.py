"""Removes what an erasure leaves outside the tables: copies in the store's files, and uploads.

The erasure has queued its scrub in its own transaction.
"""

import platform
import time
from dataclasses import replace

from anamnesis.engine import Engine
from anamnesis.errors import AnamnesisError
from anamnesis.jobs import running, uploads
from anamnesis.jobs.run import Run
from anamnesis.jobs.tasks import Scrub
from anamnesis.privacy import erasure
from anamnesis.progress import silent
from anamnesis.records import Erasure
from anamnesis.store import jobs
from anamnesis.store.database import Store
from anamnesis.store.scope import AnyRow, Scope

PATIENCE_SECONDS = 3
"""For a worker's scrub. A small store is clean by then, and a large one keeps nobody waiting."""
_LATER = (
    "The erasure holds, but copies of the erased words may remain in the store's files. A running "
    "server or worker removes them, as does the next import or `anamnesis doctor --repair`."
)
_ELSEWHERE = (
    "The erasure holds, but another machine may still have a file that was uploaded for this user. "
    "A server there removes it within a minute, or when it next starts."
)


def erase_user(engine: Engine, store: Store) -> Erasure:
    """With the files that wait to be imported for them."""
    waiting = store.read(jobs.open_imports)
    erased = store.write(erasure.erase_user)
    for row in waiting:
        uploads.discard_those_of(engine.database, row)
    engine.drop_caches(store.user)
    is_elsewhere = any(row.machine not in (None, platform.node()) for row in waiting)
    return replace(erased, pending=scrub(engine, store) or (_ELSEWHERE if is_elsewhere else None))


def pending(scope: Scope) -> list[AnyRow]:
    return [row for row in jobs.open_scrubs(scope.connection) if row.user_id == scope.user_id]


def scrub(engine: Engine, store: Store) -> str | None:
    """Says what is left to do, if anything is. It never raises: the erasure is already made."""
    try:
        if not (rows := store.read(pending)):
            return None
        if not engine.is_serving(store.user):
            _scrub_here(engine, store, rows[0])
        engine.work_queued.set()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while store.read(pending):
            if time.monotonic() > deadline:
                return _LATER
            time.sleep(0.02)
    except AnamnesisError as error:
        return f"{_LATER} The scrub failed: {error}"
    return None


def _scrub_here(engine: Engine, store: Store, row: AnyRow) -> None:
    taker = running.new_taker(engine)
    store.write_unaudited(lambda scope: jobs.make_due(scope, row))
    if taken := running.take(engine, taker, row.id):
        running.perform(Run(engine, taken, taker.holder, store.user, silent), Scrub())
