"""Holds a statement that is given outright, and not drawn from a conversation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from anamnesis.claims import OBSERVER, REMEMBERED, Claim, Statement
from anamnesis.errors import InvalidInput
from anamnesis.index.indexing import passages_of
from anamnesis.jobs.screening import screened
from anamnesis.ledger import corrections
from anamnesis.ledger.drawing import Drawn, claim_of, embedded, marked
from anamnesis.ledger.reviser import Edit, Reviser
from anamnesis.ledger.state import Ledger
from anamnesis.privacy.secrets import secret_spans
from anamnesis.query import evidence
from anamnesis.reading import local
from anamnesis.records import Belief
from anamnesis.store import messages, passages
from anamnesis.store.ledger import english_of
from anamnesis.store.messages import StoredMessage, live_message
from anamnesis.store.passages import Passage

REPORTED_CONFIDENCE = 0.8
"""For a statement that the person did not make themselves."""


def remember(
    reviser: Reviser, stored: StoredMessage, replaces: str | None, *, keep_secrets: bool
) -> Belief:
    is_testimony = stored.message.origin == "person"
    if not is_testimony and secret_spans(stored.message.text):
        raise InvalidInput("That looks like a password or a key, so it was not stored.")
    (stored,), _ = screened(reviser.store, [stored], keep=keep_secrets)
    store, text = reviser.store, stored.message.text
    if replaces is not None:
        # A correction belongs where the belief is, whatever it says.
        space = store.read(lambda scope: evidence.belief(scope, replaces)).space
        if space and stored.message.space not in (None, space):
            raise InvalidInput(f"That belief is in another space, {space!r}, so it stays.")
        if not stored.pinned:
            stored = replace(stored, message=replace(stored.message, space=space), pinned=True)
    statement = local.label(stored.message, 0, len(text))
    # A belief in another language is known again by the English that an LLM gave it.
    statement = replace(statement, english=store.read(lambda scope: english_of(scope, text)))
    if not is_testimony:
        statement = replace(statement, confidence=REPORTED_CONFIDENCE)
    claim = claim_of(stored, statement, REMEMBERED)
    _hold(reviser, stored, claim, replaces)
    return store.read(lambda scope: evidence.belief(scope, claim.id))


def observe(reviser: Reviser, topic: str, text: str, at: datetime) -> None:
    """A finding of the system's own, which ends any other on its topic. No judge is needed."""
    stored = live_message(text, "system", at, REMEMBERED, None)
    statement = Statement(0, len(text), text, "beliefs", 1.0, topic)
    _hold(reviser, stored, claim_of(stored, statement, OBSERVER), None)


def _hold(reviser: Reviser, stored: StoredMessage, claim: Claim, replaces: str | None) -> None:
    indexed = passages_of([stored.message], reviser.embedder)
    sources = {stored.message.id: stored}
    (drawn,) = marked(embedded([claim], reviser.embedder), sources, reviser.embedder)
    reviser.revise(Hold(stored, indexed, drawn, replaces))


@dataclass(frozen=True)
class Hold:
    """Stores a message that is one claim. `replaces` is the id of a belief that it ends."""

    stored: StoredMessage
    indexed: Sequence[Passage]
    drawn: Drawn
    replaces: str | None

    def apply(self, edit: Edit) -> None:
        ledger, write, claim = edit.ledger, edit.write, self.drawn.claim
        replaced = self._replaced(ledger)
        messages.add(write, [self.stored])
        passages.add(write, edit.embedder, self.indexed)
        decisions = [corrections.replacement(ledger, each, claim) for each in replaced]
        edit.fold.add([claim], self.drawn.vector[None], decisions)
        belief_id = ledger.belief_id(claim.id)
        if claim.origin == "person" and ledger.is_forgotten(belief_id):
            corrections.mark(edit.fold, "unforget", belief_id)
            write.audit("restore", belief_id)
        for each in replaced:
            write.audit("replace", each, belief_id)

    def _replaced(self, ledger: Ledger) -> list[str]:
        if self.replaces is not None:
            return [corrections.resolve(ledger, self.replaces)]
        claim = self.drawn.claim
        return _outdated_findings(ledger, claim) if claim.reader == OBSERVER else []


def _outdated_findings(ledger: Ledger, claim: Claim) -> list[str]:
    finding = claim.statement
    others = (
        ledger.belief_id(each.id)
        for each in ledger.claims.values()
        if each.statement.subject == finding.subject and each.statement.text != finding.text
    )
    held = (each for each in dict.fromkeys(others) if not ledger.replacer(each))
    return [each for each in held if ledger.mentions(each)[-1].order < claim.order]
