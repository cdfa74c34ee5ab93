"""Spaces. One exists for as long as a message or a belief names it."""

from collections.abc import Collection, Iterable

from sqlalchemy import case, distinct, func

from anamnesis.claims import REMEMBERED
from anamnesis.records import Space
from anamnesis.store import credentials, segments
from anamnesis.store.beliefs import CURRENT
from anamnesis.store.schema import beliefs, claims, decisions, messages, passages, space_names
from anamnesis.store.scope import Scope, Write, chunks


def listed(scope: Scope) -> list[Space]:
    """By name."""
    query = scope.select(beliefs, beliefs.c.space, func.count()).where(beliefs.c.space > "")
    held = {row[0]: row[1] for row in scope.run(query.where(*CURRENT).group_by(beliefs.c.space))}
    conversation = case((messages.c.source != REMEMBERED, messages.c.conversation))
    columns = (messages.c.space, func.count(distinct(conversation)), func.max(messages.c.at))
    query = scope.select(messages, *columns).where(messages.c.space > "")
    said = {row[0]: (row[1], row[2]) for row in scope.run(query.group_by(messages.c.space))}
    return [
        Space(name, held.get(name, 0), *said.get(name, (0, None)))
        for name in sorted(held.keys() | said.keys())
    ]


def exists(scope: Scope, name: str) -> bool:
    queries = (
        scope.select(messages, messages.c.id).where(messages.c.space == name),
        scope.select(beliefs, beliefs.c.id).where(beliefs.c.space == name, CURRENT[0]),
    )
    return any(scope.run(query.limit(1)).first() for query in queries)


def renamed(scope: Scope) -> dict[str, str]:
    """The present name for each former one."""
    return {row.former: row.name for row in scope.run(scope.select(space_names))}


def resolve(scope: Scope, name: str, *, is_exact: bool = False) -> str:
    """A former name finds the space. For a read, so does "shop" for "github.com/acme/shop"."""
    if not name or exists(scope, name):
        return name
    if (present := renamed(scope).get(name)) or is_exact:
        return present or name
    query = scope.select(messages, messages.c.space).distinct()
    ends_so = messages.c.space.endswith(f"/{name}", autoescape=True)
    longer = scope.run(query.where(messages.c.space > "", ends_so)).scalars().all()
    return str(longer[0]) if len(longer) == 1 else name


def message_ids(scope: Scope, name: str) -> list[str]:
    query = scope.select(messages, messages.c.id).where(messages.c.space == name)
    return list(scope.run(query).scalars())


def unplaced(scope: Scope, ids: Iterable[str]) -> set[str]:
    """Those that have no space, and that the person has not made personal."""
    query = scope.select(messages, messages.c.id)
    query = query.where(messages.c.space.is_(None), ~messages.c.pinned)
    return {row.id for row in scope.among(query, messages.c.id, ids)}


def placed(scope: Scope, ids: Iterable[str]) -> dict[str, str | None]:
    """The space of each that has one, and None for each that the person has made personal."""
    query = scope.select(messages, messages.c.id, messages.c.space)
    query = query.where(messages.c.space.is_not(None) | messages.c.pinned)
    return {row.id: row.space for row in scope.among(query, messages.c.id, ids)}


def place(write: Write, ids: Collection[str], space: str | None) -> None:
    # Pinning one that is made personal keeps the next import from putting it back.
    values = {"space": space} if space else {"space": None, "pinned": True}
    for some in chunks(ids):
        write.update(messages, messages.c.id.in_(some), messages.c.space.is_(None), pinned=False)
        write.update(messages, messages.c.id.in_(some), **values)
    _index_again(write, ids)


def _index_again(write: Write, ids: Collection[str]) -> None:
    """Every search index then loads these passages anew, with their space."""
    segments.mark_stale(write, ids)
    for some in chunks(ids):
        write.update(passages, passages.c.message_id.in_(some), revision=write.revision)
    write.set_counters(rewrite_revision=write.revision)


def rename(write: Write, name: str, to: str) -> None:
    """All but the messages and their claims, which the fold must see move."""
    write.update(beliefs, beliefs.c.space == name, beliefs.c.retired_at.is_not(None), space=to)
    write.update(claims, claims.c.space == name, claims.c.successor.is_not(None), space=to)
    write.update(space_names, space_names.c.name == name, name=to)
    write.delete_among(space_names, "former", [name, to])
    write.insert(space_names, [{"former": name, "name": to}])
    credentials.rename_space(write, name, to)


def forget_name(write: Write, name: str) -> None:
    write.delete(space_names, space_names.c.name == name)
    for table in (beliefs, claims, decisions):
        write.update(table, table.c.space == name, space=None)
