"""One process's hold on a job: it keeps the lease, reports progress, and hears a cancellation."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from anamnesis.engine import Engine
from anamnesis.errors import Cancelled, StoreError
from anamnesis.jobs import uploads
from anamnesis.jobs.rows import encoded, job_of
from anamnesis.progress import Progress
from anamnesis.records import ImportReport, Usage
from anamnesis.store import jobs
from anamnesis.store.database import Store
from anamnesis.store.scope import AnyRow

BEAT_SECONDS = 1.0
SLICE_SECONDS = 20
"""After this long, a job that can pause lets the others that are waiting go first."""


class Paused(Exception):
    """The job goes to the back of the queue, and later resumes where it is."""


class Run:
    """`are_others_waiting` is given by a worker. A job that its caller runs never pauses."""

    def __init__(
        self,
        engine: Engine,
        row: AnyRow,
        holder: str,
        user: str,
        progress: Progress,
        are_others_waiting: Callable[[], bool] | None = None,
    ) -> None:
        self.engine = engine
        self.row = row
        self.store = Store(engine.database, user, row.epoch)
        self.meter = engine.meter(self.store, job_of(row).usage or Usage(), row.budget)
        self.report = job_of(row).report
        """What the job has done so far, also in earlier runs."""
        self._holder = holder
        self._progress = progress
        self._are_others_waiting = are_others_waiting
        self._started = time.monotonic()
        self._position: dict[str, Any] = {}
        self.is_held = True

    def progress(self, stage: str, done: int, total: int | None) -> None:
        position = {"stage": stage.partition(":")[0], "done": done, "total": total}
        is_same_stage = position["stage"] == self._position.get("stage")
        if self.report and is_same_stage and done > self._position["done"]:
            position["attempts"] = 1  # It is getting on, so it was not what stopped its process.
        self._position = self._position | position
        self._progress(stage, done, total)
        if not self.is_held:
            raise Cancelled(
                "The job was cancelled, or taken over by another process. What it had done is kept."
            )

    def should_give_way(self) -> bool:
        is_overdue = time.monotonic() - self._started > SLICE_SECONDS
        return bool(self._are_others_waiting and is_overdue and self._are_others_waiting())

    def give_way(self) -> None:
        """For a place from which the job resumes at no cost."""
        if self.should_give_way():
            raise Paused

    def files_stored(self, report: ImportReport, arguments: str) -> None:
        """From here on, a worker on any machine can go on with it, given these arguments."""
        self.report = report
        self.save(machine=None, arguments=arguments)
        self.discard_uploads()
        if self._are_others_waiting:
            raise Paused

    def discard_uploads(self) -> None:
        """Unless another process has taken the job over, and needs them."""
        database = self.engine.database
        if self.is_held or not database.transact(
            lambda c: jobs.is_open(c, self.row), writing=False
        ):
            uploads.discard_those_of(database, self.row)

    def save(self, **values: Any) -> None:
        usage = self.meter.usage if self.meter.usage.requests else None
        known = self._position | {"usage": encoded(usage), "report": encoded(self.report)}
        self.is_held = self.engine.database.transact(
            lambda each: jobs.record_progress(each, self.row, self._holder, known, values),
            writing=True,
        )

    @contextmanager
    def beating(self) -> Iterator[None]:
        stopped = threading.Event()

        def beat() -> None:
            while not stopped.wait(BEAT_SECONDS):
                with suppress(StoreError):  # The job itself will meet the same fault.
                    self.save()

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()
