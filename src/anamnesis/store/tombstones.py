"""What was erased, known only by digests, so that no import brings it back."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Protocol

from anamnesis.ids import digest
from anamnesis.store.schema import erasures
from anamnesis.store.scope import Scope, Write

Tombstones = Mapping[str, datetime]
"""For the digest of a message or a conversation, the time up to which it was erased."""


class Placed(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def conversation(self) -> str: ...
    @property
    def at(self) -> datetime: ...


def of_message(message_id: str) -> str:
    """A message has one of its own, since a fork can repeat it in another conversation."""
    return digest("message", message_id)


def of_conversation(name: str) -> str:
    return digest("conversation", name)


def covers(found: Tombstones, message: Placed) -> bool:
    if not found:
        return False
    until = found.get(of_conversation(message.conversation))
    return of_message(message.id) in found or bool(until and message.at <= until)


def has_message(scope: Scope, message_id: str) -> bool:
    return bool(_among(scope, [of_message(message_id)]))


def every(scope: Scope) -> Tombstones:
    return {row.digest: row.until for row in scope.run(scope.select(erasures))}


def about(scope: Scope, found: Iterable[Placed]) -> Tombstones:
    if not scope.run(scope.select(erasures).limit(1)).first():
        return {}
    keys = {
        key for each in found for key in (of_message(each.id), of_conversation(each.conversation))
    }
    return _among(scope, keys)


def _among(scope: Scope, keys: Iterable[str]) -> Tombstones:
    return {
        row.digest: row.until
        for row in scope.among(scope.select(erasures), erasures.c.digest, keys)
    }


def add(write: Write, added: Tombstones) -> None:
    held = _among(write, added)
    write.delete_among(erasures, "digest", held)
    write.insert(
        erasures, ({"digest": k, "until": max(v, held.get(k, v))} for k, v in added.items())
    )
