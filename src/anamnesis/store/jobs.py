"""The queue of jobs. Its rows change outside a user's writes, so they have no audit."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, and_, exists, select

from anamnesis import ids, times
from anamnesis.store.schema import jobs, users
from anamnesis.store.scope import AnyRow, Condition, Scope, Write
from anamnesis.vocabulary import JobKind

LEASE = timedelta(seconds=10)
"""A job whose holder has been silent for this long is free for another to take."""
STRANDED = timedelta(hours=1)
"""After this long without its holder, a job fails if only that machine has its files."""
KEPT = 50
"""Of a user's finished jobs."""
FIRST_UPKEEP = timedelta(minutes=10)
"""A client starts a server for every short conversation, and that should stay idle."""
UPKEEP_REST = timedelta(hours=24)

_IS_OPEN = jobs.c.state.in_(["queued", "running"])


@dataclass(frozen=True)
class Taker:
    """A process that runs jobs, and which of them it may take."""

    holder: str
    machine: str
    providers: str
    user_id: str | None = None
    only_own_files: bool = False


def add(scope: Scope, kind: JobKind, **values: Any) -> str:
    job_id, now = ids.fresh(), times.now()
    row = {
        "user_id": scope.user_id,
        "id": job_id,
        "kind": kind,
        "state": "queued",
        "arguments": "{}",
        "epoch": scope.counters.epoch,
        "attempts": 0,
        "done": 0,
        "created_at": now,
        "due_at": now,
    }
    scope.run(jobs.insert().values(row | values))
    return job_id


def ensure_upkeep(scope: Scope) -> None:
    """A user's own writes queue their upkeep, so nothing has to poll those who are idle."""
    query = scope.select(jobs, jobs.c.state, jobs.c.finished_at).where(jobs.c.kind == "consolidate")
    earlier = scope.run(query).all()
    if not any(row.state == "queued" for row in earlier):
        rested = (row.finished_at + UPKEEP_REST for row in earlier if row.finished_at)
        add(scope, "consolidate", due_at=max([times.now() + FIRST_UPKEEP, *rested]))


def is_reading_queued(scope: Scope) -> bool:
    """One that has not begun will also read whatever is stored before it does."""
    is_waiting = (jobs.c.state == "queued") & (jobs.c.arguments == '{"max_cost": null}')
    return bool(scope.count(jobs, jobs.c.kind == "read", is_waiting))


def ensure_scrub(write: Write) -> None:
    """A new one for each erasure, since a scrub that has begun may not reach this one's rows."""
    if not write.count(jobs, jobs.c.kind == "scrub", jobs.c.created_at == write.now):
        add(write, "scrub", created_at=write.now)


def forget_problems(write: Write) -> None:
    """A report's problems and an error can name a conversation, which may now be erased."""
    for row in write.run(write.select(jobs).where(jobs.c.kind != "scrub")).all():
        report = row.report and json.dumps(json.loads(row.report) | {"problems": []})
        error = row.error and "It failed, and an erasure has since removed the details."
        if (report, error) != (row.report, row.error):
            write.update(jobs, jobs.c.id == row.id, report=report, error=error)


def listed(scope: Scope, limit: int) -> list[AnyRow]:
    newest_first = scope.select(jobs).order_by(jobs.c.created_at.desc(), jobs.c.id)
    return list(scope.run(newest_first.limit(limit)))


def by_id(scope: Scope, job_id: str) -> AnyRow | None:
    return scope.run(scope.select(jobs).where(jobs.c.id == job_id)).first()


def open_scrubs(connection: Connection) -> list[AnyRow]:
    """Of every user, since one scrub serves them all."""
    return list(connection.execute(select(jobs).where(_IS_OPEN, jobs.c.kind == "scrub")))


def open_imports(scope: Scope) -> list[AnyRow]:
    return list(scope.run(scope.select(jobs).where(_IS_OPEN, jobs.c.kind == "import")))


def open_arguments(connection: Connection, kind: JobKind) -> list[str]:
    query = select(jobs.c.arguments).where(_IS_OPEN, jobs.c.kind == kind)
    return list(connection.execute(query).scalars())


