"""Has the store scrubbed after an erasure, which has queued that in its own transaction."""

import time

from anamnesis import times
from anamnesis.engine import Engine
from anamnesis.errors import AnamnesisError
from anamnesis.jobs import running
from anamnesis.jobs.run import Run
from anamnesis.jobs.tasks import Scrub
from anamnesis.progress import silent
from anamnesis.store import jobs
from anamnesis.store.database import Store
from anamnesis.store.scope import AnyRow, Scope

PATIENCE_SECONDS = 3
"""For a worker's scrub. A small store is clean by then, and a large one keeps nobody waiting."""
_LATER = (
    "The erasure holds, but copies of the erased words may remain in the store's files. A running "
    "server or worker removes them, as does the next import or `anamnesis doctor --repair`."
)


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
    # One that failed before is waiting to be tried again, and need wait no longer.
    store.write_unaudited(lambda scope: jobs.update(scope.connection, row, due_at=times.now()))
    if taken := running.take(engine, taker, row.id):
        running.perform(Run(engine, taken, taker.holder, store.user, silent), Scrub())
