"""The sealed part of a large search index. `index.sealing` says what the blobs hold."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, func, select

from anamnesis.store.columns import BLOBS
from anamnesis.store.schema import cells, passages, postings, segments, users
from anamnesis.store.scope import Scope, Write


@dataclass(frozen=True)
class Segment:
    """It holds the passages that were written `after` one revision and `upto` another.

    Its id is the revision that wrote it. It `is_stale` once one of them has been erased.
    """

    id: int
    after: int
    upto: int
    size: int
    is_stale: bool


# Built once, since building them would take a fifth of a search.
_LISTED = (
    select(*(segments.c[name] for name in Segment.__dataclass_fields__))
    .where(segments.c.user_id == bindparam("user_id"))
    .order_by(segments.c.upto)
)
_POSTINGS = select(postings.c.term, postings.c.segment, postings.c.entries).where(
    postings.c.user_id == bindparam("user_id"),
    postings.c.segment.in_(bindparam("segments", expanding=True)),
    postings.c.term.in_(bindparam("terms", expanding=True)),
)
_CELLS = select(cells.c.vectors).where(
    cells.c.user_id == bindparam("user_id"),
    cells.c.segment == bindparam("segment"),
    cells.c.number.in_(bindparam("numbers", expanding=True)),
)


def listed(scope: Scope) -> list[Segment]:
    """Oldest first."""
    return [Segment(*row) for row in scope.connection.execute(_LISTED, {"user_id": scope.user_id})]


def outline(scope: Scope, segment: Segment) -> bytes:
    query = scope.select(segments, segments.c.outline).where(segments.c.id == segment.id)
    return bytes(scope.connection.execute(query, execution_options=BLOBS).scalar_one())


def postings_of(
    scope: Scope, among: Sequence[int], terms: Sequence[int]
) -> dict[tuple[int, int], bytes]:
    """By term and segment."""
    given = {"user_id": scope.user_id, "segments": among, "terms": terms}
    rows = scope.connection.execute(_POSTINGS, given, execution_options=BLOBS)
    return {(row.term, row.segment): row.entries for row in rows}


def cells_of(scope: Scope, segment: int, numbers: Sequence[int]) -> Sequence[bytes]:
    given = {"user_id": scope.user_id, "segment": segment, "numbers": numbers}
    return scope.connection.execute(_CELLS, given, execution_options=BLOBS).scalars().all()


def written_after(scope: Scope, revision: int) -> list[tuple[int, int]]:
    """Each later revision, with the number of passages that it wrote."""
    query = scope.select(passages, passages.c.revision, func.count())
    query = query.where(passages.c.revision > revision).group_by(passages.c.revision)
    return [(row[0], row[1]) for row in scope.run(query.order_by(passages.c.revision))]


def add(
    write: Write, segment: Segment, outline: bytes, terms: Mapping[int, bytes], vectors: list[bytes]
) -> None:
    write.insert(segments, [vars(segment) | {"outline": outline}])
    own = {"segment": segment.id}
    write.insert(postings, (own | {"term": term, "entries": each} for term, each in terms.items()))
    write.insert(cells, (own | {"number": n, "vectors": each} for n, each in enumerate(vectors)))


def remove(write: Write, found: Iterable[Segment]) -> None:
    for segment in found:
        for table in (postings, cells):
            write.delete(table, table.c.segment == segment.id)
        write.delete(segments, segments.c.id == segment.id)


def mark_stale(write: Write, message_ids: Collection[str]) -> None:
    """Call before these messages' passages are deleted."""
    if not (sealed := listed(write)):
        return
    query = write.select(passages, passages.c.revision)
    written = {row.revision for row in write.among(query, passages.c.message_id, message_ids)}
    for segment in sealed:
        if any(segment.after < revision <= segment.upto for revision in written):
            write.update(segments, segments.c.id == segment.id, is_stale=True)
    write.changed("passages", message_ids)


def users_with_stale(connection: Connection) -> list[str]:
    query = select(users.c.name).join(segments, segments.c.user_id == users.c.user_id)
    return list(connection.execute(query.where(segments.c.is_stale).distinct()).scalars())
