"""Runs queued jobs. Any number of workers, on any machines, may share a store."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from anamnesis.engine import Engine
from anamnesis.errors import AnamnesisError, Cancelled
from anamnesis.jobs import running, uploads
from anamnesis.jobs.rows import failure_of
from anamnesis.jobs.run import Paused, Run
from anamnesis.jobs.tasks import task_of
from anamnesis.progress import silent
from anamnesis.store import jobs
from anamnesis.store.jobs import Taker
from anamnesis.store.scope import AnyRow, user_id

IDLE_SECONDS = 1.0
SWEEP_SECONDS = 20
ATTEMPTS = 3
"""A job whose process has died this often is taken to be what kills it."""
_log = logging.getLogger("anamnesis")


@contextmanager
def working(
    engine: Engine, threads: int, user: str | None = None, *, only_own_files: bool = False
) -> Iterator[None]:
    """Runs jobs in the background: everyone's, or one `user`'s.

    On leaving, it takes no more. One that is cut short by the exit resumes in the next worker.
    """
    stopped = threading.Event()
    for _ in range(threads):
        taker = replace(
            running.new_taker(engine),
            user_id=user and user_id(user),
            only_own_files=only_own_files,
        )
        threading.Thread(target=_work, args=(engine, taker, stopped), daemon=True).start()
    engine.served.append(user)
    try:
        yield
    finally:
        engine.served.remove(user)
        stopped.set()


def _work(engine: Engine, taker: Taker, stopped: threading.Event) -> None:
    next_sweep = 0.0
    while not stopped.is_set():
        try:
            if row := running.take(engine, taker):
                _run(engine, taker, row)
                continue
            if time.monotonic() >= next_sweep:
                next_sweep = time.monotonic() + SWEEP_SECONDS
                uploads.sweep(engine.database)
                running.fail_stranded(engine)
        except Exception as error:  # A worker that died would leave every job waiting.
            if not stopped.is_set():
                _log.warning("The worker cannot reach its jobs: %s", failure_of(error)["error"])
        engine.work_queued.wait(IDLE_SECONDS)
        engine.work_queued.clear()


def _run(engine: Engine, taker: Taker, row: AnyRow) -> None:
    def are_others_waiting() -> bool:
        return engine.database.transact(
            lambda c: jobs.is_another_waiting(c, taker, row), writing=False
        )

    run = Run(engine, row, taker.holder, row.name or "", silent, are_others_waiting)
    if row.kind != "scrub" and not row.name:
        running.end(run, "cancelled")  # Its caller was killed before anything was stored.
    elif row.kind != "scrub" and row.attempts >= ATTEMPTS:
        died = AnamnesisError(f"The job was given up, since its process died {ATTEMPTS} times.")
        running.end(run, "failed", **failure_of(died))
    else:
        try:
            running.perform(run, task_of(row))
        except (Paused, Cancelled):
            pass
        except Exception as error:  # One job's failure must not stop the worker.
            _log.warning("The %s job %s failed: %s", row.kind, row.id, failure_of(error)["error"])


def drain(engine: Engine, user: str) -> None:
    """With no worker in this process, one thread runs its queued jobs and then ends."""
    if engine.is_serving(user):
        return

    def work(whose: str) -> None:
        taker = replace(running.new_taker(engine), user_id=user_id(whose))
        with suppress(AnamnesisError):  # The job stays queued for the next call, or a worker.
            while row := running.take(engine, taker):
                _run(engine, taker, row)

    engine.in_background(user, work)
