"""One user's view of one transaction. Every query starts from here, and so stays with that user."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Literal

from sqlalchemy import (
    ColumnElement,
    Connection,
    CursorResult,
    Row,
    Select,
    Table,
    bindparam,
    func,
    select,
)

from anamnesis import times
from anamnesis.errors import StoreError
from anamnesis.ids import digest
from anamnesis.store import schema

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]
Condition = ColumnElement[bool]
ChangeKind = Literal["belief", "claims", "passages", "veil"]
"""A belief is named by its id. A message's id names its passages, or all its part of the ledger.
"veil" is anything that changes what is forgotten, or who is who."""
PARAMETERS = 900
"""Old SQLite builds bind at most 999 in one statement."""


@dataclass(frozen=True)
class Counters:
    """The user's row; `schema.users` says what each holds."""

    revision: int = 0
    ledger_revision: int = 0
    rewrite_revision: int = 0
    written_at: datetime | None = None
    embedder: str | None = None
    reindexing: bool = False
    epoch: int = 0
    unmarked: bool = False
    holds_secrets: bool = False


# Built once, since nearly every transaction begins with it.
_COUNTERS = select(*(schema.users.c[name] for name in Counters.__dataclass_fields__)).where(
    schema.users.c.user_id == bindparam("user_id")
)


def user_id(name: str) -> str:
    return digest("user", name, length=20)


class Scope:
    def __init__(self, connection: Connection, user: str) -> None:
        self.connection = connection
        self.user = user
        self.user_id = user_id(user)

    @cached_property
    def counters(self) -> Counters:
        row = self.connection.execute(_COUNTERS, {"user_id": self.user_id}).first()
        return Counters(*row) if row else Counters()

    def select(self, table: Table, *columns: Any) -> AnySelect:
        chosen: AnySelect = select(*columns or [table])
        return chosen.select_from(table).where(table.c.user_id == self.user_id)

    def run(self, statement: Any) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement)

    def among(self, query: AnySelect, column: Any, values: Iterable[str]) -> Iterator[AnyRow]:
        for some in chunks(values):
            yield from self.run(query.where(column.in_(some))).all()

    def count(self, table: Table, *conditions: Condition) -> int:
        return int(self.run(self.select(table, func.count()).where(*conditions)).scalar_one())


class Write(Scope):
    """A transaction that may change things. `counters` are as they stood before it."""

    def __init__(self, connection: Connection, user: str) -> None:
        super().__init__(connection, user)
        before = self.counters
        self.revision = before.revision + 1
        # Strictly later than the last write, whatever the clocks do: `known_at` relies on it.
        self.now = times.now()
        if before.written_at:
            self.now = max(self.now, before.written_at + timedelta(microseconds=1))
            self.set_counters(revision=self.revision, written_at=self.now, name=user)
        else:
            first = {"name": user, "revision": self.revision, "written_at": self.now}
            self.insert(schema.users, [vars(before) | first])
        self._audit: list[dict[str, Any]] = []
        self._changed: dict[ChangeKind, set[str]] = defaultdict(set)

    def insert(self, table: Table, rows: Iterable[Mapping[str, Any]]) -> None:
        if owned := [{**row, "user_id": self.user_id} for row in rows]:
            self.connection.execute(table.insert(), owned)

    def update(self, table: Table, *conditions: Condition, **values: Any) -> None:
        self.run(table.update().where(table.c.user_id == self.user_id, *conditions).values(values))

    def delete(self, table: Table, *conditions: Condition) -> None:
        self.run(table.delete().where(table.c.user_id == self.user_id, *conditions))

    def delete_among(self, table: Table, column: str, values: Iterable[str]) -> None:
        for some in chunks(values):
            self.delete(table, table.c[column].in_(some))

    def set_counters(self, **values: Any) -> None:
        self.update(schema.users, **values)

    def use_embedder(self, name: str) -> None:
        """Call before writing vectors: those of two embedders cannot be compared."""
        if self.counters.embedder is None:
            self.set_counters(embedder=name)
        elif self.counters.embedder != name:
            raise StoreError(f"The embedder changed to {self.counters.embedder}. Try again.")

    def audit(self, action: str, target: str | None = None, other: str | None = None) -> None:
        entry = {"revision": self.revision, "number": len(self._audit), "at": self.now}
        self._audit.append(entry | {"action": action, "target": target, "other": other})

    def changed(self, kind: ChangeKind, ids: Iterable[str]) -> None:
        """Tells every process to load these again."""
        self._changed[kind].update(ids)

    def finish(self, operation: str) -> None:
        table = schema.changes
        for kind, ids in self._changed.items():
            for some in chunks(ids):
                self.delete(table, table.c.kind == kind, table.c.id.in_(some))
            self.insert(table, ({"kind": kind, "id": i, "revision": self.revision} for i in ids))
        if self._changed["claims"]:
            self.set_counters(ledger_revision=self.revision)
        self.insert(schema.audit, self._audit)
        self.insert(schema.operations, [{"id": operation, "revision": self.revision}])


def chunks(values: Iterable[str], size: int = PARAMETERS) -> Iterator[Sequence[str]]:
    listed = list(values)
    return (listed[start : start + size] for start in range(0, len(listed), size))
