"""Reads the audit. `Write.audit` adds to it."""

from collections.abc import Iterable

from sqlalchemy import exists

from anamnesis.records import AuditEntry
from anamnesis.store.schema import audit, beliefs, messages
from anamnesis.store.scope import AnyRow, Scope


def _entry(row: AnyRow) -> AuditEntry:
    return AuditEntry(row.at, row.action, row.target, row.other)


def latest(scope: Scope, limit: int) -> list[AuditEntry]:
    query = scope.select(audit).order_by(audit.c.revision.desc(), audit.c.number.desc())
    return [_entry(row) for row in scope.run(query.limit(limit))]


def about(scope: Scope, ids: Iterable[str]) -> list[AuditEntry]:
    """Oldest first."""
    wanted = list(ids)
    rows = {
        (row.revision, row.number): row
        for column in (audit.c.target, audit.c.other)
        for row in scope.among(scope.select(audit), column, wanted)
    }
    return [_entry(rows[key]) for key in sorted(rows)]


def unaudited(scope: Scope) -> int:
    """Messages and versions of beliefs that have no audit row."""
    own = audit.c.user_id == scope.user_id
    message_row = exists().where(own, audit.c.target == messages.c.id, audit.c.action == "message")
    # The sum keeps SQLite on the target's index; one revision can hold thousands of rows.
    belief_row = exists().where(
        own, audit.c.target == beliefs.c.id, audit.c.revision + 0 == beliefs.c.revision
    )
    return scope.count(messages, ~message_row) + scope.count(beliefs, ~belief_row)
