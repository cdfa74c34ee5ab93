"""Filters by metadata. A tag is a digest of one key with its value."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import exists

from anamnesis.ids import digest
from anamnesis.records import Message
from anamnesis.store.schema import messages, tags
from anamnesis.store.scope import Condition, Scope, Write


def tags_of(metadata: Mapping[str, Any]) -> tuple[str, ...]:
    pairs = (json.dumps([key, _whole(value)], sort_keys=True) for key, value in metadata.items())
    return tuple(digest(pair, length=20) for pair in pairs)


def _whole(value: Any) -> Any:
    """JSON has one kind of number, so 2.0 must match 2."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def add(write: Write, added: Iterable[Message]) -> None:
    rows = ({"tag": tag, "message_id": each.id} for each in added for tag in tags_of(each.metadata))
    write.insert(tags, rows)


def conditions(wanted: Sequence[str]) -> list[Condition]:
    """For a query on `messages`."""
    own = (tags.c.user_id == messages.c.user_id) & (tags.c.message_id == messages.c.id)
    return [exists().where(own, tags.c.tag == tag) for tag in wanted]


def message_ids(scope: Scope, wanted: Sequence[str]) -> list[str]:
    """Of the messages that have them all."""
    query = scope.select(tags, tags.c.message_id)
    found = [set(scope.run(query.where(tags.c.tag == tag)).scalars()) for tag in wanted]
    return list(set.intersection(*found))
