"""Draws beliefs from stored messages, and from statements given outright."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from anamnesis import ids
from anamnesis.claims import OBSERVER, Claim, Span, Statement
from anamnesis.errors import InvalidInput
from anamnesis.ingest.indexing import passages_of
from anamnesis.ingest.progress import Progress
from anamnesis.models.embedder import belief_embedder
from anamnesis.models.terms import query_terms
from anamnesis.reading import local
from anamnesis.reading.notes import read_note
from anamnesis.reading.reader import Reading
from anamnesis.records import Message
from anamnesis.revision import decisions
from anamnesis.revision.fold import Fold
from anamnesis.revision.ledger import Ledger
from anamnesis.revision.reviser import Reviser
from anamnesis.secrets import holds_secret
from anamnesis.store import messages, passages
from anamnesis.store.backlog import LOCAL, Backlog
from anamnesis.store.database import Store
from anamnesis.store.ledger import english_of
from anamnesis.store.messages import Turn
from anamnesis.store.scope import Scope, Write
from anamnesis.vocabulary import Origin, Role

BATCH_MESSAGES = 96
EARLIER_TURNS = 30
SAME_QUOTE = 0.7
REPORTED_CONFIDENCE = 0.8
"""For a statement that the person did not make themselves."""
_UNREAD = Backlog()


def live_turn(
    text: str,
    origin: Origin,
    at: datetime,
    source: str,
    conversation: str | None,
    speaker: str | None = None,
) -> Turn:
    """A message that comes from no file. Of two given the same time, the later call is later."""
    message_id = ids.fresh()
    role: Role = "user" if origin == "person" else "assistant"
    message = Message(
        message_id, message_id, conversation or message_id, source, role, speaker, text, at, origin
    )
    return Turn(message, time.time_ns() // 1000)


def claim_of(turn: Turn, statement: Statement, reader: str, origin: Origin | None = None) -> Claim:
    message, span = turn.message, Span(turn.message.id, statement.start, statement.end)
    claim_id = ids.digest(message.id, span.start, span.end, reader, statement.text, length=10)
    place = (message.id, message.at, turn.position)
    return Claim(
        claim_id, *place, origin or message.origin, reader, span.checksum(message.text), statement
    )


def _successors(ledger: Ledger, claims: Sequence[Claim]) -> dict[str, str]:
    """Pairs other readers' claims, one to one, with the new ones that state the same fact."""
    pairs = [
        (likeness, old.id, new.id)
        for new in claims
        for old in ledger.quoting(new.span)
        if old.reader != new.reader and (likeness := _likeness(old, new))
    ]
    successors: dict[str, str] = {}
    taken = set()
    for _, old_id, new_id in sorted(pairs, reverse=True):
        if old_id not in successors and new_id not in taken:
            successors[old_id] = new_id
            taken.add(new_id)
    return successors


def _likeness(old: Claim, new: Claim) -> float:
    """A quote may hold several facts, so it counts only where it is nearly the same quote."""
    starts, ends = (old.span.start, new.span.start), (old.span.end, new.span.end)
    quoted = (min(ends) - max(starts)) / (max(ends) - min(starts))
    ours, theirs = (set(query_terms(each.statement.meaning)) for each in (old, new))
    return len(ours & theirs) / (len(ours | theirs) or 1) + quoted * (quoted >= SAME_QUOTE) / 2