def _takeable(taker: Taker, now: datetime) -> list[Condition]:
    other = jobs.alias()
    is_busy = exists().where(
        other.c.user_id == jobs.c.user_id,
        other.c.id != jobs.c.id,
        # A cancelled job keeps its lease until it has really stopped.
        other.c.state.in_(["running", "cancelled"]),
        other.c.kind != "scrub",
        other.c.held_until > now,
    )
    is_free = jobs.c.held_until.is_(None) | (jobs.c.held_until <= now)
    conditions = [
        _IS_OPEN,
        jobs.c.due_at <= now,
        is_free | (jobs.c.holder == taker.holder),
        # A scrub is of the whole store, and an erasure must not wait for an import.
        (jobs.c.kind == "scrub") | ~is_busy,
        jobs.c.machine.is_(None) | (jobs.c.machine == taker.machine),
        # Messages go to no provider but those that were named when the job was started.
        jobs.c.providers.is_(None) | (jobs.c.providers == taker.providers),
    ]
    if taker.user_id:
        conditions.append(jobs.c.user_id == taker.user_id)
    if taker.only_own_files:
        conditions.append(jobs.c.machine == taker.machine)
    return conditions


def next_for(connection: Connection, taker: Taker, job_id: str | None = None) -> AnyRow | None:
    """The job that has waited longest, or the one named, with its user's `name`."""
    query = select(jobs, users.c.name).outerjoin(users, users.c.user_id == jobs.c.user_id)
    query = query.where(*_takeable(taker, times.now()))
    if job_id:
        query = query.where(jobs.c.id == job_id)
    return connection.execute(query.order_by(jobs.c.due_at, jobs.c.id).limit(1)).first()


def is_another_waiting(connection: Connection, taker: Taker, row: AnyRow) -> bool:
    query = select(jobs.c.id).where(*_takeable(taker, times.now()), jobs.c.id != row.id)
    return connection.execute(query.limit(1)).first() is not None


def take(connection: Connection, taker: Taker, job_id: str | None = None) -> AnyRow | None:
    """The row is as it stood before. Of any number of takers, one gets it."""
    if row := next_for(connection, taker, job_id):
        held = {"holder": taker.holder, "held_until": times.now() + LEASE}
        update(connection, row, state="running", attempts=row.attempts + 1, **held)
    return row


def _is(row: AnyRow) -> Condition:
    return and_(jobs.c.user_id == row.user_id, jobs.c.id == row.id)


def update(connection: Connection, row: AnyRow, *conditions: Condition, **values: Any) -> bool:
    """False if the job has ended or is gone."""
    statement = jobs.update().where(_is(row), _IS_OPEN, *conditions).values(values)
    return connection.execute(statement).rowcount > 0


def update_held(connection: Connection, row: AnyRow, by: str, **values: Any) -> bool:
    """It also renews the lease. False if the job has ended, is gone, or has been taken over."""
    values.setdefault("held_until", times.now() + LEASE)
    return update(connection, row, jobs.c.holder == by, **values)


def make_due(scope: Scope, row: AnyRow) -> None:
    """A scrub that has failed is waiting to be tried again, and need wait no longer."""
    update(scope.connection, row, due_at=times.now())


def record_progress(
    connection: Connection, row: AnyRow, by: str, progress: dict[str, Any], changes: dict[str, Any]
) -> bool:
    """Returns whether the job is still held, and only then are the `changes` made.

    One that is stopping after a cancel still records its `progress`, and keeps its lease.
    """
    if update_held(connection, row, by, **progress | changes):
        return True
    own = _is(row) & (jobs.c.holder == by)
    lease = {"held_until": changes.get("held_until", times.now() + LEASE)}
    statement = jobs.update().where(own, jobs.c.state == "cancelled").values(progress | lease)
    connection.execute(statement)
    return False


def is_open(connection: Connection, row: AnyRow) -> bool:
    return bool(connection.execute(select(exists().where(_is(row), _IS_OPEN))).scalar())


def stranded(connection: Connection, here: str) -> list[AnyRow]:
    is_left = (jobs.c.state == "running") & (jobs.c.held_until < times.now() - STRANDED)
    return list(connection.execute(select(jobs).where(is_left, jobs.c.machine != here)))


def finish_scrubs(connection: Connection, rows: Sequence[AnyRow]) -> None:
    for row in rows:
        update(connection, row, state="done", finished_at=times.now(), error=None, failure=None)


def prune(connection: Connection, user_id: str) -> None:
    own = jobs.c.user_id == user_id
    finished = select(jobs.c.finished_at).where(own, ~_IS_OPEN).order_by(jobs.c.finished_at.desc())
    if oldest := connection.execute(finished.offset(KEPT).limit(1)).scalar():
        connection.execute(jobs.delete().where(own, jobs.c.finished_at <= oldest))
