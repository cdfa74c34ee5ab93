"""Inserts many rows at once."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Table

from anamnesis.store.columns import Vector

MANY = 20


def insert(connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
    """PostgreSQL takes one JSON value faster than it takes a statement for each row."""
    if len(rows) < MANY or connection.dialect.name != "postgresql":
        connection.execute(table.insert(), rows)
        return
    for name, column in table.columns.items():
        if isinstance(kind := column.type, Vector):
            rows = [r | {name: kind.process_bind_param(r[name], connection.dialect)} for r in rows]
    connection.exec_driver_sql(
        f"INSERT INTO {table.name} SELECT * FROM json_populate_recordset(NULL::{table.name}, %s)",
        (json.dumps(rows, ensure_ascii=False, default=_encode),),
    )


def _encode(value: datetime | bytes) -> str:
    return value.isoformat() if isinstance(value, datetime) else f"\\x{value.hex()}"
