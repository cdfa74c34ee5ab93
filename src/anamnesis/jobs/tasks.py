"""What each kind of job does. A task's fields are its row's arguments, and hold no one's words."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from anamnesis.errors import UnreadableHistory
from anamnesis.jobs import uploads
from anamnesis.jobs.run import Run
from anamnesis.records import Consolidation, ImportReport
from anamnesis.store import jobs, segments
from anamnesis.store.scope import AnyRow
from anamnesis.vocabulary import JobKind

T = TypeVar("T", covariant=True)


class Task(Protocol[T]):
    kind: ClassVar[JobKind]

    def perform(self, run: Run) -> T:
        """It may have been begun before, by a process that was stopped."""


@dataclass(frozen=True)
class Import:
    """The paths are dropped from the row once the files are stored."""

    kind: ClassVar[JobKind] = "import"
    paths: tuple[str, ...] = ()
    read: bool = True
    max_cost: float | None = None
    space: str | None = None

    @classmethod
    def of(
        cls, paths: Sequence[Path], read: bool, max_cost: float | None, space: str | None
    ) -> "Import":
        for path in paths:  # A mistyped last path is better found before the first is read.
            if not path.exists():
                raise UnreadableHistory(f"{path} does not exist. Check the path.")
        return cls(tuple(str(path.absolute()) for path in paths), bool(read), max_cost, space)

    def perform(self, run: Run) -> ImportReport:
        from anamnesis.index.sealing import seal
        from anamnesis.jobs import reading
        from anamnesis.transfer.dumps import dump_among, import_dump

        if run.report is None:
            paths = [Path(each) for each in self.paths]
            if document := dump_among(paths):
                report = import_dump(run.store, document, dry_run=False)
                # The dump has brought the user's epoch with it.
                seal(run.engine.store(run.store.user).until_erased(), run.progress)
                return report
            report = _stored(run, paths, self.space)
            seal(run.store, run.progress)
            backlog = reading.backlog_of(run.engine, again=False)
            report = replace(report, unread=run.store.read(backlog.size)[0])
            if not self.read:
                return report
            run.files_stored(report, json.dumps({"max_cost": self.max_cost}))
        return reading.read_backlog(run, self.max_cost, again=False)


def _stored(run: Run, paths: Sequence[Path], space: str | None) -> ImportReport:
    from anamnesis.jobs.importing import store_history

    store = partial(store_history, run.engine, run.store, paths, run.progress, space=space)
    if not uploads.is_upload(run.engine.database, folder := paths[0]):
        return store()
    try:
        report = store()
    except UnreadableHistory as error:
        raise UnreadableHistory(uploads.without_place(str(error), folder)) from None
    return replace(report, problems=[uploads.without_place(p, folder) for p in report.problems])


@dataclass(frozen=True)
class Read:
    kind: ClassVar[JobKind] = "read"
    max_cost: float | None = None

    def perform(self, run: Run) -> ImportReport:
        from anamnesis.jobs import reading

        return reading.read_backlog(run, self.max_cost, again=False)


@dataclass(frozen=True)
class Reread:
    kind: ClassVar[JobKind] = "reread"
    max_cost: float | None = None

    def perform(self, run: Run) -> ImportReport:
        from anamnesis.jobs import reading

        return reading.read_backlog(run, self.max_cost, again=True)


@dataclass(frozen=True)
class Consolidate:
    kind: ClassVar[JobKind] = "consolidate"

    def perform(self, run: Run) -> Consolidation:
        from anamnesis.index.reindexing import bridge_older
        from anamnesis.index.sealing import seal
        from anamnesis.jobs.consolidation import consolidate

        bridge_older(run.store, run.progress)
        seal(run.store, run.progress)
        # Upkeep that a write has queued names no provider, and so uses none.
        meter = run.meter if run.row.providers else None
        return consolidate(run.engine, run.store, meter, dry_run=False)


@dataclass(frozen=True)
class Reindex:
    kind: ClassVar[JobKind] = "reindex"
    embedder: str

    def perform(self, run: Run) -> int:
        from anamnesis.index.reindexing import reindex

        def progress(stage: str, done: int, total: int | None) -> None:
            run.progress(stage, done, total)
            if done and done != total:
                run.give_way()

        return reindex(run.store, self.embedder, progress)


@dataclass(frozen=True)
class Scrub:
    """Removes what erased rows have left behind. One serves every erasure that came before it."""

    kind: ClassVar[JobKind] = "scrub"

    def perform(self, run: Run) -> None:
        from anamnesis.index.sealing import seal

        database = run.engine.database
        served = database.transact(jobs.open_scrubs, writing=False)
        for user in database.transact(segments.users_with_stale, writing=False):
            seal(run.engine.store(user).until_erased(), run.progress)
        database.scrub()
        database.transact(lambda each: jobs.finish_scrubs(each, served), writing=True)


_TASKS = {each.kind: each for each in (Import, Read, Reread, Consolidate, Reindex, Scrub)}


def task_of(row: AnyRow) -> Task[Any]:
    task: Task[Any] = _TASKS[row.kind](**json.loads(row.arguments))
    return task
