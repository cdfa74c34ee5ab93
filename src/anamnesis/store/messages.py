"""Conversations and their messages."""

import json
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, bindparam, false, func, or_, select, tuple_

from anamnesis import times
from anamnesis.claims import HANDOFF, REMEMBERED
from anamnesis.ids import fresh
from anamnesis.records import Message
from anamnesis.store import jobs, tags
from anamnesis.store.columns import has_words
from anamnesis.store.schema import claims, conversations, links, messages
from anamnesis.store.scope import AnyRow, AnySelect, Condition, Scope, Write, chunks
from anamnesis.vocabulary import Origin, Role

NOTES = "notes:"
"""Begins the name of a conversation that holds notes."""
CLOCK_SLACK = timedelta(days=1)
"""A time with no zone is read as UTC, and so can be some hours ahead."""
PHRASES_A_SCAN = 100

_FIELDS = [each.name for each in fields(Message)]
# Built once, since building it takes a tenth of a search.
_BY_ID = select(*(messages.c[name] for name in _FIELDS)).where(
    messages.c.user_id == bindparam("user_id"), messages.c.id.in_(bindparam("ids", expanding=True))
)
_IS_SAID = messages.c.source != HANDOFF
ORDER = (messages.c.at, messages.c.position, messages.c.id)


@dataclass(frozen=True, slots=True)
class StoredMessage:
    """A message with what places it in its conversation."""

    message: Message
    position: int
    title: str = ""
    labels: str | None = None
    misdated: bool = False
    pinned: bool = False
    is_screened: bool = True
    """False if any secrets in it are kept."""


def dated_credibly(stored: StoredMessage) -> StoredMessage:
    """A message cannot have been said in the future, so one that claims to be is dated now."""
    now = times.now()
    if stored.message.at <= now + CLOCK_SLACK:
        return stored
    return replace(stored, message=replace(stored.message, at=now), misdated=True)


