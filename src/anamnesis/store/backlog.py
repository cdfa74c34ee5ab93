"""Which messages a reader has still to read."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import exists, func, tuple_

from anamnesis.claims import FORMER_LOCAL, LOCAL, REMEMBERED
from anamnesis.store.messages import ORDER, StoredMessage, known_ids, select_stored, stored_of
from anamnesis.store.schema import messages, readings
from anamnesis.store.scope import AnyRow, Condition, Scope, Write, chunks

_OWN = (readings.c.user_id == messages.c.user_id) & (readings.c.message_id == messages.c.id)


@dataclass(frozen=True)
class Mark:
    """That a reader has read a message. `schema.readings` says what each field holds."""

    message_id: str
    result: str
    upto: int | None
    chance: float | None


@dataclass(frozen=True)
class Backlog:
    """With `again`, what other readers have read is to be read too."""

    reader: str = LOCAL
    again: bool = False

    def _waiting(self) -> Condition:
        done = (readings.c.reader == self.reader) & (readings.c.result != "partly")
        if not self.again:
            done |= readings.c.result == "read"
            if self.reader == LOCAL:
                done |= readings.c.reader.in_(FORMER_LOCAL)
        # Another's notes need no LLM: each line of them is a statement already.
        is_own = messages.c.origin == "person"
        is_readable = messages.c.origin != "assistant" if self.reader == LOCAL else is_own
        return is_readable & (messages.c.source != REMEMBERED) & ~exists().where(_OWN, done)

    def size(self, scope: Scope) -> tuple[int, int]:
        """Messages and characters."""
        query = scope.select(messages, func.count(), func.sum(func.length(messages.c.text)))
        count, characters = scope.run(query.where(self._waiting())).one()
        return count, characters or 0

    def following(
        self, scope: Scope, after: StoredMessage | None, limit: int, *, notes: bool
    ) -> list[StoredMessage]:
        """Oldest first, since a claim that arrives in order replays nothing."""
        query = select_stored(scope).where(self._waiting()).order_by(*ORDER).limit(limit)
        if notes:
            query = query.where(messages.c.origin != "person")
        if after:
            place = (after.message.at, after.position, after.message.id)
            query = query.where(tuple_(*ORDER) > place)
        return [stored_of(row) for row in scope.run(query)]

    def conversations(self, scope: Scope) -> list[str]:
        """Oldest first."""
        query = scope.select(messages, messages.c.conversation).where(self._waiting())
        order = (func.min(messages.c.at), messages.c.conversation)
        return list(scope.run(query.group_by(messages.c.conversation).order_by(*order)).scalars())

    def pending(self, scope: Scope, ids: Iterable[str]) -> dict[str, int]:
        """For each of these messages that is waiting, where reading resumes."""
        query = scope.select(messages, messages.c.id).where(self._waiting())
        pending = {row.id: 0 for row in scope.among(query, messages.c.id, ids)}
        begun = scope.select(readings).where(readings.c.reader == self.reader)
        rows = scope.among(begun, readings.c.message_id, pending)
        return pending | {row.message_id: row.upto for row in rows}

    def prospects(self, scope: Scope) -> list[AnyRow]:
        """Each waiting message's id, conversation, time, `opening` and any local `chance`."""
        local = readings.alias()
        own = (local.c.user_id == messages.c.user_id) & (local.c.message_id == messages.c.id)
        opening = func.substr(messages.c.text, 1, 400).label("opening")
        columns = (messages.c.id, messages.c.conversation, messages.c.at, opening, local.c.chance)
        query = scope.select(messages, *columns).outerjoin(local, own & (local.c.reader == LOCAL))
        return list(scope.run(query.where(self._waiting())))

    def mark(self, write: Write, marks: Sequence[Mark]) -> None:
        in_parts = [mark.message_id for mark in marks if mark.upto is not None]
        for some in chunks(in_parts):
            write.delete(
                readings, readings.c.message_id.in_(some), readings.c.reader == self.reader
            )
        write.insert(readings, (asdict(mark) | {"reader": self.reader} for mark in marks))
        for mark in marks:
            write.audit("read", mark.message_id)


def reopen_after(write: Write, added: Iterable[StoredMessage]) -> None:
    """The local reader sees the turns before a message, so it reads again what follows these."""
    first: dict[str, tuple[datetime, int, str]] = {}
    for each in added:
        place = each.message.at, each.position, each.message.id
        first[each.message.conversation] = min(place, first.get(each.message.conversation, place))
    query = write.select(messages, messages.c.conversation, *ORDER)
    query = query.join(readings, _OWN & (readings.c.reader == LOCAL))
    query = query.where(messages.c.at >= min(at for at, _, _ in first.values()))
    read = write.among(query, messages.c.conversation, first)
    later = (row.id for row in read if (row.at, row.position, row.id) > first[row.conversation])
    for some in chunks(later):
        write.delete(readings, readings.c.message_id.in_(some), readings.c.reader == LOCAL)


def count_outdated(scope: Scope) -> int:
    """The messages that only an older local reader has read, or passed over."""
    read = exists().where(_OWN)
    read_since = exists().where(_OWN, readings.c.reader.not_in(FORMER_LOCAL))
    return scope.count(messages, read, ~read_since)


_IN_ANOTHER_LANGUAGE = readings.c.reader.in_(FORMER_LOCAL) & (readings.c.result == "not_english")


def unbridged(scope: Scope) -> list[str]:
    """The messages of each conversation in which an older release met another language."""
    query = scope.select(messages, messages.c.conversation).distinct()
    names = scope.run(query.where(exists().where(_OWN, _IN_ANOTHER_LANGUAGE))).scalars().all()
    rows = scope.among(scope.select(messages, messages.c.id), messages.c.conversation, names)
    return [row.id for row in rows]


def mark_bridged(write: Write, ids: Sequence[str]) -> None:
    """They are still unread, and now have the vectors that their language needs."""
    write.update(readings, readings.c.message_id.in_(ids), _IN_ANOTHER_LANGUAGE, result="bridged")


def every_mark(scope: Scope) -> list[dict[str, Any]]:
    return [dict(row) for row in scope.run(scope.select(readings)).mappings()]


def adopt_marks(write: Write, marks: Sequence[dict[str, Any]]) -> None:
    """Another store's, so that what it has read is not read or paid for again."""
    stored = known_ids(write, (each["message_id"] for each in marks))
    held = {(each["message_id"], each["reader"]) for each in every_mark(write)}
    new = (each for each in marks if (each["message_id"], each["reader"]) not in held)
    write.insert(readings, (each for each in new if each["message_id"] in stored))
