"""The dump: every row as one line of JSON. `docs/store.md` describes it."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import groupby, islice
from typing import Any, TextIO

from sqlalchemy import Column, Connection, LargeBinary, select
from sqlalchemy.exc import IntegrityError, StatementError

from anamnesis import ids
from anamnesis.errors import InvalidInput, UnreadableHistory
from anamnesis.store import schema
from anamnesis.store.columns import Moment, Vector
from anamnesis.store.database import Store
from anamnesis.store.scope import Scope, Write, user_id
from anamnesis.vocabulary import DUMP_FORMAT

VERSION = 2
_ADDED_IN_VERSION_2: dict[str, dict[str, Any]] = {
    "users": {"epoch": 0, "unmarked": True, "holds_secrets": True},
    "messages": {"misdated": False, "space": None, "pinned": False, "metadata": None},
    "readings": {"chance": None},
    "claims": {"leans_on": None, "bar": None, "space": None, "intimate": False},
    "decisions": {"space": None},
    "beliefs": {"due": None, "retracted": False, "space": None, "intimate": False},
}
Record = dict[str, Any]


def is_dump(first: object) -> bool:
    return isinstance(first, dict) and first.get("format") == DUMP_FORMAT


def write_dump(store: Store, file: TextIO, *, all_users: bool) -> int:
    """Returns the number of users that the dump leaves out."""

    def work(connection: Connection) -> int:
        file.seek(0)
        file.truncate()
        header = {"format": DUMP_FORMAT, "version": VERSION, "all_users": all_users}
        file.write(json.dumps(header) + "\n")
        count = 0
        for table in schema.DUMPED.values():
            query = select(table).order_by(*table.primary_key)
            if not all_users:
                query = query.where(table.c.user_id == user_id(store.user))
            for row in connection.execute(query.execution_options(yield_per=500)).mappings():
                line = {"table": table.name, "row": dict(row)}
                file.write(json.dumps(line, ensure_ascii=False, default=_encode) + "\n")
                count += 1
        file.write(json.dumps({"rows": count}) + "\n")
        others = select(schema.users.c.name).where(schema.users.c.name != store.user)
        return 0 if all_users else len(connection.execute(others).all())

    return store.database.transact(work, writing=False)


def _encode(value: datetime | bytes) -> str:
    return value.isoformat() if isinstance(value, datetime) else base64.b64encode(value).decode()


def _decode(column: Column[Any], value: Any) -> Any:
    if value is not None and isinstance(column.type, Moment):
        return datetime.fromisoformat(value)
    if value is not None and isinstance(column.type, LargeBinary | Vector):
        return base64.b64decode(value, validate=True)
    return value


def rows_of(records: Iterable[Any]) -> Iterator[tuple[str, Record]]:
    """(table, row) pairs. Ends with an error unless the dump is whole."""
    lines = iter(records)
    version = next(lines).get("version")
    if version not in (1, VERSION):
        raise UnreadableHistory("The dump is from a newer release. Upgrade anamnesis-recall.")
    lacking = _ADDED_IN_VERSION_2 if version == 1 else {}
    for count, line in enumerate(lines):
        if line == {"rows": count}:
            return
        try:
            table = schema.DUMPED[line["table"]]
            values = lacking.get(table.name, {}) | line["row"]
            row = {each.name: _decode(each, values[each.name]) for each in table.columns}
        except (KeyError, TypeError, ValueError):
            break
        yield table.name, row
    raise UnreadableHistory("The dump is truncated or damaged, so nothing was restored from it.")


def restore(store: Store, records: Callable[[], Iterator[Any]], *, dry_run: bool) -> bool:
    """One user's dump goes to the store's user. Returns False if it was there already."""
    all_users = next(records()).get("all_users")
    owners: dict[str, Record] = {}
    last_operation: dict[str, tuple[int, str]] = {}
    for table, row in rows_of(records()):
        if table == schema.users.name:
            owners[row["user_id"]] = row
        elif table == schema.operations.name:
            latest = (row["revision"], row["id"])
            last_operation[row["user_id"]] = max(last_operation.get(row["user_id"], latest), latest)

    def work(connection: Connection) -> bool:
        targets = {}
        for key, owner in owners.items():
            target = Scope(connection, store.user)
            if all_users:
                target.user_id = key
            if not target.counters.revision:
                targets[key] = target.user_id
            elif not _is_restored(target, owner, last_operation[key][1]):
                raise InvalidInput(
                    f"The user {owner['name'] if all_users else store.user!r} has or had a memory "
                    "here. Restore the dump into a new store, or under another --user."
                )
        if dry_run:
            return bool(targets)
        wanted = (pair for pair in rows_of(records()) if pair[1]["user_id"] in targets)
        try:
            for table, pairs in groupby(wanted, key=lambda pair: pair[0]):
                rows = (row | {"user_id": targets[row["user_id"]]} for _, row in pairs)
                while lot := list(islice(rows, 500)):
                    connection.execute(schema.DUMPED[table].insert(), lot)
        except StatementError as error:
            if type(error) not in (IntegrityError, StatementError):
                raise
            raise UnreadableHistory(
                "The dump's rows do not fit together. Nothing was restored."
            ) from error
        for key in targets:
            if name := (owners[key]["name"] if all_users else store.user):
                write = Write(connection, name)
                write.audit("restore_dump")
                write.finish(ids.fresh())
        return bool(targets)

    return store.database.transact(work, writing=not dry_run)


def _is_restored(target: Scope, owner: Record, last_operation: str) -> bool:
    is_erased_since = target.counters.rewrite_revision > owner["rewrite_revision"]
    operations = schema.operations
    return not is_erased_since and bool(target.count(operations, operations.c.id == last_operation))
