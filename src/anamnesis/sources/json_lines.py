"""Plain JSON Lines, one message a line. `docs/exports.md` lists the keys."""

import re
from collections.abc import Iterator

from anamnesis import arguments
from anamnesis.errors import InvalidInput
from anamnesis.ids import digest
from anamnesis.sources.documents import Document, Record
from anamnesis.sources.items import (
    Broken,
    Conversation,
    Item,
    Unreadable,
    Utterance,
    name_of,
    text_of,
    time_of,
)
from anamnesis.sources.json_stream import BadLine
from anamnesis.vocabulary import Role

NAME = "jsonl"
_ROLES: dict[str, Role] = {"user": "user", "human": "user", "assistant": "assistant"}
_MACHINE_ROLES = ("system", "developer", "tool")
_NUMBERED = re.compile(r"(?![0-9a-f-]{8,}$)(?:.*\D)?(\d{1,9})")


def recognises(document: Document) -> bool:
    return any({"conversation", "role", "text"} <= record.keys() for record in document.head)


def read(document: Document) -> Iterator[Item]:
    for number, record in enumerate(document.values(), 1):
        if isinstance(record, BadLine):
            yield Unreadable(f"{document.name}, line {record.number}", "it is not valid JSON")
            continue
        conversation = None
        try:
            if not isinstance(record, dict):
                raise Broken("it is not a JSON object")
            conversation = name_of(record.get("conversation"))
            yield _one_turn(record, conversation, number)
        except Broken as error:
            yield Unreadable(f"{document.name}, message {number}", str(error), conversation)


def _one_turn(record: Record, conversation: str, number: int) -> Conversation:
    if not conversation:
        raise Broken('it has no "conversation"')
    named_role = text_of(record.get("role")).strip().lower()
    if named_role in _MACHINE_ROLES:
        return Conversation(NAME, conversation, "", [], [f"{named_role} message"])
    if named_role not in _ROLES:
        raise Broken('its "role" is neither "user" nor "assistant"')
    if not isinstance(record.get("text", 0), str | None):
        raise Broken('its "text" is missing or is not a string')
    role, text, at = _ROLES[named_role], text_of(record["text"]), time_of(record.get("at"))
    if not text.strip():
        return Conversation(NAME, conversation, "", [])
    if at is None:
        raise Broken('its "at" is not a time such as 2025-03-14T09:30:00Z')
    source_id = name_of(record.get("id")) or digest(text)
    # A numbered id orders turns that share a time, however the lines are split or shuffled.
    numbered = _NUMBERED.fullmatch(source_id) if record.get("id") is not None else None
    position = 2 * (int(numbered[1]) if numbered else number) + (role == "assistant")
    # Ids in files that people write are often just 1, 2, 3, so they alone tell nothing apart.
    key = digest(conversation, source_id, at, role, text)
    speaker = name_of(record.get("speaker")) or None
    try:
        metadata = arguments.metadata(record.get("metadata"))
    except InvalidInput as error:
        raise Broken(str(error)) from None
    if not isinstance(record.get("space"), str | int | None):
        raise Broken('its "space" is not a name')
    said = Utterance(key, source_id, role, text, at, position, speaker, metadata=metadata)
    space = name_of(record.get("space")).strip() or None
    return Conversation(NAME, conversation, "", [said], space=space)
