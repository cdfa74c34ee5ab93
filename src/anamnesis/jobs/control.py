"""One user's jobs, as callers list, start, watch and cancel them. Reached as `Memory.jobs`."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from anamnesis import arguments, ids
from anamnesis.arguments import StrPath
from anamnesis.engine import Engine
from anamnesis.errors import InvalidInput, NotFound
from anamnesis.jobs import running, uploads, worker
from anamnesis.jobs.rows import error_of, job_of
from anamnesis.jobs.run import Run
from anamnesis.jobs.tasks import Consolidate, Import, Read, Reread, Task, task_of
from anamnesis.progress import Progress, silent
from anamnesis.records import Job
from anamnesis.store import jobs
from anamnesis.store.database import Store
from anamnesis.store.jobs import Taker
from anamnesis.store.scope import AnyRow

STARTABLE = ("import", "read", "reread", "consolidate")
_log = logging.getLogger("anamnesis")


class Jobs:
    def __init__(self, engine: Engine, store: Store) -> None:
        self._engine = engine
        self._store = store

    def start(
        self,
        kind: str,
        path: StrPath | Sequence[StrPath] | None = None,
        *,
        read: bool = True,
        max_cost: float | None = None,
        space: str | None = None,
    ) -> Job:
        """Queues a job for a worker, and returns at once. An `import` needs a `path`."""
        limit = arguments.dollars(max_cost)
        if (arguments.choice(kind, "kind of job", STARTABLE) == "import") != (path is not None):
            raise InvalidInput("An import needs a path, and no other job takes one.")
        task: Task[Any]
        if path is not None:
            from anamnesis.transfer.dumps import dump_among

            task = Import.of(
                paths := arguments.paths(path), read, limit, arguments.space(space) or None
            )
            if dump_among(paths):
                raise InvalidInput("A dump cannot be queued. Restore it with `import_history`.")
        elif kind == "consolidate":
            task = Consolidate()
        else:
            task = Read(limit) if kind == "read" else Reread(limit)
        return self.get(running.queue(self._engine, self._store, task))

    def get(self, job_id: str) -> Job:
        return job_of(self._row(job_id))

    def watch(self, job_id: str, progress: Progress = silent) -> Job:
        """Waits until the job is done, or raises its error. With no worker, it runs the job."""
        engine, user = self._engine, self._store.user
        taker, shown = running.new_taker(engine), None
        self._prepare_to_watch(self._row(job_id), taker)
        while True:
            row = self._row(job_id)
            is_open = row.state in ("queued", "running")
            may_run = is_open and not engine.is_serving(user)
            if may_run and (taken := running.take(engine, taker, row.id)):
                running.perform(Run(engine, taken, taker.holder, user, progress), task_of(taken))
                continue
            position = row.stage or "waiting for a worker", row.done, row.total
            if position != shown and (is_open or row.stage):
                progress(*position)
                shown = position
            if not is_open:
                break
            time.sleep(running.POLL_SECONDS)
        if row.state != "done":
            raise error_of(row)
        return job_of(row)

    def _prepare_to_watch(self, row: AnyRow, taker: Taker) -> None:
        if job_of(row).state != "queued":
            return
        if row.kind == "scrub":
            self._store.write_unaudited(lambda scope: jobs.make_due(scope, row))
        elif row.providers not in (None, taker.providers):
            reader, _, judge = row.providers.partition(" ")
            _log.warning("The job waits for a worker with --reader %s --judge %s.", reader, judge)
        elif row.machine not in (None, taker.machine):
            _log.warning("The job waits for a worker on %s, where its files are.", row.machine)

    def cancel(self, job_id: str) -> Job:
        """A running job stops after its present batch. What it has done is kept."""
        row = self._row(job_id)
        if row.kind == "scrub":
            raise InvalidInput("A scrub finishes an erasure, and cannot be cancelled.")
        self._store.write_unaudited(lambda scope: running.cancel(scope, row.id))
        uploads.discard_those_of(self._engine.database, row)
        return self.get(row.id)

    def list(self, limit: int = 50) -> list[Job]:
        """Newest first."""
        arguments.count(limit, "limit")
        return [job_of(row) for row in self._store.read(lambda scope: jobs.listed(scope, limit))]

    def worker(self, threads: int = 2, *, users: str = "all") -> AbstractContextManager[None]:
        """Runs jobs in the background for as long as its `with` block lasts.

        `users` is "all", "own" for this user alone, or "none", with which it only stores the files
        that were given on this machine.
        """
        whose = arguments.choice(users, "users", ("all", "own", "none"))
        return worker.working(
            self._engine,
            arguments.count(threads, "number of threads"),
            self._store.user if whose == "own" else None,
            only_own_files=whose == "none",
        )

    @contextmanager
    def upload(self) -> Iterator[Path]:
        """A path for a file that is arriving. Start the import of its folder inside the block.

        The file is removed once no job needs it.
        """
        file = uploads.new_file(self._engine.database)
        try:
            yield file
        except BaseException:
            uploads.discard(file.parent)
            raise
        uploads.mark_arrived(file.parent)

    def _row(self, job_id: str) -> AnyRow:
        if row := self._store.read(lambda scope: jobs.by_id(scope, ids.tidy(job_id))):
            return row
        raise NotFound(f"No job has the id {str(job_id)[:40]!r}. `anamnesis jobs` lists them.")
