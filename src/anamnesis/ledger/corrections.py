"""The person's last word: the commands that forget, restore, confirm, replace, move and mark."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from anamnesis import times
from anamnesis.claims import CORRECTIONS, Claim, Decision, DecisionKind
from anamnesis.errors import InvalidInput, no_such_belief
from anamnesis.ids import tidy
from anamnesis.ledger.fold import Fold
from anamnesis.ledger.reviser import Edit
from anamnesis.ledger.state import Ledger


def resolve(ledger: Ledger, belief_id: str) -> str:
    claim_id = ledger.latest(tidy(belief_id))
    if claim_id not in ledger.claims:
        raise no_such_belief(belief_id)
    return ledger.belief_id(claim_id)


@dataclass(frozen=True)
class Forget:
    belief_id: str

    def apply(self, edit: Edit) -> str:
        belief_id = resolve(edit.ledger, self.belief_id)
        mark(edit.fold, "forget", belief_id)
        edit.write.audit("forget", belief_id)
        return belief_id


@dataclass(frozen=True)
class Restore:
    """Undoes a forget; failing that, a retraction, or whatever ended or disputes the belief."""

    belief_id: str

    def apply(self, edit: Edit) -> str:
        fold, ledger = edit.fold, edit.ledger
        belief_id = resolve(ledger, self.belief_id)
        if ledger.is_forgotten(belief_id):
            mark(fold, "unforget", belief_id)
        elif ledger.is_retracted(claim := ledger.claims[belief_id]):
            mark(fold, "keep", belief_id, until=claim.at)
        elif ledger.replacer(belief_id) or ledger.disputers(belief_id) or ledger.ended_at(claim):
            mark(fold, "keep", belief_id, until=max(claim.at for claim in ledger.claims.values()))
        edit.write.audit("restore", belief_id)
        return belief_id


@dataclass(frozen=True)
class Confirm:
    """It adds no claim, since a claim would be judged against other beliefs."""

    belief_id: str

    def apply(self, edit: Edit) -> str:
        ledger = edit.ledger
        belief_id = resolve(ledger, self.belief_id)
        is_ended = ledger.replacer(belief_id) or ledger.ended_at(ledger.claims[belief_id])
        if is_ended or ledger.is_forgotten(belief_id):
            raise InvalidInput(
                f"The belief {belief_id} has ended or is forgotten. Restore it first."
            )
        mark(edit.fold, "keep", belief_id, until=times.now())
        mark(edit.fold, "confirm", belief_id)
        edit.write.audit("confirm", belief_id)
        return belief_id


@dataclass(frozen=True)
class Replace:
    belief_id: str
    by: str

    def apply(self, edit: Edit) -> str:
        ledger = edit.ledger
        belief_id, by = resolve(ledger, self.belief_id), resolve(ledger, self.by)
        if belief_id == by:
            raise InvalidInput("A belief cannot replace itself.")
        mentions, last = ledger.mentions(by), ledger.mentions(belief_id)[-1]
        replacer = next((claim for claim in mentions if claim.order > last.order), mentions[-1])
        edit.fold.decide([replacement(ledger, belief_id, replacer)])
        edit.write.audit("replace", belief_id, by)
        return belief_id


@dataclass(frozen=True)
class Move:
    belief_id: str
    space: str | None

    def apply(self, edit: Edit) -> str:
        belief_id = resolve(edit.ledger, self.belief_id)
        mark(edit.fold, "move", belief_id, space=self.space)
        edit.write.audit("move", belief_id)
        return belief_id


@dataclass(frozen=True)
class MarkIntimate:
    belief_id: str
    intimate: bool

    def apply(self, edit: Edit) -> str:
        belief_id = resolve(edit.ledger, self.belief_id)
        mark(edit.fold, "intimate" if self.intimate else "ordinary", belief_id)
        edit.write.audit("mark", belief_id)
        return belief_id


def retract(fold: Fold, claims: Iterable[Claim]) -> list[str]:
    """Returns the ids of the claims. What the person has confirmed or corrected stays."""
    ledger = fold.ledger
    doomed = [each for each in claims if not (ledger.is_settled(each) or ledger.is_retracted(each))]
    fold.decide([Decision("retract", each.span, _now(ledger, [each])) for each in doomed])
    return sorted(each.id for each in doomed)


def replacement(ledger: Ledger, belief_id: str, replacer: Claim) -> Decision:
    mentions = ledger.mentions(belief_id)
    if earlier_replacer := ledger.replacer(belief_id):
        raise InvalidInput(
            f"The belief {belief_id} has already ended. "
            f"Replace its successor, {ledger.belief_id(earlier_replacer.id)}, or restore it first."
        )
    if ledger.space_of(replacer) != ledger.space_of(mentions[0]):
        raise InvalidInput(
            f"The belief {belief_id} is in another space, and only a statement there can end it."
        )
    if replacer.order < mentions[-1].order:
        raise InvalidInput(
            f"The belief {belief_id} was last stated on {mentions[-1].at:%Y-%m-%d}, "
            "and only something said after that can replace it."
        )
    return Decision("replace", mentions[-1].span, _now(ledger, mentions), by=replacer.span)


def mark(
    fold: Fold,
    kind: DecisionKind,
    belief_id: str,
    until: datetime | None = None,
    space: str | None = None,
) -> None:
    mentions = fold.ledger.mentions(belief_id)
    at = _now(fold.ledger, mentions)
    fold.decide([Decision(kind, claim.span, at, until, space=space) for claim in mentions])


def _now(ledger: Ledger, mentions: list[Claim]) -> datetime:
    """The later decision stands, so this must be later even if the clock has not moved."""
    last = ledger.last_decision(mentions, *CORRECTIONS, "retract")
    return max(times.now(), last.at + timedelta(microseconds=1)) if last else times.now()
