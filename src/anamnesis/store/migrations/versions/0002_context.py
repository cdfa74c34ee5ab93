"""Context, due dates and retractions; changes; jobs; segments; spaces; and discretion."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from anamnesis.store.columns import Moment

revision = "0002"
down_revision = "0001"


def _add_column(table: str, column: sa.Column[Any]) -> None:
    # SQLite has no such clause, and needs none: it runs a migration whole or not at all.
    op.add_column(table, column, if_not_exists=op.get_context().dialect.name != "sqlite")


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def _required(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _add_table(name: str, key: list[str], *columns: sa.schema.SchemaItem) -> None:
    primary_key = sa.PrimaryKeyConstraint("user_id", *key)
    op.create_table(name, _required("user_id"), *columns, primary_key, if_not_exists=True)


def _add_index(name: str, table: str, *columns: str) -> None:
    op.create_index(name, table, list(columns), if_not_exists=True)


def upgrade() -> None:
    _context()
    _changes()
    _jobs()
    _segments()
    _spaces()
    _discretion()


def _context() -> None:
    _add_column("messages", _flag("misdated"))
    _add_column("readings", sa.Column("chance", sa.Double()))
    _add_column("claims", sa.Column("leans_on", sa.Text()))
    _add_column("beliefs", sa.Column("due", Moment()))
    _add_column("beliefs", _flag("retracted"))


def _changes() -> None:
    _add_column("users", sa.Column("epoch", sa.BigInteger(), nullable=False, server_default="0"))
    _add_column("claims", sa.Column("bar", sa.Double()))
    _add_table(
        "changes",
        ["kind", "id"],
        _required("kind"),
        _required("id"),
        _required("revision", sa.BigInteger),
    )
    _add_index("changes_by_revision", "changes", "user_id", "kind", "revision")
    _add_index("claims_by_english", "claims", "user_id", "english")
    _add_index("verdicts_by_earlier", "verdicts", "user_id", "earlier")
    _add_index("beliefs_by_replacer", "beliefs", "user_id", "superseded_by")
    _add_index("beliefs_by_disputers", "beliefs", "user_id", "disputed_by")
    _add_index("decisions_by_message", "decisions", "user_id", "message_id")


def _jobs() -> None:
    _add_table(
        "jobs",
        ["id"],
        *(_required(name) for name in ("id", "kind", "state", "arguments")),
        *(_required(name, sa.BigInteger) for name in ("epoch", "attempts", "done")),
        *(_required(name, Moment) for name in ("created_at", "due_at")),
        *(sa.Column(name, Moment()) for name in ("finished_at", "held_until")),
        *(sa.Column(name, sa.Text()) for name in ("machine", "providers", "holder", "stage")),
        *(sa.Column(name, sa.Text()) for name in ("usage", "report", "failure", "error")),
        sa.Column("total", sa.BigInteger()),
        sa.Column("budget", sa.Double()),
        sa.Column("passed_over", sa.Text()),
    )
    _add_index("jobs_by_state", "jobs", "state", "due_at")
    _add_table("spending", ["month"], _required("month"), _required("dollars", sa.Double))


def _segments() -> None:
    _add_table(
        "segments",
        ["id"],
        *(_required(name, sa.BigInteger) for name in ("id", "after", "upto", "size")),
        _required("is_stale", sa.Boolean),
        _required("outline", sa.LargeBinary),
    )
    for table, key, blob in (("postings", "term", "entries"), ("cells", "number", "vectors")):
        numbers = (_required(name, sa.BigInteger) for name in ("segment", key))
        _add_table(table, ["segment", key], *numbers, _required(blob, sa.LargeBinary))
    if op.get_context().dialect.name == "postgresql":  # Unpacking them would slow every search.
        for table, blob in (("segments", "outline"), ("postings", "entries"), ("cells", "vectors")):
            op.execute(f"ALTER TABLE {table} ALTER {blob} SET STORAGE EXTERNAL")


def _spaces() -> None:
    for table in ("messages", "claims", "decisions", "beliefs"):
        _add_column(table, sa.Column("space", sa.Text()))
    _add_column("messages", _flag("pinned"))
    _add_column("messages", sa.Column("metadata", sa.Text()))
    _add_column("credentials", sa.Column("spaces", sa.Text()))
    _add_column("credentials", _flag("service"))
    _add_index("messages_by_space", "messages", "user_id", "space", "at")
    _add_index("beliefs_by_space", "beliefs", "user_id", "space")
    _add_table("space_names", ["former"], _required("former"), _required("name"))
    message = sa.ForeignKeyConstraint(
        ["user_id", "message_id"], ["messages.user_id", "messages.id"]
    )
    _add_table("tags", ["tag", "message_id"], _required("tag"), _required("message_id"), message)
    _add_index("tags_by_message", "tags", "user_id", "message_id")


def _discretion() -> None:
    for name in ("unmarked", "holds_secrets"):
        flag: sa.Column[bool] = sa.Column(
            name, sa.Boolean(), nullable=False, server_default=sa.true()
        )
        _add_column("users", flag)
    for table in ("claims", "beliefs"):
        _add_column(table, _flag("intimate"))
    columns = (_required(name) for name in ("id", "kind", "names", "kept"))
    _add_table("subjects", ["id"], *columns, _required("at", Moment))
