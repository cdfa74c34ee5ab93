"""Draws beliefs from stored messages, and from statements given outright."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import datetime

from anamnesis import ids
from anamnesis.claims import FORMER_LOCAL, LOCAL, OBSERVER, REMEMBERED, Claim, Span, Statement
from anamnesis.errors import InvalidInput
from anamnesis.index.indexing import passages_of
from anamnesis.ledger import decisions
from anamnesis.ledger.fold import Fold
from anamnesis.ledger.reviser import Reviser
from anamnesis.ledger.state import Ledger
from anamnesis.ledger.succession import add_claims
from anamnesis.models.embedder import belief_embedder
from anamnesis.privacy.secrets import holds_secret
from anamnesis.progress import Progress
from anamnesis.reading import local
from anamnesis.reading.notes import read_note
from anamnesis.reading.reader import Reading
from anamnesis.reading.windows import EARLIER_TURNS
from anamnesis.records import Message
from anamnesis.store import messages, passages
from anamnesis.store.backlog import Backlog, Mark
from anamnesis.store.database import Store
from anamnesis.store.ledger import english_of
from anamnesis.store.messages import StoredMessage
from anamnesis.store.scope import Scope, Write
from anamnesis.vocabulary import Origin, Role

BATCH_MESSAGES = 96
ROLE_PLAY_TURNS = 30
"""How many of the person's turns back the start of a game is looked for."""
REPORTED_CONFIDENCE = 0.8
"""For a statement that the person did not make themselves."""
_UNREAD = Backlog()


