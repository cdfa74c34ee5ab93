"""Gemini in a Workspace account: one JSON object for each conversation, in a `.txt` file."""

from collections.abc import Iterator

from anamnesis.ids import digest
from anamnesis.sources.documents import Document
from anamnesis.sources.gemini import NAME
from anamnesis.sources.items import (
    Conversation,
    Item,
    Unreadable,
    Utterance,
    object_in,
    objects_in,
    text_of,
    time_of,
)
from anamnesis.vocabulary import Role


def recognises(document: Document) -> bool:
    return any("conversation_turns" in each for each in document.head)


def read(document: Document) -> Iterator[Item]:
    for record in map(object_in, document.values()):
        turns = objects_in(record.get("conversation_turns"))
        if not (at := time_of(record.get("creation_time"))):
            yield Unreadable(document.name, "it has no readable time")
            continue
        opening = text_of(object_in(turns[0].get("user_turn")).get("prompt")) if turns else ""
        name, messages = digest(at, opening), []
        for position, turn in enumerate(turns):
            asked, answered = object_in(turn.get("user_turn")), object_in(turn.get("system_turn"))
            role: Role = "user" if asked else "assistant"
            pieces = [
                asked.get("prompt"),
                *(e.get("data") for e in objects_in(answered.get("text"))),
            ]
            at = time_of((asked or answered).get("turn_last_modified")) or at
            if text := "\n".join(map(text_of, pieces)).strip():
                key = digest(name, position, text)
                messages.append(Utterance(key, key, role, text, at, position))
        yield Conversation(NAME, name, text_of(record.get("title")), messages)