def live_message(
    text: str,
    origin: Origin,
    at: datetime,
    source: str,
    conversation: str | None,
    speaker: str | None = None,
) -> StoredMessage:
    """A message that comes from no file. Of two given the same time, the later call is later."""
    message_id = fresh()
    role: Role = "user" if origin == "person" else "assistant"
    message = Message(
        message_id, message_id, conversation or message_id, source, role, speaker, text, at, origin
    )
    return dated_credibly(StoredMessage(message, time.time_ns() // 1000))


def select_stored(scope: Scope) -> AnySelect:
    names = (*_FIELDS, "position", "labels", "misdated", "pinned")
    return scope.select(messages, *(messages.c[name] for name in names))


def _message(row: AnyRow) -> Message:
    values = list(row[: len(_FIELDS)])
    values[-1] = json.loads(row.metadata) if row.metadata else {}
    return Message(*values)


def stored_of(row: AnyRow) -> StoredMessage:
    return StoredMessage(_message(row), row.position, "", row.labels, row.misdated, row.pinned)


def _row(stored: StoredMessage) -> dict[str, object]:
    row = {name: getattr(stored.message, name) for name in _FIELDS}
    row["metadata"] = json.dumps(stored.message.metadata) if stored.message.metadata else None
    return row | {n: getattr(stored, n) for n in ("position", "labels", "misdated", "pinned")}


def add(write: Write, batch: Sequence[StoredMessage]) -> None:
    titles = {stored.message.conversation: stored.title for stored in batch}
    query = write.select(conversations, conversations.c.id)
    known = {row.id for row in write.among(query, conversations.c.id, titles)}
    write.insert(
        conversations, ({"id": k, "title": v} for k, v in titles.items() if k not in known)
    )
    write.insert(messages, map(_row, batch))
    tags.add(write, [stored.message for stored in batch])
    if not all(stored.is_screened for stored in batch):
        write.set_counters(holds_secrets=True)
    for stored in batch:
        write.audit("message", stored.message.id)
    if any(stored.message.origin == "person" for stored in batch):
        jobs.ensure_upkeep(write)


def known_ids(scope: Scope, ids: Iterable[str]) -> set[str]:
    return {
        row.id for row in scope.among(scope.select(messages, messages.c.id), messages.c.id, ids)
    }


def stored_by_id(scope: Scope, ids: Iterable[str]) -> dict[str, StoredMessage]:
    return {row.id: stored_of(row) for row in scope.among(select_stored(scope), messages.c.id, ids)}


def by_id(scope: Scope, ids: Iterable[str]) -> dict[str, Message]:
    lots = ({"user_id": scope.user_id, "ids": some} for some in chunks(ids))
    rows = (row for lot in lots for row in scope.connection.execute(_BY_ID, lot).all())
    return {row.id: _message(row) for row in rows}


def in_conversation(scope: Scope, conversation: str) -> list[Message]:
    query = select_stored(scope).where(messages.c.conversation == conversation, _IS_SAID)
    return [_message(row) for row in scope.run(query.order_by(*ORDER))]


def handoffs(scope: Scope, conversation: str) -> list[Message]:
    """Oldest first. There is more than one only after a merge."""
    query = select_stored(scope).where(messages.c.conversation == conversation, ~_IS_SAID)
    return [_message(row) for row in scope.run(query.order_by(*ORDER))]


def in_conversations(scope: Scope, names: Iterable[str]) -> list[Message]:
    """In no order."""
    rows = scope.among(select_stored(scope), messages.c.conversation, names)
    return [stored_of(row).message for row in rows]


def latest_of_person(scope: Scope, limit: int) -> list[StoredMessage]:
    query = select_stored(scope).where(messages.c.role == "user", messages.c.source != REMEMBERED)
    return [stored_of(row) for row in scope.run(query.order_by(messages.c.at.desc()).limit(limit))]


def holding(scope: Scope, phrases: Iterable[str]) -> set[str]:
    """The conversations in which a message has any of these, in any case."""
    query, found = scope.select(messages, messages.c.conversation), set[str]()
    for some in chunks(phrases, PHRASES_A_SCAN):
        found.update(scope.run(query.where(_has_any(some))).scalars())
    return found


def _has_any(phrases: Collection[str]) -> Condition:
    def is_in(column: ColumnElement[str]) -> Condition:
        return or_(false(), *(has_words(column, each) for each in phrases))

    attachments = messages.c.attachments
    return is_in(messages.c.text) | ((attachments != "") & is_in(attachments))


def containing(scope: Scope, pieces: Iterable[str]) -> Iterator[Message]:
    """Those that have any of these in their text, in any case, or that may have.

    SQLite folds only ASCII's case, so each piece is tried as it is usually typed.
    """
    forms = {form for each in pieces for form in (each.lower(), each.title(), each.upper())}
    forms = {each.lower() if each.isascii() else each for each in forms}
    return map(_message, scope.run(select_stored(scope).where(_has_any(forms))))


def first_in(scope: Scope, conversation: str) -> Message:
    query = select_stored(scope).where(messages.c.conversation == conversation)
    return _message(scope.run(query.order_by(*ORDER).limit(1)).one())


def titles(scope: Scope, names: Iterable[str] | None = None) -> dict[str, str]:
    query = scope.select(conversations, conversations.c.id, conversations.c.title)
    rows = scope.run(query) if names is None else scope.among(query, conversations.c.id, names)
    return {row.id: row.title for row in rows}


def turns_before(scope: Scope, stored: StoredMessage, limit: int) -> list[Message]:
    """The latest in its conversation, oldest first."""
    rows = scope.run(_before(select_stored(scope), stored, limit)).all()
    return [stored_of(row).message for row in reversed(rows)]


def replies_to(scope: Scope, ids: Iterable[str]) -> list[Message]:
    """For each of these messages, the assistant's turn that comes straight after it."""
    found: list[Message] = []
    for stored in stored_by_id(scope, ids).values():
        message = stored.message
        query = select_stored(scope).where(
            messages.c.conversation == message.conversation, _IS_SAID
        )
        query = query.where(tuple_(*ORDER) > (message.at, stored.position, message.id))
        found += map(_message, scope.run(query.order_by(*ORDER).limit(1)))
    return [each for each in found if each.role == "assistant"]


def openings_before(scope: Scope, stored: StoredMessage, limit: int) -> list[str]:
    """How the person's turns before this one begin, oldest first."""
    query = scope.select(messages, func.substr(messages.c.text, 1, 600))
    # The concatenation keeps SQLite on the conversation's index rather than the role's.
    query = query.where(messages.c.role + "" == "user")
    return list(scope.run(_before(query, stored, limit)).scalars())[::-1]


def _before(query: AnySelect, stored: StoredMessage, limit: int) -> AnySelect:
    message = stored.message
    query = query.where(
        messages.c.conversation == message.conversation,
        _IS_SAID,
        messages.c.space.is_not_distinct_from(message.space),
        tuple_(*ORDER) < (message.at, stored.position, message.id),
    )
    return query.order_by(*(column.desc() for column in ORDER)).limit(limit)


def extent(scope: Scope) -> tuple[int, int, datetime | None, datetime | None]:
    """Conversations, messages, and the times of the first and the last message."""
    query = scope.select(messages, func.count(), func.min(messages.c.at), func.max(messages.c.at))
    count, first, last = scope.run(query.where(_IS_SAID)).one()
    remembered = scope.count(messages, messages.c.source == REMEMBERED)
    notes = scope.count(conversations, conversations.c.id.startswith(NOTES))
    return scope.count(conversations) - remembered - notes, count, first, last


def outlines(scope: Scope) -> list[AnyRow]:
    """Every message without its text, in order."""
    names = ("id", "conversation", "source", "role", "at")
    query = scope.select(messages, *(messages.c[name] for name in names))
    return list(scope.run(query.order_by(*ORDER)))


def beliefs_from(
    scope: Scope, source: str | None, tagged: Sequence[str] = (), conversation: str | None = None
) -> set[str]:
    """Ids of the beliefs that cite a message of this source and conversation, with these tags."""
    own = (messages.c.user_id == claims.c.user_id) & (messages.c.id == claims.c.message_id)
    merged = (links.c.user_id == claims.c.user_id) & (links.c.later == claims.c.id)
    query = scope.select(claims, func.coalesce(links.c.earlier, claims.c.id)).join(messages, own)
    query = query.outerjoin(links, merged & (links.c.action == "merge"))
    if source is not None:
        query = query.where(messages.c.source == source)
    if conversation is not None:
        query = query.where(messages.c.conversation == conversation)
    return set(scope.run(query.where(*tags.conditions(tagged))).scalars())


def summaries(
    scope: Scope, space: str | None, limit: int, offset: int, source: str | None = None
) -> list[AnyRow]:
    """Of the conversations, the latest first. The space "" stands for the personal ones."""
    last = func.max(messages.c.at)
    columns = (func.min(messages.c.source), func.max(messages.c.space), func.count())
    query = scope.select(messages, messages.c.conversation, *columns, func.min(messages.c.at), last)
    query = query.where(_IS_SAID, messages.c.source != REMEMBERED)
    query = query.where(~messages.c.conversation.startswith(NOTES))
    if space is not None:
        query = query.where(messages.c.space == (space or None))
    if source is not None:
        query = query.where(messages.c.source == source)
    query = query.group_by(messages.c.conversation).order_by(last.desc(), messages.c.conversation)
    return list(scope.run(query.limit(limit).offset(offset)))
