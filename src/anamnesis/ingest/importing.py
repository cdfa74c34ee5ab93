"""Stores what a history holds, a batch at a time, and keeps the counts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import assert_never

from anamnesis import ids
from anamnesis.errors import UnreadableHistory
from anamnesis.ingest.indexing import add_messages
from anamnesis.ingest.progress import Progress
from anamnesis.records import ImportReport, Message
from anamnesis.sources import read_history
from anamnesis.sources.items import Conversation, Item, Notice, Unreadable
from anamnesis.store import messages
from anamnesis.store.database import Store
from anamnesis.store.messages import Turn
from anamnesis.store.scope import Scope
from anamnesis.text import counted

BATCH_CHARACTERS = 200_000
BATCH_MESSAGES = 500
PROBLEMS_SHOWN = 20
INDEXED_A_SECOND, READ_A_SECOND = 90_000, 8_000
"""Characters, on the two cores of `docs/benchmarks.md`."""


@dataclass
class _Tally:
    seen: set[str] = field(default_factory=set)
    with_text: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)
    message_ids: set[str] = field(default_factory=set)
    skipped: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)

    def turns(self, items: Iterable[Item]) -> Iterator[Turn]:
        """Each message once, however often overlapping files repeat it."""
        for item in items:
            match item:
                case Conversation():
                    yield from self._turns_of(item)
                case Unreadable():
                    self.failed.add(item.conversation or item.place)
                    self.problems.append(f"{item.place}: {item.reason}.")
                case Notice():
                    self.problems.append(item.text)
                case _:
                    assert_never(item)
            del self.problems[PROBLEMS_SHOWN:]

    def _turns_of(self, conversation: Conversation) -> Iterator[Turn]:
        name, source = conversation.id, conversation.source
        self.seen.add(name)
        self.skipped.update(conversation.skipped)
        for each in conversation.messages:
            self.with_text.add(name)
            message_id = ids.digest(source, name, each.key)
            if message_id not in self.message_ids:
                self.message_ids.add(message_id)
                said = (each.role, each.speaker, each.text, each.at, each.attachments)
                message = Message(message_id, each.source_id, name, source, *said)
                yield Turn(message, each.position, conversation.title)


def store_history(
    store: Store, path: Path, embedder: str, progress: Progress, *, read: bool, dry_run: bool
) -> ImportReport:
    tally, counts = _Tally(), Counter[str]()
    for batch in _batches(tally.turns(read_history(path))):
        new, erased = store.read(lambda scope, batch=batch: _sift(scope, batch))  # type: ignore[misc]
        counts["new"] += len(new) if dry_run or not new else add_messages(store, new, embedder)
        counts["erased"] += erased
        for message in (turn.message for turn in new):
            counts["to index"] += len(message.text) + len(message.attachments)
            if message.role == "user":
                counts.update({"unread": 1, "to read": len(message.text)})
        progress("indexing", len(tally.message_ids), None)
    if not tally.with_text and (tally.failed or not tally.seen):
        failed = f" {counted(len(tally.failed), 'conversation')} failed." if tally.failed else ""
        raise UnreadableHistory(
            f"Nothing in {path} could be imported.{failed} {' '.join(tally.problems[:3])}"
        )
    total, empty = len(tally.message_ids), len(tally.seen - tally.with_text - tally.failed)
    progress("indexing", total, total)
    unread, to_read = store.read(messages.unread_size)
    seconds = (
        counts["to index"] / INDEXED_A_SECOND + read * (to_read + counts["to read"]) / READ_A_SECOND
    )
    return ImportReport(
        found=len(tally.with_text) + empty + len(tally.failed),
        conversations=len(tally.with_text),
        empty=empty,
        failed=len(tally.failed),
        messages=total,
        new_messages=counts["new"],
        known_messages=total - counts["new"] - counts["erased"],
        erased_messages=counts["erased"],
        unread=unread + counts["unread"] * dry_run,
        skipped=dict(tally.skipped),
        problems=tally.problems,
        expected_seconds=round(seconds) + 1 if dry_run else None,
    )


def _batches(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    batch: list[Turn] = []
    size = 0
    for turn in turns:
        batch.append(turn)
        size += len(turn.message.text) + len(turn.message.attachments)
        if size >= BATCH_CHARACTERS or len(batch) >= BATCH_MESSAGES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _sift(scope: Scope, batch: list[Turn]) -> tuple[list[Turn], int]:
    """The turns to store, and the number that the person has erased."""
    known = messages.known_ids(scope, (turn.message.id for turn in batch))
    erased = messages.erased_until(scope, {turn.message.conversation for turn in batch})
    unknown = [turn for turn in batch if turn.message.id not in known]
    new = [
        turn
        for turn in unknown
        if (until := erased.get(turn.message.conversation)) is None or turn.message.at > until
    ]
    return new, len(unknown) - len(new)
