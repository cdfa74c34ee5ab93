"""Messages, the ledger of claims, versioned beliefs and the audit."""

import sqlalchemy as sa
from alembic import op

from anamnesis.store.columns import Moment, Vector

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("at", Moment(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("target", sa.Text()),
        sa.Column("other", sa.Text()),
        sa.PrimaryKeyConstraint("user_id", "revision", "number"),
        if_not_exists=True,
    )
    op.create_index("audit_by_other", "audit", ["user_id", "other"], if_not_exists=True)
    op.create_index("audit_by_target", "audit", ["user_id", "target"], if_not_exists=True)
    op.create_table(
        "concepts",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("assistant", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("first_seen", sa.Text(), nullable=False),
        sa.Column("last_seen", sa.Text(), nullable=False),
        sa.Column("total_recalls", sa.BigInteger(), nullable=False),
        sa.Column("distinct_days", sa.BigInteger(), nullable=False),
        sa.Column("contexts", sa.Text(), nullable=False),
        sa.Column("promoted", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "assistant", "key"),
        if_not_exists=True,
    )
    op.create_table(
        "conversations",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "id"),
        if_not_exists=True,
    )
    op.create_table(
        "credentials",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("parent", sa.Text()),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("read_only", sa.Boolean(), nullable=False),
        sa.Column("created_at", Moment(), nullable=False),
        sa.Column("expires_at", Moment()),
        sa.Column("details", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
        if_not_exists=True,
    )
    op.create_index("credentials_by_user", "credentials", ["user_id"], if_not_exists=True)
    op.create_table(
        "decisions",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", Moment(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("end", sa.BigInteger(), nullable=False),
        sa.Column("reader", sa.Text(), nullable=False),
        sa.Column("claim_id", sa.Text(), nullable=False),
        sa.Column("until", Moment()),
        sa.Column("by_message_id", sa.Text()),
        sa.Column("by_start", sa.BigInteger()),
        sa.Column("by_end", sa.BigInteger()),
        sa.Column("by_reader", sa.Text()),
        sa.Column("by_claim_id", sa.Text()),
        sa.PrimaryKeyConstraint("user_id", "id"),
        if_not_exists=True,
    )
    op.create_table(
        "erasures",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("until", Moment(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "digest"),
        if_not_exists=True,
    )
    op.create_table(
        "identity_files",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("assistant", sa.Text(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("at", Moment(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "assistant", "version"),
        if_not_exists=True,
    )
    op.create_table(
        "leases",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("until", Moment(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "name"),
        if_not_exists=True,
    )
    op.create_table(
        "oauth_clients",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("registration", sa.Text(), nullable=False),
        sa.Column("expires_at", Moment()),
        sa.PrimaryKeyConstraint("id"),
        if_not_exists=True,
    )
    op.create_table(
        "operations",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "id"),
        if_not_exists=True,
    )
    op.create_table(
        "replies",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("attempt", sa.Text(), nullable=False),
        sa.Column("at", Moment(), nullable=False),
        sa.Column("status", sa.BigInteger()),
        sa.Column("body", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("user_id", "key"),
        if_not_exists=True,
    )
    op.create_table(
        "salience",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("used_at", Moment(), nullable=False),
        sa.Column("level", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "id"),
        if_not_exists=True,
    )
    op.create_table(
        "users",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("ledger_revision", sa.BigInteger(), nullable=False),
        sa.Column("rewrite_revision", sa.BigInteger(), nullable=False),
        sa.Column("written_at", Moment(), nullable=False),
        sa.Column("embedder", sa.Text()),
        sa.Column("reindexing", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("user_id"),
        if_not_exists=True,
    )
    op.create_table(
        "verdicts",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("later", sa.Text(), nullable=False),
        sa.Column("earlier", sa.Text(), nullable=False),
        sa.Column("ruling", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("judge", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "later", "earlier"),
        if_not_exists=True,
    )
    op.create_table(
        "messages",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("speaker", sa.Text()),
        sa.Column("at", Moment(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("attachments", sa.Text(), nullable=False),
        sa.Column("labels", sa.Text()),
        sa.CheckConstraint("role IN ('user', 'assistant')", name="known_role"),
        sa.ForeignKeyConstraint(
            ["user_id", "conversation"], ["conversations.user_id", "conversations.id"]
        ),
        sa.PrimaryKeyConstraint("user_id", "id"),
        if_not_exists=True,
    )
    op.create_index(
        "messages_by_conversation",
        "messages",
        ["user_id", "conversation", "at", "position"],
        if_not_exists=True,
    )
    op.create_index(
        "messages_by_time", "messages", ["user_id", "role", "at", "position"], if_not_exists=True
    )
    op.create_table(
        "claims",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("end", sa.BigInteger(), nullable=False),
        sa.Column("reader", sa.Text(), nullable=False),
        sa.Column("checksum", sa.BigInteger(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("dimension", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("relation", sa.Text()),
        sa.Column("object", sa.Text()),
        sa.Column("project", sa.Text()),
        sa.Column("wording", sa.Text()),
        sa.Column("english", sa.Text()),
        sa.Column("stated_kind", sa.Text()),
        sa.Column("stated_start", Moment()),
        sa.Column("stated_end", Moment()),
        sa.Column("embedder", sa.Text(), nullable=False),
        sa.Column("embedding", sa.LargeBinary(), nullable=False),
        sa.Column("successor", sa.Text()),
        sa.CheckConstraint('0 <= start AND start < "end"', name="quote_is_not_empty"),
        sa.ForeignKeyConstraint(["user_id", "message_id"], ["messages.user_id", "messages.id"]),
        sa.PrimaryKeyConstraint("user_id", "id"),
        if_not_exists=True,
    )
    op.create_index(
        "claims_by_span", "claims", ["user_id", "message_id", "start", "end"], if_not_exists=True
    )
    op.create_table(
        "passages",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("embedder", sa.Text(), nullable=False),
        sa.Column("terms", sa.LargeBinary(), nullable=False),
        sa.Column("embedding", Vector(), nullable=False),
        sa.ForeignKeyConstraint(["user_id", "message_id"], ["messages.user_id", "messages.id"]),
        sa.PrimaryKeyConstraint("user_id", "message_id", "start"),
        if_not_exists=True,
    )
    op.create_index("passages_by_revision", "passages", ["user_id", "revision"], if_not_exists=True)
    op.create_table(
        "readings",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("reader", sa.Text(), nullable=False),
        sa.Column("result", sa.Text(), nullable=False),
        sa.Column("upto", sa.BigInteger()),
        sa.ForeignKeyConstraint(["user_id", "message_id"], ["messages.user_id", "messages.id"]),
        sa.PrimaryKeyConstraint("user_id", "message_id", "reader"),
        if_not_exists=True,
    )
    op.create_table(
        "beliefs",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("recorded_at", Moment(), nullable=False),
        sa.Column("retired_at", Moment()),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("dimension", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("first_seen", Moment(), nullable=False),
        sa.Column("last_seen", Moment(), nullable=False),
        sa.Column("mention_count", sa.BigInteger(), nullable=False),
        sa.Column("valid_from", Moment(), nullable=False),
        sa.Column("valid_to", Moment()),
        sa.Column("superseded_by", sa.Text()),
        sa.Column("disputed_by", sa.Text(), nullable=False),
        sa.Column("forgotten", sa.Boolean(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("relation", sa.Text()),
        sa.Column("object", sa.Text()),
        sa.Column("project", sa.Text()),
        sa.CheckConstraint(
            "valid_to IS NULL OR valid_from <= valid_to", name="interval_runs_forward"
        ),
        sa.ForeignKeyConstraint(["user_id", "id"], ["claims.user_id", "claims.id"]),
        sa.PrimaryKeyConstraint("user_id", "id", "revision"),
        if_not_exists=True,
    )
    op.create_index(
        "one_latest_version",
        "beliefs",
        ["user_id", "id"],
        unique=True,
        sqlite_where=sa.text("retired_at IS NULL"),
        postgresql_where=sa.text("retired_at IS NULL"),
        if_not_exists=True,
    )
    op.create_table(
        "links",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("later", sa.Text(), nullable=False),
        sa.Column("earlier", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["user_id", "earlier"], ["claims.user_id", "claims.id"]),
        sa.ForeignKeyConstraint(["user_id", "later"], ["claims.user_id", "claims.id"]),
        sa.PrimaryKeyConstraint("user_id", "later", "earlier"),
        if_not_exists=True,
    )
    op.create_index("links_by_earlier", "links", ["user_id", "earlier"], if_not_exists=True)
    if op.get_context().dialect.name == "cockroachdb":
        op.execute(
            "CREATE VECTOR INDEX IF NOT EXISTS passages_by_meaning "
            "ON passages (user_id, embedding vector_ip_ops)"
        )
