"""Draws beliefs from stored messages."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from anamnesis.claims import LOCAL, Claim, is_local
from anamnesis.ledger import corrections
from anamnesis.ledger.drawing import Drawn, claim_of, embedded, marked
from anamnesis.ledger.reviser import Edit, Reviser
from anamnesis.ledger.succession import add_claims
from anamnesis.privacy.forgetting import forget_again
from anamnesis.progress import Progress
from anamnesis.reading import local
from anamnesis.reading.notes import read_note
from anamnesis.reading.reader import Reading
from anamnesis.reading.windows import EARLIER_TURNS
from anamnesis.records import Message
from anamnesis.store import messages
from anamnesis.store.backlog import Backlog, Mark
from anamnesis.store.messages import StoredMessage
from anamnesis.store.scope import Scope

BATCH_MESSAGES = 96
ROLE_PLAY_TURNS = 30
"""How many of the person's turns back the start of a game is looked for."""
_UNREAD = Backlog()


@dataclass(frozen=True)
class KeepReadings:
    """Stores any reader's claims together with its checkpoint.

    `retract` are ids of the local reader's claims that this reader finds wrong. The result counts
    the messages by how reading them went, and the claims that were `retracted`.
    """

    backlog: Backlog
    readings: Sequence[Reading]
    drawn: Sequence[Drawn]
    retract: Collection[str]

    def apply(self, edit: Edit) -> Counter[str]:
        write, fresh = edit.write, self._fresh(edit.write)
        drawn = [each for each in self.drawn if each.claim.message_id in fresh]
        drawn = marked(drawn, messages.stored_by_id(write, fresh), edit.embedder)
        # Another process may have erased a claim's context since it was read.
        cited = messages.by_id(write, {i for each in drawn for i in each.claim.message_ids})
        add_claims(edit.fold, [each for each in drawn if each.claim.is_borne_out(cited)])
        forget_again(edit, [each.claim for each in drawn])

        left = (claim for each in fresh for claim in edit.ledger.in_message(each))
        retracted = corrections.retract(edit.fold, filter(self._is_wrong, left))
        marks = [Mark(key, each.result, each.upto, each.chance) for key, each in fresh.items()]
        self.backlog.mark(write, marks)
        for claim_id in retracted:
            write.audit("retract", claim_id)
        results = Counter(mark.result for mark in marks)
        results["retracted"] = len(retracted)
        return results

    def _fresh(self, scope: Scope) -> dict[str, Reading]:
        """Those whose messages no other process has read or erased meanwhile."""
        pending = self.backlog.pending(scope, (each.message.id for each in self.readings))
        now = messages.by_id(scope, pending)
        return {r.message.id: r for r in self.readings if now.get(r.message.id) == r.message}

    def _is_wrong(self, claim: Claim) -> bool:
        # What an earlier local reading drew, and this one did not, was a fragment or junk.
        if self.backlog.reader == LOCAL and is_local(claim.reader):
            return all(claim.id != each.claim.id for each in self.drawn)
        return claim.id in self.retract


def keep(
    reviser: Reviser, backlog: Backlog, readings: Sequence[Reading], retract: Collection[str] = ()
) -> Counter[str]:
    ids = [each.message.id for each in readings]
    stored = reviser.store.read(lambda scope: messages.stored_by_id(scope, ids))
    claims = [
        claim_of(stored[reading.message.id], statement, backlog.reader, after=reading.after)
        for reading in readings
        if reading.message.id in stored
        for statement in reading.statements
    ]
    drawn = embedded(claims, reviser.embedder)
    return reviser.revise(KeepReadings(backlog, readings, drawn, retract))


def read_backlog(
    reviser: Reviser, backlog: Backlog, progress: Progress, *, notes_only: bool = False
) -> Iterator[Counter[str]]:
    """With the local reader. For each batch, it counts the messages by how reading them went."""
    total = None if notes_only else reviser.store.read(backlog.size)[0]
    done = 0
    batch: list[StoredMessage] = []

    def following(scope: Scope) -> list[StoredMessage]:
        last = batch[-1] if batch else None
        return backlog.following(scope, last, BATCH_MESSAGES, notes=notes_only)

    while batch := reviser.store.read(following):
        progress("reading", done, total)
        done += len(batch)
        yield read_locally(reviser, [each.message for each in batch], backlog)
    if done:
        progress("reading", done, done)


def read_locally(
    reviser: Reviser, found: Sequence[Message], backlog: Backlog = _UNREAD
) -> Counter[str]:
    def fetch(scope: Scope) -> tuple[list[StoredMessage], list[local.Exchange]]:
        stored = messages.stored_by_id(scope, (each.id for each in found)).values()
        notes = [each for each in stored if each.labels or each.message.origin != "person"]
        return notes, [_exchange(scope, each) for each in stored if each not in notes]

    notes, exchanges = reviser.store.read(fetch)
    readings = local.read(exchanges) + [read_note(each.message, each.labels) for each in notes]
    return keep(reviser, backlog, readings)


def _exchange(scope: Scope, stored: StoredMessage) -> local.Exchange:
    earlier = messages.turns_before(scope, stored, EARLIER_TURNS)
    openings = messages.openings_before(scope, stored, ROLE_PLAY_TURNS)
    return local.Exchange([*earlier, stored.message], openings)
