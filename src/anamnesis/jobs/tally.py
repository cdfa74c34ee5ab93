"""Turns what sources yield into messages, each once, and keeps counts that add up."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import assert_never

from anamnesis.ids import digest
from anamnesis.reading.windows import READ_CHARACTERS
from anamnesis.records import Message
from anamnesis.repositories import space_of_session
from anamnesis.sources.items import Conversation, Item, Note, Notice, Skipped, Unreadable
from anamnesis.sources.work import Work
from anamnesis.store.messages import NOTES, StoredMessage, dated_credibly
from anamnesis.vocabulary import Role

PROBLEMS_SHOWN = 20
KINDS_SHOWN = 50


@dataclass(frozen=True)
class Session:
    """What a coding agent did, and the ids of the first and the last message in its file."""

    work: Work
    first_id: str
    last_id: str


@dataclass
class FileTally:
    """A file that was uploaded is not `on_this_machine`: its folders are not looked up here."""

    on_this_machine: bool = True
    space: str | None = None
    """For all of it, whatever the files say."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    sessions: dict[str, Session] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)
    with_text: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)
    message_ids: set[str] = field(default_factory=set)
    skipped: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    notes: dict[str, Note] = field(default_factory=dict)
    _latest: dict[str, datetime] = field(default_factory=dict)

    def stored_messages(self, items: Iterable[Item]) -> Iterator[StoredMessage]:
        for item in items:
            match item:
                case Conversation():
                    yield from self._messages_of(item)
                case Note():
                    self._keep_earliest(item)
                case Skipped():
                    self._skip(item.kind)
                case Unreadable():
                    self.failed.add(item.conversation or item.place)
                    self._report(f"{item.place}: {item.reason.rstrip('.')}.")
                case Notice():
                    self._report(item.text)
                case _:
                    assert_never(item)

    def note_messages(self) -> Iterator[StoredMessage]:
        """An undated note is taken to be as recent as the export that it came in."""
        for note_id, note in self.notes.items():
            at = note.at or self._latest.get(note.source) or note.saved_at
            role: Role = "user" if note.origin == "person" else "assistant"
            name = f"{NOTES}{note.source}-{note.kind}"
            said = (role, None, note.text, at, note.origin, note.attachments)
            labels = None if note.labels is None else json.dumps(note.labels)
            title = f"{note.kind.capitalize()} from {note.source}"
            message = Message(
                note_id, note_id, name, note.source, *said, self.space or note.space, note.metadata
            )
            yield self._credible(StoredMessage(message, 0, title, labels))

    def _messages_of(self, conversation: Conversation) -> Iterator[StoredMessage]:
        name, source = conversation.id, conversation.source
        self.seen.add(name)
        space = self._space(conversation)
        if conversation.work and conversation.messages:
            turns = sorted(conversation.messages, key=lambda each: (each.at, each.position))
            first, last = digest(source, turns[0].key), digest(source, turns[-1].key)
            self.sessions[name] = Session(conversation.work, first, last)
        for kind in conversation.skipped:
            self._skip(kind)
        for each in conversation.messages:
            self.with_text.add(name)
            self._latest[source] = max(each.at, self._latest.get(source, each.at))
            if (message_id := digest(source, each.key)) not in self.message_ids:
                self.message_ids.add(message_id)
                said = (each.role, each.speaker, each.text, each.at, each.origin, each.attachments)
                if each.origin == "person" and len(each.text) > READ_CHARACTERS:
                    self._report(
                        f"A message in {name} is longer than {READ_CHARACTERS:,} characters. "
                        "All of it can be searched, and beliefs are drawn only from that many."
                    )
                message = Message(
                    message_id, each.source_id, name, source, *said, space, each.metadata
                )
                yield self._credible(StoredMessage(message, each.position, conversation.title))

    def _space(self, conversation: Conversation) -> str | None:
        if self.space:
            return self.space
        space = conversation.space
        if work := conversation.work:
            space = space_of_session(work.folder, work.remote, on_this_machine=self.on_this_machine)
        return space and self.renamed.get(space, space)

    def _credible(self, stored: StoredMessage) -> StoredMessage:
        dated = dated_credibly(stored)
        if dated.misdated:
            self._report(
                f"The conversation {stored.message.conversation} is dated in the future "
                f"({stored.message.at:%Y}). It is stored as of today, and can end no other belief."
            )
        return dated

    def _keep_earliest(self, note: Note) -> None:
        note_id = digest(note.source, note.kind, note.text, note.mention)
        times = (each.at for each in (note, self.notes.get(note_id, note)))
        self.notes[note_id] = replace(note, at=min(filter(None, times), default=None))

    def _skip(self, kind: str) -> None:
        is_listed = kind in self.skipped or len(self.skipped) < KINDS_SHOWN
        self.skipped[kind if is_listed else "other"] += 1

    def _report(self, problem: str) -> None:
        if len(self.problems) < PROBLEMS_SHOWN and problem not in self.problems:
            self.problems.append(problem)
