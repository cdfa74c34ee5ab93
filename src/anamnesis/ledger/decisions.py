"""The person's last word: forget, restore and replace. Each function makes a plan for `Reviser`."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Literal

from anamnesis import times
from anamnesis.claims import CORRECTIONS, Claim, Decision
from anamnesis.errors import InvalidInput, no_such_belief
from anamnesis.ids import tidy
from anamnesis.ledger.fold import Fold
from anamnesis.ledger.state import Ledger
from anamnesis.store.scope import Write


def resolve(ledger: Ledger, belief_id: str) -> str:
    claim_id = ledger.latest(tidy(belief_id))
    if claim_id not in ledger.claims:
        raise no_such_belief(belief_id)
    return ledger.belief_id(claim_id)


def forget(fold: Fold, belief_id: str) -> Callable[[Write], str]:
    belief_id = resolve(fold.ledger, belief_id)
    mark(fold, "forget", belief_id)
    return _audited("forget", belief_id)


def restore(fold: Fold, belief_id: str) -> Callable[[Write], str]:
    """Undoes a forget; failing that, a retraction, or whatever ended or disputes the belief."""
    ledger = fold.ledger
    belief_id = resolve(ledger, belief_id)
    if ledger.is_forgotten(belief_id):
        mark(fold, "unforget", belief_id)
    elif ledger.is_retracted(claim := ledger.claims[belief_id]):
        mark(fold, "keep", belief_id, until=claim.at)
    elif ledger.replacer(belief_id) or ledger.disputers(belief_id):
        mark(fold, "keep", belief_id, until=max(claim.at for claim in ledger.claims.values()))
    return _audited("restore", belief_id)


def replace(fold: Fold, belief_id: str, by: str) -> Callable[[Write], str]:
    belief_id, by = resolve(fold.ledger, belief_id), resolve(fold.ledger, by)
    if belief_id == by:
        raise InvalidInput("A belief cannot replace itself.")
    mentions, last = fold.ledger.mentions(by), fold.ledger.mentions(belief_id)[-1]
    replacer = next((claim for claim in mentions if claim.order > last.order), mentions[-1])
    fold.decide([replacement(fold.ledger, belief_id, replacer)])
    return _audited("replace", belief_id, by)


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
    if replacer.order < mentions[-1].order:
        raise InvalidInput(
            f"The belief {belief_id} was last stated on {mentions[-1].at:%Y-%m-%d}, "
            "and only something said after that can replace it."
        )
    return Decision("replace", mentions[-1].span, _now(ledger, mentions), by=replacer.span)


def mark(
    fold: Fold,
    kind: Literal["forget", "unforget", "keep"],
    belief_id: str,
    until: datetime | None = None,
) -> None:
    mentions = fold.ledger.mentions(belief_id)
    at = _now(fold.ledger, mentions)
    fold.decide([Decision(kind, claim.span, at, until) for claim in mentions])


def _now(ledger: Ledger, mentions: list[Claim]) -> datetime:
    """The later decision stands, so this must be later even if the clock has not moved."""
    last = ledger.last_decision(mentions, *CORRECTIONS, "retract")
    return max(times.now(), last.at + timedelta(microseconds=1)) if last else times.now()


def _audited(action: str, belief_id: str, other: str | None = None) -> Callable[[Write], str]:
    def record(write: Write) -> str:
        write.audit(action, belief_id, other)
        return belief_id

    return record
