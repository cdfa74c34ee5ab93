"""Claims that lean on other words, plans that fall due, and retractions."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from anamnesis.store.columns import Moment

revision = "0002"
down_revision = "0001"


def _add_column(table: str, column: sa.Column[Any]) -> None:
    # SQLite has no ADD COLUMN IF NOT EXISTS.
    present = {each["name"] for each in sa.inspect(op.get_bind()).get_columns(table)}
    if column.name not in present:
        op.add_column(table, column)


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def upgrade() -> None:
    _add_column("messages", _flag("misdated"))
    _add_column("readings", sa.Column("chance", sa.Double()))
    _add_column("claims", sa.Column("leans_on", sa.Text()))
    _add_column("beliefs", sa.Column("due", Moment()))
    _add_column("beliefs", _flag("retracted"))
