"""The tables as the latest migration leaves them. Every row belongs to one user."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKeyConstraint,
    Index,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    text,
    true,
)

from anamnesis.store.columns import Moment, Vector

VERSION = "0002"
metadata = MetaData()


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())


def _refers(column: str, table: str) -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["user_id", column], [f"{table}.user_id", f"{table}.id"])


# The id is a digest of the name, so that erasing a user can drop the name and keep the erasures.
users = Table(
    "users",
    metadata,
    _key("user_id"),
    Column("name", Text),
    _required("revision", BigInteger),  # Counts writes.
    _required("ledger_revision", BigInteger),  # The last write that changed a claim.
    _required("rewrite_revision", BigInteger),  # The last write that removed or altered rows.
    _required("written_at", Moment),
    Column("embedder", Text),
    _required("reindexing", Boolean),
    Column("epoch", BigInteger, nullable=False, server_default="0"),  # Counts its erasures.
    # Both are true of whatever an older release stored.
    Column("unmarked", Boolean, nullable=False, server_default=true()),  # Claims lack `intimate`.
    Column("holds_secrets", Boolean, nullable=False, server_default=true()),
)

# The last write that changed each thing. `scope.ChangeKind` says what the ids are.
changes = Table(
    "changes",
    metadata,
    _key("user_id"),
    _key("kind"),
    _key("id"),
    _required("revision", BigInteger),
    Index("changes_by_revision", "user_id", "kind", "revision"),
)

operations = Table(
    "operations", metadata, _key("user_id"), _key("id"), _required("revision", BigInteger)
)

conversations = Table("conversations", metadata, _key("user_id"), _key("id"), _required("title"))

messages = Table(
    "messages",
    metadata,
    _key("user_id"),
    _key("id"),
    _required("conversation"),
    _required("source"),
    _required("source_id"),
    _required("role"),
    Column("speaker", Text),
    _required("at", Moment),
    _required("position", BigInteger),  # Orders turns that share a time.
    _required("text"),
    _required("origin"),
    _required("attachments"),
    Column("labels", Text),  # JSON: what another tool knew of a note that is one statement.
    _flag("misdated"),  # It came with a time in the future, and `at` is when it was stored.
    Column("space", Text),
    _flag("pinned"),  # Even what it says about the person stays in its space.
    Column("metadata", Text),  # JSON.
    _refers("conversation", "conversations"),
    CheckConstraint("role IN ('user', 'assistant')", name="known_role"),
    Index("messages_by_conversation", "user_id", "conversation", "at", "position"),
    Index("messages_by_time", "user_id", "role", "at", "position"),
    Index("messages_by_space", "user_id", "space", "at"),
)

# A digest of each key of a message's metadata with its value, by which every engine filters alike.
tags = Table(
    "tags",
    metadata,
    _key("user_id"),
    _key("tag"),
    _key("message_id"),
    _refers("message_id", "messages"),
    Index("tags_by_message", "user_id", "message_id"),
)

# A space's former name, so that later sessions in its repository still find it.
space_names = Table("space_names", metadata, _key("user_id"), _key("former"), _required("name"))

# What the person has said of a subject. `store.subjects` describes the kinds.
subjects = Table(
    "subjects",
    metadata,
    _key("user_id"),
    _key("id"),
    _required("kind"),
    _required("at", Moment),
    _required("names"),  # These two are JSON lists.
    _required("kept"),
)

passages = Table(
    "passages",
    metadata,
    _key("user_id"),
    _key("message_id"),
    _key("start", BigInteger),
    _required("revision", BigInteger),
    _required("embedder"),
    _required("terms", LargeBinary),
    _required("embedding", Vector),  # Zero, for text too deep in a message to be embedded.
    _refers("message_id", "messages"),
    Index("passages_by_revision", "user_id", "revision"),
)

# These three can be made again from `passages`. `store.segments.Segment` describes one.
segments = Table(
    "segments",
    metadata,
    _key("user_id"),
    _key("id", BigInteger),
    _required("after", BigInteger),
    _required("upto", BigInteger),
    _required("size", BigInteger),
    _required("is_stale", Boolean),
    _required("outline", LargeBinary),
)

postings = Table(
    "postings",
    metadata,
    _key("user_id"),
    _key("segment", BigInteger),
    _key("term", BigInteger),
    _required("entries", LargeBinary),
)

cells = Table(
    "cells",
    metadata,
    _key("user_id"),
    _key("segment", BigInteger),
    _key("number", BigInteger),
    _required("vectors", LargeBinary),
)

readings = Table(
    "readings",
    metadata,
    _key("user_id"),
    _key("message_id"),
    _key("reader"),
    _required("result"),
    Column("upto", BigInteger),  # How far a reader came that reads in parts.
    Column("chance", Double),  # That the message holds a fact, by the local reader.
    _refers("message_id", "messages"),
)

# A reindex changes `embedder` and `embedding`, a re-read sets `successor`, and the fold sets `bar`.
# `space` and `intimate` follow the message and the heads. All else is fixed.
claims = Table(
    "claims",
    metadata,
    _key("user_id"),
    _key("id"),
    _required("message_id"),
    _required("start", BigInteger),
    _required("end", BigInteger),
    _required("reader"),
    _required("checksum", BigInteger),
    _required("origin"),
    _required("text"),
    _required("dimension"),
    _required("confidence", Double),
    _required("subject"),
    Column("relation", Text),
    Column("object", Text),
    Column("project", Text),
    Column("wording", Text),
    Column("english", Text),
    Column("stated_kind", Text),
    Column("stated_start", Moment),
    Column("stated_end", Moment),
    _required("embedder"),
    _required("embedding", LargeBinary),
    Column("successor", Text),  # A later reader's claim on the same words, which counts instead.
    Column("leans_on", Text),  # JSON: [message id, start, end] of each other span that it cites.
    Column("bar", Double),  # The score that a belief needs to be one of its candidates.
    Column("space", Text),
    _flag("intimate"),
    _refers("message_id", "messages"),
    CheckConstraint('0 <= start AND start < "end"', name="quote_is_not_empty"),
    Index("claims_by_span", "user_id", "message_id", "start", "end"),
    Index("claims_by_english", "user_id", "english"),
)

verdicts = Table(
    "verdicts",
    metadata,
    _key("user_id"),
    _key("later"),
    _key("earlier"),
    _required("ruling"),
    _required("confidence", Double),
    _required("judge"),
    Index("verdicts_by_earlier", "user_id", "earlier"),
)

# The fold's result: what each claim did to an earlier belief.
links = Table(
    "links",
    metadata,
    _key("user_id"),
    _key("later"),
    _key("earlier"),
    _required("action"),
    _refers("later", "claims"),
    _refers("earlier", "claims"),
    Index("links_by_earlier", "user_id", "earlier"),
)

decisions = Table(
    "decisions",
    metadata,
    _key("user_id"),
    _key("id"),
    _required("kind"),
    _required("at", Moment),
    _required("message_id"),
    _required("start", BigInteger),
    _required("end", BigInteger),
    _required("reader"),
    _required("claim_id"),
    Column("until", Moment),
    Column("by_message_id", Text),
    Column("by_start", BigInteger),
    Column("by_end", BigInteger),
    Column("by_reader", Text),
    Column("by_claim_id", Text),
    Column("space", Text),
    Index("decisions_by_message", "user_id", "message_id"),
)

# One row for each version of a belief. The memory held it from `recorded_at` to `retired_at`.
beliefs = Table(
    "beliefs",
    metadata,
    _key("user_id"),
    _key("id"),
    _key("revision", BigInteger),
    _required("recorded_at", Moment),
    Column("retired_at", Moment),
    _required("text"),
    _required("dimension"),
    _required("origin"),
    _required("confidence", Double),
    _required("first_seen", Moment),
    _required("last_seen", Moment),
    _required("mention_count", BigInteger),
    _required("valid_from", Moment),
    Column("valid_to", Moment),
    Column("superseded_by", Text),
    _required("disputed_by"),  # Ids, separated by spaces.
    _required("forgotten", Boolean),
    _required("subject"),
    Column("relation", Text),
    Column("object", Text),
    Column("project", Text),
    Column("due", Moment),
    _flag("retracted"),
    Column("space", Text),
    _flag("intimate"),
    _refers("id", "claims"),
    CheckConstraint("valid_to IS NULL OR valid_from <= valid_to", name="interval_runs_forward"),
    Index("beliefs_by_space", "user_id", "space"),
    Index("beliefs_by_replacer", "user_id", "superseded_by"),
    Index("beliefs_by_disputers", "user_id", "disputed_by"),
    Index(
        "one_latest_version",
        "user_id",
        "id",
        unique=True,
        sqlite_where=text("retired_at IS NULL"),
        # The migration adds `postgresql_where`, which here would load that dialect at every start.
    ),
)

salience = Table(
    "salience",
    metadata,
    _key("user_id"),
    _key("id"),
    _required("used_at", Moment),
    _required("level", Double),
)

leases = Table("leases", metadata, _key("user_id"), _key("name"), _required("until", Moment))

identity_files = Table(
    "identity_files",
    metadata,
    _key("user_id"),
    _key("assistant"),
    _key("version", BigInteger),
    _required("target"),
    _required("at", Moment),
    _required("text"),
)

concepts = Table(
    "concepts",
    metadata,
    _key("user_id"),
    _key("assistant"),
    _key("key"),
    _required("position", BigInteger),
    _required("name"),
    _required("first_seen"),
    _required("last_seen"),
    _required("total_recalls", BigInteger),
    _required("distinct_days", BigInteger),
    _required("contexts"),  # A JSON list.
    _required("promoted", Boolean),
)

erasures = Table("erasures", metadata, _key("user_id"), _key("digest"), _required("until", Moment))

audit = Table(
    "audit",
    metadata,
    _key("user_id"),
    _key("revision", BigInteger),
    _key("number", BigInteger),
    _required("at", Moment),
    _required("action"),
    Column("target", Text),
    Column("other", Text),
    Index("audit_by_target", "user_id", "target"),
    Index("audit_by_other", "user_id", "other"),
)

jobs = Table(
    "jobs",
    metadata,
    _key("user_id"),
    _key("id"),
    _required("kind"),
    _required("state"),
    _required("arguments"),  # JSON: the fields of its task.
    _required("epoch", BigInteger),  # The user's, when it was queued.
    Column("machine", Text),  # Where its files are, until they are stored.
    Column("providers", Text),  # The reader and judge that a worker must have, if any.
    Column("budget", Double),  # The setting of the process that queued it.
    Column("passed_over", Text),  # JSON: the messages that it failed to read before a pause.
    _required("created_at", Moment),
    _required("due_at", Moment),
    Column("finished_at", Moment),
    Column("holder", Text),
    Column("held_until", Moment),
    _required("attempts", BigInteger),  # Counts the times it was taken and not given back.
    Column("stage", Text),
    _required("done", BigInteger),
    Column("total", BigInteger),
    Column("usage", Text),  # JSON.
    Column("report", Text),  # JSON.
    Column("failure", Text),  # The class of its error.
    Column("error", Text),
    Index("jobs_by_state", "state", "due_at"),
)

spending = Table("spending", metadata, _key("user_id"), _key("month"), _required("dollars", Double))

# The tables from here on serve the HTTP server.
credentials = Table(
    "credentials",
    metadata,
    _key("digest"),
    _required("user_id"),
    _required("kind"),
    _required("user"),
    _required("family"),
    Column("parent", Text),
    _required("name"),
    _required("read_only", Boolean),
    _required("created_at", Moment),
    Column("expires_at", Moment),
    _required("details"),
    Column("spaces", Text),  # JSON: the only spaces that it reaches.
    _flag("service"),  # It acts for any user that a request names.
    Index("credentials_by_user", "user_id"),
)

# The one table whose rows belong to no user: a client registers before anyone signs in.
oauth_clients = Table(
    "oauth_clients", metadata, _key("id"), _required("registration"), Column("expires_at", Moment)
)

replies = Table(
    "replies",
    metadata,
    _key("user_id"),
    _key("key"),
    _required("request"),
    _required("attempt"),
    _required("at", Moment),
    Column("status", BigInteger),
    Column("body", LargeBinary),
)

_DERIVED = (changes, segments, postings, cells)
_OF_THIS_PLACE = (leases, jobs, spending, credentials, oauth_clients, replies)
DUMPED = {
    table.name: table for table in metadata.sorted_tables if table not in _DERIVED + _OF_THIS_PLACE
}