def live_message(
    text: str,
    origin: Origin,
    at: datetime,
    source: str,
    conversation: str | None,
    speaker: str | None = None,
) -> StoredMessage:
    """A message that comes from no file. Of two given the same time, the later call is later."""
    message_id = ids.fresh()
    role: Role = "user" if origin == "person" else "assistant"
    message = Message(
        message_id, message_id, conversation or message_id, source, role, speaker, text, at, origin
    )
    return messages.dated_credibly(StoredMessage(message, time.time_ns() // 1000))


def claim_of(
    turn: StoredMessage, statement: Statement, reader: str, origin: Origin | None = None
) -> Claim:
    message, span = turn.message, Span(turn.message.id, statement.start, statement.end)
    claim_id = ids.digest(message.id, span.start, span.end, reader, statement.text, length=10)
    return Claim(
        id=claim_id,
        message_id=message.id,
        at=message.at,
        position=turn.position,
        origin=origin or message.origin,
        reader=reader,
        checksum=span.checksum(message.text),
        statement=statement,
        misdated=turn.misdated,
    )


def _exchange(scope: Scope, turn: StoredMessage) -> local.Exchange:
    earlier = messages.turns_before(scope, turn, EARLIER_TURNS)
    openings = messages.openings_before(scope, turn, ROLE_PLAY_TURNS)
    return local.Exchange([*earlier, turn.message], openings)


def _drawn(
    scope: Scope, fresh: Sequence[tuple[StoredMessage, Reading]], reader: str
) -> list[Claim]:
    """Without those whose context another process has erased since they were read."""
    claims = [
        claim_of(turn, statement, reader)
        for turn, reading in fresh
        for statement in reading.statements
    ]
    cited = messages.by_id(scope, {each for claim in claims for each in claim.message_ids})
    return [claim for claim in claims if claim.is_borne_out(cited)]


def _is_outdated(claim: Claim, backlog: Backlog) -> bool:
    """What an older local reader drew, and the present one did not, was a fragment or junk."""
    return backlog.reader == LOCAL and claim.reader in FORMER_LOCAL


class Learner:
    def __init__(self, store: Store, reviser: Reviser, embedder_name: str) -> None:
        self._store = store
        self._reviser = reviser
        self.embedder = embedder_name

    def read_backlog(
        self, backlog: Backlog, progress: Progress, *, notes_only: bool = False
    ) -> Counter[str]:
        """With the local reader. Counts the messages by the result of reading them."""
        total = None if notes_only else self._store.read(backlog.size)[0]
        results: Counter[str] = Counter()
        done = 0
        batch: list[StoredMessage] = []

        def following(scope: Scope) -> list[StoredMessage]:
            last = batch[-1] if batch else None
            return backlog.following(scope, last, BATCH_MESSAGES, notes=notes_only)

        while batch := self._store.read(following):
            progress("reading", done, total)
            done += len(batch)
            results += self.read_locally([turn.message for turn in batch], backlog)
        if done:
            progress("reading", done, done)
        return results

    def read_locally(self, found: Sequence[Message], backlog: Backlog = _UNREAD) -> Counter[str]:
        def fetch(scope: Scope) -> tuple[list[StoredMessage], list[local.Exchange]]:
            turns = messages.stored_by_id(scope, (each.id for each in found)).values()
            notes = [turn for turn in turns if turn.labels or turn.message.origin != "person"]
            return notes, [_exchange(scope, turn) for turn in turns if turn not in notes]

        notes, exchanges = self._store.read(fetch)
        readings = local.read(exchanges) + [read_note(each.message, each.labels) for each in notes]
        return self.keep(backlog, readings)

    def keep(
        self, backlog: Backlog, readings: Sequence[Reading], retract: Collection[str] = ()
    ) -> Counter[str]:
        """Stores any reader's claims together with its checkpoint.

        `retract` are ids of the local reader's claims that this reader finds wrong. Counts the
        messages by the result of reading them, and the claims that were `retracted`.
        """

        def unchanged(scope: Scope) -> list[tuple[StoredMessage, Reading]]:
            """Those that no other process has read or erased meanwhile."""
            pending = backlog.pending(scope, (each.message.id for each in readings))
            turns = messages.stored_by_id(scope, pending)
            pairs = ((turns.get(each.message.id), each) for each in readings)
            return [(turn, each) for turn, each in pairs if turn and turn.message == each.message]

        def plan(fold: Fold) -> Callable[[Write], Counter[str]]:
            fresh = self._store.read(unchanged)
            drawn = self._store.read(lambda scope: _drawn(scope, fresh, backlog.reader))
            add_claims(fold, drawn, self.embedder)
            left = (claim for turn, _ in fresh for claim in fold.ledger.in_message(turn.message.id))
            wrong = [each for each in left if each.id in retract or _is_outdated(each, backlog)]
            retracted = decisions.retract(fold, wrong)

            def mark(write: Write) -> Counter[str]:
                marks = [Mark(t.message.id, r.result, r.upto, r.chance) for t, r in fresh]
                backlog.mark(write, marks)
                for claim_id in retracted:
                    write.audit("retract", claim_id)
                return Counter([mark.result for mark in marks], retracted=len(retracted))

            return mark

        return self._reviser.revise(self.embedder, plan)

    def remember(self, text: str, at: datetime, replaces: str | None, origin: Origin) -> str:
        """Returns the id of the statement's claim."""
        is_testimony = origin == "person"
        if not is_testimony and holds_secret(text):
            raise InvalidInput("That looks like a password or a key, so it was not stored.")
        turn = live_message(text, origin, at, REMEMBERED, None)
        statement = local.label(turn.message, 0, len(text))
        # A belief in another language is known again by the English that an LLM gave it.
        statement = replace(statement, english=self._store.read(lambda s: english_of(s, text)))
        if not is_testimony:
            statement = replace(statement, confidence=REPORTED_CONFIDENCE)
        claim = claim_of(turn, statement, REMEMBERED)
        named = [] if replaces is None else [replaces]
        return self._hold(turn, claim, lambda ledger: [decisions.resolve(ledger, e) for e in named])

    def observe(self, topic: str, text: str, at: datetime) -> str:
        """A finding of the system's own, which ends any other on its topic. No judge is needed."""
        turn = live_message(text, "system", at, REMEMBERED, None)
        claim = claim_of(turn, Statement(0, len(text), text, "beliefs", 1.0, topic), OBSERVER)

        def outdated(ledger: Ledger) -> list[str]:
            others = (
                ledger.belief_id(each.id)
                for each in ledger.claims.values()
                if each.statement.subject == topic and each.statement.text != text
            )
            held = (each for each in dict.fromkeys(others) if not ledger.replacer(each))
            return [each for each in held if ledger.mentions(each)[-1].order < claim.order]

        return self._hold(turn, claim, outdated)

    def _hold(
        self, turn: StoredMessage, claim: Claim, replaced: Callable[[Ledger], list[str]]
    ) -> str:
        indexed = passages_of([turn.message], self.embedder)
        vectors = belief_embedder(self.embedder).embed(claim.statement.meaning)[None]

        def plan(fold: Fold) -> Callable[[Write], str]:
            ledger, ended = fold.ledger, replaced(fold.ledger)
            fold.add(
                [claim], vectors, [decisions.replacement(ledger, each, claim) for each in ended]
            )
            belief_id = ledger.belief_id(claim.id)
            is_revived = claim.origin == "person" and ledger.is_forgotten(belief_id)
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
