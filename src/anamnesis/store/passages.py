"""The search index: each message in pieces, with the terms and the vector of each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Double, cast, exists, literal

from anamnesis.arrays import GrowingArray
from anamnesis.store.columns import Vector
from anamnesis.store.schema import messages, passages
from anamnesis.store.scope import AnyRow, AnySelect, Scope, Write
from anamnesis.store.vectors import pack, unpack

_OWN_MESSAGE = (messages.c.user_id == passages.c.user_id) & (messages.c.id == passages.c.message_id)


@dataclass(frozen=True, slots=True)
class Passage:
    """`terms` are 32-bit digests, so the index holds no words."""

    message_id: str
    start: int
    terms: bytes
    embedding: NDArray[np.float32]


@dataclass(frozen=True)
class Filters:
    since: datetime | None = None
    until: datetime | None = None
    source: str | None = None
    role: str | None = None
    conversation: str | None = None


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
    write: Write, embedder: str, message_ids: Iterable[str], added: Iterable[Passage]
) -> None:
    write.delete_among(passages, "message_id", message_ids)
    add(write, embedder, added)
    write.set_counters(rewrite_revision=write.revision)


def unindexed(scope: Scope, embedder: str) -> list[str]:
    """Ids of the messages that this embedder has not indexed."""
    indexed = exists().where(_OWN_MESSAGE, passages.c.embedder == embedder)
    return list(scope.run(scope.select(messages, messages.c.id).where(~indexed)).scalars())


def count_after(scope: Scope, revision: int) -> int:
    return scope.count(passages, passages.c.revision > revision)


def added_after(scope: Scope, revision: int, *, vectors: bool) -> Iterator[Sequence[AnyRow]]:
    """Passages, in lots, each with the facts of its message that ranking and filters use."""
    facts = (messages.c[name] for name in ("conversation", "source", "role", "speaker", "at"))
    query = scope.select(
        passages,
        passages.c.message_id,
        passages.c.start,
        passages.c.terms,
        passages.c.embedding if vectors else literal(None),
        *facts,
        messages.c.position,
    )
    query = query.join(messages, _OWN_MESSAGE).where(passages.c.revision > revision)
    return scope.run(query).partitions(4096)


class HeldVectors:
    """For an engine that cannot search vectors: all of them, in the order of `added_after`."""

    def __init__(self, width: int) -> None:
        self.matrix = GrowingArray(np.float32, width)

    def extend(self, packed: Iterable[bytes]) -> None:
        self.matrix.extend(unpack(b"".join(packed)))


def nearest(
    scope: Scope, vector: NDArray[np.float32], filters: Filters, limit: int
) -> list[tuple[str, int, float]]:
    """(message id, start, cosine), from an engine that can search vectors."""
    rows = scope.run(nearest_query(scope, vector, filters, limit))
    return [(row[0], row[1], -row[2]) for row in rows if row[2]]


def nearest_query(
    scope: Scope, vector: NDArray[np.float32], filters: Filters, limit: int
) -> AnySelect:
    """With no filter it fixes the user and nothing else, as CockroachDB's index requires."""
    target = cast(literal(pack(vector), Vector), Vector)
    distance = passages.c.embedding.op("<#>", return_type=Double)(target).label("distance")
    query = scope.select(passages, passages.c.message_id, passages.c.start, distance)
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
    return query
