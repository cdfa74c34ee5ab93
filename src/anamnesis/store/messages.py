"""Conversations, messages, and which of them have been read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import exists, func, tuple_

from anamnesis.ids import digest
from anamnesis.records import Message
from anamnesis.store.schema import conversations, erasures, messages, readings
from anamnesis.store.scope import AnyRow, AnySelect, Condition, Scope, Write

REMEMBERED = "remember"
"""The source of a statement given to `remember`, which is a conversation of its own."""

_FIELDS = [each.name for each in fields(Message)]
_ORDER = (messages.c.at, messages.c.position, messages.c.id)


@dataclass(frozen=True, slots=True)
class Turn:
    """A message with what places it in its conversation."""

    message: Message
    position: int
    title: str = ""


def _select(scope: Scope) -> AnySelect:
    return scope.select(messages, *(messages.c[name] for name in _FIELDS), messages.c.position)


def _turn(row: AnyRow) -> Turn:
    return Turn(Message(*row[:-1]), row[-1])


def add(write: Write, turns: Sequence[Turn]) -> None:
    titles = {turn.message.conversation: turn.title for turn in turns}
    query = write.select(conversations, conversations.c.id)
    known = {row.id for row in write.among(query, conversations.c.id, titles)}
    write.insert(
        conversations, ({"id": k, "title": v} for k, v in titles.items() if k not in known)
    )
    write.insert(
        messages,
        (
            {name: getattr(turn.message, name) for name in _FIELDS} | {"position": turn.position}
            for turn in turns
        ),
    )
    for turn in turns:
        write.audit("message", turn.message.id)


def known_ids(scope: Scope, ids: Iterable[str]) -> set[str]:
    return {
        row.id for row in scope.among(scope.select(messages, messages.c.id), messages.c.id, ids)
    }


def erased_until(scope: Scope, names: Iterable[str]) -> dict[str, datetime]:
    """For each of these conversations that was erased, the time up to which it was."""
    named = {digest(name): name for name in names}
    rows = scope.among(scope.select(erasures), erasures.c.conversation_digest, named)
    return {named[row.conversation_digest]: row.until for row in rows}


def by_id(scope: Scope, ids: Iterable[str]) -> dict[str, Message]:
    return {row.id: _turn(row).message for row in scope.among(_select(scope), messages.c.id, ids)}


def in_conversation(scope: Scope, conversation: str) -> list[Message]:
    query = _select(scope).where(messages.c.conversation == conversation).order_by(*_ORDER)
    return [_turn(row).message for row in scope.run(query)]


def titles(scope: Scope, names: Iterable[str] | None = None) -> dict[str, str]:
    query = scope.select(conversations, conversations.c.id, conversations.c.title)
    rows = scope.run(query) if names is None else scope.among(query, conversations.c.id, names)
    return {row.id: row.title for row in rows}


def _is_unread() -> Condition:
    is_read = exists().where(
        readings.c.user_id == messages.c.user_id, readings.c.message_id == messages.c.id
    )
    return (messages.c.role == "user") & (messages.c.source != REMEMBERED) & ~is_read


def next_unread(scope: Scope, after: Turn | None, limit: int) -> list[Turn]:
    """Oldest first, since a claim that arrives in order replays nothing."""
    query = _select(scope).where(_is_unread()).order_by(*_ORDER).limit(limit)
    if after:
        query = query.where(tuple_(*_ORDER) > (after.message.at, after.position, after.message.id))
    return [_turn(row) for row in scope.run(query)]


def still_unread(scope: Scope, turns: Sequence[Turn]) -> list[Turn]:
    """Those that no other process has read, erased or changed since they were fetched."""
    query = scope.select(messages, messages.c.id, messages.c.text).where(_is_unread())
    rows = scope.among(query, messages.c.id, (turn.message.id for turn in turns))
    texts = {row.id: row.text for row in rows}
    return [turn for turn in turns if texts.get(turn.message.id) == turn.message.text]


def unread_size(scope: Scope) -> tuple[int, int]:
    """Messages and characters."""
    query = scope.select(messages, func.count(), func.sum(func.length(messages.c.text)))
    count, characters = scope.run(query.where(_is_unread())).one()
    return count, characters or 0


def earlier_words(scope: Scope, turn: Turn, limit: int) -> list[str]:
    """How the person's turns before this one begin, oldest first."""
    message = turn.message
    query = scope.select(messages, func.substr(messages.c.text, 1, 600)).where(
        messages.c.conversation == message.conversation,
        # The concatenation keeps SQLite on the conversation's index rather than the role's.
        messages.c.role + "" == "user",
        tuple_(*_ORDER) < (message.at, turn.position, message.id),
    )
    latest = scope.run(query.order_by(*(column.desc() for column in _ORDER)).limit(limit))
    return list(latest.scalars())[::-1]


def mark_read(write: Write, reader: str, results: Mapping[str, str]) -> None:
    write.insert(
        readings, ({"message_id": k, "reader": reader, "result": v} for k, v in results.items())
    )
    for message_id in results:
        write.audit("read", message_id)


def extent(scope: Scope) -> tuple[int, int, datetime | None, datetime | None]:
    """Conversations, messages, and the times of the first and the last message."""
    query = scope.select(messages, func.count(), func.min(messages.c.at), func.max(messages.c.at))
    count, first, last = scope.run(query).one()
    remembered = scope.count(messages, messages.c.source == REMEMBERED)
    return scope.count(conversations) - remembered, count, first, last


def outlines(scope: Scope) -> list[AnyRow]:
    """Every message without its text, in order."""
    names = ("id", "conversation", "source", "role", "at")
    query = scope.select(messages, *(messages.c[name] for name in names))
    return list(scope.run(query.order_by(*_ORDER)))