def add_claims(fold: Fold, drawn: Iterable[Claim], embedder: str) -> None:
    """Claims on words that another reader has quoted take the place of that reader's."""
    ledger = fold.ledger

    def is_wanted(claim: Claim) -> bool:
        # The local reader never sets an LLM's work aside.
        is_outranked = claim.reader == LOCAL and any(
            each.reader != LOCAL for each in ledger.quoting(claim.span)
        )
        return not (is_outranked or ledger.knows(claim.id))

    # The parts of a long message overlap, and may give one claim twice.
    claims = list({each.id: each for each in drawn if is_wanted(each)}.values())
    fold.withdraw(_successors(ledger, claims))
    fold.add(claims, belief_embedder(embedder).embed_all([c.statement.meaning for c in claims]))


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
        batch: list[Turn] = []

        def following(scope: Scope) -> list[Turn]:
            last = batch[-1] if batch else None
            return backlog.following(scope, last, BATCH_MESSAGES, notes=notes_only)

        while batch := self._store.read(following):
            progress("reading", results.total(), total)
            results += self.read_locally([turn.message for turn in batch], backlog)
        if results:
            progress("reading", results.total(), results.total())
        return results

    def read_locally(self, found: Sequence[Message], backlog: Backlog = _UNREAD) -> Counter[str]:
        def fetch(scope: Scope) -> tuple[list[Turn], list[local.Page]]:
            turns = messages.turns_by_id(scope, (each.id for each in found)).values()
            notes = [turn for turn in turns if turn.labels or turn.message.origin != "person"]
            return notes, [
                local.Page(turn.message, messages.earlier_words(scope, turn, EARLIER_TURNS))
                for turn in turns
                if turn not in notes
            ]

        notes, pages = self._store.read(fetch)
        readings = [*local.read(pages), *(read_note(each.message, each.labels) for each in notes)]
        return self.keep(backlog, readings)

    def keep(self, backlog: Backlog, readings: Sequence[Reading]) -> Counter[str]:
        """Stores any reader's claims together with its checkpoint."""

        def unchanged(scope: Scope) -> list[tuple[Turn, Reading]]:
            """Those that no other process has read or erased meanwhile."""
            pending = backlog.pending(scope, (each.message.id for each in readings))
            turns = messages.turns_by_id(scope, pending)
            pairs = ((turns.get(each.message.id), each) for each in readings)
            return [(turn, each) for turn, each in pairs if turn and turn.message == each.message]

        def plan(fold: Fold) -> Callable[[Write], Counter[str]]:
            fresh = self._store.read(unchanged)
            drawn = (
                claim_of(turn, statement, backlog.reader)
                for turn, reading in fresh
                for statement in reading.statements
            )
            add_claims(fold, drawn, self.embedder)

            def mark(write: Write) -> Counter[str]:
                backlog.mark(write, [(t.message.id, r.result, r.upto) for t, r in fresh])
                return Counter(reading.result for _, reading in fresh)

            return mark

        return self._reviser.revise(self.embedder, plan)

    def remember(self, text: str, at: datetime, replaces: str | None, origin: Origin) -> str:
        """Returns the id of the statement's claim."""
        is_testimony = origin == "person"
        if not is_testimony and holds_secret(text):
            raise InvalidInput("That looks like a password or a key, so it was not stored.")
        turn = live_turn(text, origin, at, messages.REMEMBERED, None)
        statement = local.label(turn.message, 0, len(text))
        # A belief in another language is known again by the English that an LLM gave it.
        statement = replace(statement, english=self._store.read(lambda s: english_of(s, text)))
        if not is_testimony:
            statement = replace(statement, confidence=REPORTED_CONFIDENCE)
        claim = claim_of(turn, statement, messages.REMEMBERED)
        named = [] if replaces is None else [replaces]
        return self._hold(turn, claim, lambda ledger: [decisions.resolve(ledger, e) for e in named])

    def observe(self, topic: str, text: str, at: datetime) -> str:
        """A finding of the system's own, which ends any other on its topic. No judge is needed."""
        turn = live_turn(text, "system", at, messages.REMEMBERED, None)
        claim = claim_of(turn, Statement(0, len(text), text, "beliefs", 1.0, topic), OBSERVER)

        def outdated(ledger: Ledger) -> list[str]:
            others = (
                ledger.belief_id(each.id)
                for each in ledger.claims.values()
                if each.statement.subject == topic and each.statement.text != text
            )
            held = (each for each in dict.fromkeys(others) if not ledger.ender(each))
            return [each for each in held if ledger.mentions(each)[-1].order < claim.order]

        return self._hold(turn, claim, outdated)

    def _hold(self, turn: Turn, claim: Claim, replaced: Callable[[Ledger], list[str]]) -> str:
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
