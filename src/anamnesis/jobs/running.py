"""Queues a task, runs it under its job's row, and records how it ended."""

import json
import platform
import time
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from anamnesis import ids, times
from anamnesis.engine import Engine
from anamnesis.errors import Cancelled, StoreError, UnreadableHistory
from anamnesis.jobs.rows import failure_of
from anamnesis.jobs.run import BEAT_SECONDS, Paused, Run
from anamnesis.jobs.tasks import Import, Task
from anamnesis.progress import Progress
from anamnesis.records import ImportReport
from anamnesis.store import jobs
from anamnesis.store.database import Store
from anamnesis.store.jobs import Taker
from anamnesis.store.scope import AnyRow, Scope

T = TypeVar("T")
POLL_SECONDS = 0.2
SCRUB_RETRY = timedelta(minutes=5)


def new_taker(engine: Engine) -> Taker:
    roles = engine.providers.reader, engine.providers.judge
    providers = " ".join(llm.endpoint.name if llm else "local" for llm in roles)
    return Taker(ids.fresh(), platform.node(), providers)


def queue(
    engine: Engine, store: Store, task: Task[Any], *, reserved_by: Taker | None = None
) -> str:
    taker = reserved_by or new_taker(engine)
    values: dict[str, Any] = {"arguments": json.dumps(vars(task)), "providers": taker.providers}
    values["budget"] = engine.settings.budget
    if isinstance(task, Import):
        values["machine"] = taker.machine
    if reserved_by:
        values |= {"holder": taker.holder, "held_until": times.now() + jobs.LEASE}
        return store.write_unaudited(lambda scope: jobs.add(scope, task.kind, **values))
    # A worker learns the user's name from their row, which a write makes sure of.
    job_id = store.write(lambda write: jobs.add(write, task.kind, **values))
    engine.work_queued.set()
    return job_id


def take(engine: Engine, taker: Taker, job_id: str | None = None) -> AnyRow | None:
    # Looking first keeps an idle worker from taking the store's write lock.
    row = engine.database.transact(lambda c: jobs.next_for(c, taker, job_id), writing=False)
    if row is None:
        return None
    if row.state == "running" and row.holder != taker.holder:
        # A long write may have held up its holder's heartbeat, so that gets a moment to resume.
        engine.database.transact(lambda connection: None, writing=True)
        time.sleep(2 * BEAT_SECONDS)
    return engine.database.transact(lambda c: jobs.take(c, taker, job_id), writing=True)


def run_here(engine: Engine, store: Store, task: Task[T], progress: Progress) -> T:
    """In the caller's thread, once the user's running job has ended. It needs no worker."""
    taker = new_taker(engine)
    job_id = queue(engine, store, task, reserved_by=taker)
    try:
        while not (row := take(engine, taker, job_id)):
            progress("waiting for another job", 0, None)
            time.sleep(POLL_SECONDS)
            if not store.write_unaudited(lambda scope: _keep_reserved(scope, job_id, taker)):
                raise Cancelled("The job was cancelled, or taken over, before it began.")
        return perform(Run(engine, row, taker.holder, store.user, progress), task)
    except KeyboardInterrupt:
        with suppress(StoreError):
            store.write_unaudited(lambda scope: cancel(scope, job_id))
        raise


def _keep_reserved(scope: Scope, job_id: str, taker: Taker) -> bool:
    row = jobs.by_id(scope, job_id)
    return bool(row and jobs.update_held(scope.connection, row, taker.holder))


def cancel(scope: Scope, job_id: str) -> None:
    """A running job keeps its lease, so that the user's next one waits until it has stopped."""
    if row := jobs.by_id(scope, job_id):
        lease = row.held_until if row.state == "running" else None
        jobs.update(
            scope.connection, row, state="cancelled", finished_at=times.now(), held_until=lease
        )


def perform(run: Run, task: Task[T]) -> T:
    """Raises what the task raises, after recording it."""
    try:
        with run.beating():
            result = task.perform(run)
    except Paused:
        _release(run, due_at=times.now())
        raise
    except KeyboardInterrupt:
        _release(run)
        raise
    except Exception as error:
        if task.kind == "scrub":  # What was erased must go in the end, so it never gives up.
            _release(run, due_at=times.now() + SCRUB_RETRY, **failure_of(error))
        else:
            end(run, "failed", **failure_of(error))
        raise
    if isinstance(result, ImportReport):
        run.report = result
    end(run, "done")
    return result


def end(run: Run, state: str, **values: Any) -> None:
    with suppress(StoreError):  # The lease then runs out, and the job is done again.
        cleared = {"arguments": "{}", "passed_over": None, "held_until": None}
        run.save(state=state, finished_at=times.now(), **cleared, **values)
        run.discard_uploads()
        run.engine.database.transact(lambda c: jobs.prune(c, run.row.user_id), writing=True)


def fail_stranded(engine: Engine) -> None:
    gone = UnreadableHistory(
        "The machine that holds this import's files has stopped. Import or upload them again."
    )
    ended: dict[str, Any] = {"state": "failed", "finished_at": times.now(), "arguments": "{}"}
    ended |= failure_of(gone)
    for row in engine.database.transact(lambda c: jobs.stranded(c, platform.node()), writing=False):
        engine.database.transact(partial(jobs.update, row=row, **ended), writing=True)


def _release(run: Run, **values: Any) -> None:
    with suppress(StoreError):
        run.save(state="queued", holder=None, held_until=None, attempts=0, **values)
