"""Draws beliefs from stored messages, and from statements given outright."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from anamnesis import ids
from anamnesis.claims import Claim, Span, Statement
from anamnesis.errors import InvalidInput
from anamnesis.ingest.indexing import passages_of
from anamnesis.ingest.progress import Progress
from anamnesis.models.embedder import embedder
from anamnesis.reading.reader import Page, Reader
from anamnesis.reading.screening import holds_secret
from anamnesis.records import Message
from anamnesis.revision import decisions
from anamnesis.revision.fold import Fold
from anamnesis.revision.reviser import Reviser
from anamnesis.store import messages, passages
from anamnesis.store.database import Store
from anamnesis.store.messages import Turn
from anamnesis.store.scope import Scope, Write
from anamnesis.vocabulary import Origin, Role

BATCH_MESSAGES = 96
EARLIER_TURNS = 30
REPORTED_CONFIDENCE = 0.8
"""For a statement that the person did not make themselves."""


def live_turn(
    text: str,
    role: Role,
    at: datetime,
    source: str,
    conversation: str | None,
    speaker: str | None = None,
) -> Turn:
    """A message that comes from no file. Of two given the same time, the later call is later."""
    message_id = ids.fresh()
    message = Message(
        message_id, message_id, conversation or message_id, source, role, speaker, text, at
    )
    return Turn(message, time.time_ns() // 1000)


def _claim(turn: Turn, statement: Statement, origin: Origin, reader: str) -> Claim:
    message = turn.message
    claim_id = ids.digest(message.id, statement.start, statement.end, reader, length=10)
    checksum = Span(message.id, statement.start, statement.end).checksum(message.text)
    return Claim(
        claim_id, message.id, message.at, turn.position, origin, reader, checksum, statement
    )


class Learner:
    def __init__(self, store: Store, reader: Reader, reviser: Reviser, embedder_name: str) -> None:
        self._store = store
        self._reader = reader
        self._reviser = reviser
        self.embedder = embedder_name

    def read_unread(self, progress: Progress) -> Counter[str]:
        """Counts the messages by the result of reading them."""
        total, _ = self._store.read(messages.unread_size)
        results: Counter[str] = Counter()
        for batch in self._unread():
            progress("reading", results.total(), total)
            results += self.read(batch)
        if total:
            progress("reading", total, total)
        return results

    def _unread(self) -> Iterator[list[Turn]]:
        batch: list[Turn] = []

        def following(scope: Scope) -> list[Turn]:
            return messages.next_unread(scope, batch[-1] if batch else None, BATCH_MESSAGES)

        while batch := self._store.read(following):
            yield batch

    def read(self, turns: Sequence[Turn]) -> Counter[str]:
        pages = self._store.read(
            lambda scope: [
                Page(t.message, messages.earlier_words(scope, t, EARLIER_TURNS)) for t in turns
            ]
        )
        readings = dict(zip((t.message.id for t in turns), self._reader.read(pages), strict=True))

        def plan(fold: Fold) -> Callable[[Write], Counter[str]]:
            unread = self._store.read(lambda scope: messages.still_unread(scope, turns))
            claims = [
                _claim(turn, statement, "person", self._reader.name)
                for turn in unread
                for statement in readings[turn.message.id].statements
            ]
            fold.add(claims, embedder(self.embedder).embed_all([c.statement.text for c in claims]))
            results = {turn.message.id: readings[turn.message.id].result for turn in unread}

            def mark(write: Write) -> Counter[str]:
                messages.mark_read(write, self._reader.name, results)
                return Counter(results.values())

            return mark

        return self._reviser.revise(self.embedder, plan)

    def remember(self, text: str, at: datetime, replaces: str | None, origin: Origin) -> str:
        """Returns the id of the statement's claim."""
        is_testimony = origin == "person"
        if not is_testimony and holds_secret(text):
            raise InvalidInput("That looks like a password or a key, so it was not stored.")
        turn = live_turn(
            text, "user" if is_testimony else "assistant", at, messages.REMEMBERED, None
        )
        statement = self._reader.label(turn.message)
        if not is_testimony:
            statement = replace(statement, confidence=REPORTED_CONFIDENCE)
        claim = _claim(turn, statement, origin, messages.REMEMBERED)
        indexed = passages_of([turn.message], self.embedder)
        vectors = embedder(self.embedder).embed(text)[None]

        def plan(fold: Fold) -> Callable[[Write], str]:
            ledger = fold.ledger
            ended = [] if replaces is None else [decisions.resolve(ledger, replaces)]
            fold.add(
                [claim], vectors, [decisions.replacement(ledger, each, claim) for each in ended]
            )
            belief_id = ledger.belief_id(claim.id)
            is_revived = is_testimony and ledger.is_forgotten(belief_id)
            if is_revived:
                decisions.mark(fold, "unforget", belief_id)

            def record(write: Write) -> str:
                messages.add(write, [turn])
                passages.add(write, self.embedder, indexed)
                if is_revived:
                    write.audit("restore", belief_id)
                for each in ended:
                    write.audit("replace", each, belief_id)
                return claim.id

            return record

        return self._reviser.revise(self.embedder, plan)
