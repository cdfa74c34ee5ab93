"""The search index: each message in pieces, with the terms and the vector of each."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Double, cast, exists, literal

from anamnesis.store import segments, tags
from anamnesis.store.columns import Vector
from anamnesis.store.schema import messages, passages
from anamnesis.store.scope import AnyRow, AnySelect, Scope, Write
from anamnesis.store.vectors import pack

_OWN_MESSAGE = (messages.c.user_id == passages.c.user_id) & (messages.c.id == passages.c.message_id)
_MESSAGE_FACTS = ("conversation", "source", "role", "speaker", "space", "at", "position")


@dataclass(frozen=True, slots=True)
class Passage:
    """`terms` are 32-bit digests, so the index holds no words."""

    message_id: str
    start: int
    terms: bytes
    embedding: NDArray[np.float32]


@dataclass(frozen=True)
class Filters:
    """The space "" stands for the personal messages. `store.tags` describes the `tags`."""

    since: datetime | None = None
    until: datetime | None = None
    source: str | None = None
    role: str | None = None
    conversation: str | None = None
    space: str | None = None
    tags: tuple[str, ...] = ()


def add(write: Write, embedder: str, added: Iterable[Passage]) -> None:
    write.insert(
        passages,
        (
            {
                "message_id": each.message_id,
                "start": each.start,
                "revision": write.revision,
                "embedder": embedder,
                "terms": each.terms,
                "embedding": pack(each.embedding),
            }
            for each in added
        ),
    )


def replace(
    write: Write, embedder: str, message_ids: Collection[str], added: Iterable[Passage]
) -> None:
    segments.mark_stale(write, message_ids)
    write.delete_among(passages, "message_id", message_ids)
    add(write, embedder, added)
    write.set_counters(rewrite_revision=write.revision)


def unindexed(scope: Scope, embedder: str) -> list[str]:
    """Ids of the messages that this embedder has not indexed."""
    indexed = exists().where(_OWN_MESSAGE, passages.c.embedder == embedder)
    return list(scope.run(scope.select(messages, messages.c.id).where(~indexed)).scalars())


def count_between(scope: Scope, after: int, upto: int) -> int:
    return scope.count(passages, passages.c.revision > after, passages.c.revision <= upto)


def between(scope: Scope, after: int, upto: int, *, vectors: bool) -> Iterator[Sequence[AnyRow]]:
    """Those written between two revisions, in lots, with what ranking needs of their messages."""
    columns = [passages.c.message_id, passages.c.start, passages.c.terms]
    columns += [messages.c[name] for name in _MESSAGE_FACTS]
    if vectors:
        columns.append(passages.c.embedding)
    query = scope.select(passages, *columns).join(messages, _OWN_MESSAGE)
    query = query.where(passages.c.revision > after, passages.c.revision <= upto)
    query = query.order_by(passages.c.revision, passages.c.message_id)
    return scope.run(query.execution_options(yield_per=4096)).partitions()


def nearest(
    scope: Scope, vector: NDArray[np.float32], filters: Filters, limit: int, after: int = 0
) -> list[tuple[str, int, float]]:
    """(message id, start, cosine), from an engine that can search vectors."""
    rows = scope.run(nearest_query(scope, vector, filters, limit, after))
    return [(row[0], row[1], -row[2]) for row in rows if row[2]]


def nearest_query(
    scope: Scope, vector: NDArray[np.float32], filters: Filters, limit: int, after: int = 0
) -> AnySelect:
    """With no filter it fixes the user and nothing else, as CockroachDB's index requires."""
    target = cast(literal(pack(vector), Vector), Vector)
    distance = passages.c.embedding.op("<#>", return_type=Double)(target).label("distance")
    query = scope.select(passages, passages.c.message_id, passages.c.start, distance)
    if after:
        query = query.where(passages.c.revision > after)
    return _filtered(query, filters).order_by(distance).limit(limit)


def _filtered(query: AnySelect, filters: Filters) -> AnySelect:
    if filters == Filters():
        return query
    query = query.join(messages, _OWN_MESSAGE)
    if filters.since:
        query = query.where(messages.c.at >= filters.since)
    if filters.until:
        query = query.where(messages.c.at <= filters.until)
    for name in ("source", "role", "conversation"):
        if (wanted := getattr(filters, name)) is not None:
            query = query.where(messages.c[name] == wanted)
    if filters.space is not None:
        query = query.where(messages.c.space == (filters.space or None))
    return query.where(*tags.conditions(filters.tags))
