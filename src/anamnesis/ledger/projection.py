"""A belief, as its claims and their links make it."""

from datetime import datetime, timedelta
from math import prod

from anamnesis.claims import Claim
from anamnesis.ledger.rules import moment_of_change
from anamnesis.ledger.state import Ledger
from anamnesis.records import Belief


def belief_of(ledger: Ledger, claim_id: str) -> Belief | None:
    """None for a claim that has joined an earlier belief."""
    if ledger.outcome(claim_id).merges_into:
        return None
    mentions = ledger.mentions(claim_id)
    first, replacer = mentions[0], ledger.replacer(claim_id)
    by_message = {claim.message_id: claim.statement.confidence for claim in mentions}
    with_triple = next(
        (each.statement for each in mentions if each.statement.relation), first.statement
    )
    due = next((each.statement.due for each in mentions if each.statement.due), None)
    confirmed = ledger.last_decision(mentions, "confirm")
    doubt = 0 if confirmed else prod(1 - each for each in by_message.values())
    return Belief(
        id=claim_id,
        text=first.statement.text,
        dimension=first.statement.dimension,
        origin="person" if any(claim.origin == "person" for claim in mentions) else first.origin,
        confidence=round(1.0 - doubt, 2),
        first_seen=first.at,
        last_seen=max(mentions[-1].at, confirmed.at) if confirmed else mentions[-1].at,
        mention_count=len(by_message),
        valid_from=_valid_from(ledger, first),
        valid_to=moment_of_change(mentions[-1], replacer) if replacer else ledger.ended_at(first),
        superseded_by=ledger.belief_id(replacer.id) if replacer else None,
        disputed_by=() if replacer else _disputed_by(ledger, mentions),
        forgotten=ledger.is_forgotten(claim_id),
        subject=with_triple.subject,
        relation=with_triple.relation,
        object=with_triple.object,
        project=first.statement.project,
        due=due.end - timedelta(microseconds=1) if due else None,
        retracted=ledger.is_retracted(first),
        space=ledger.space_of(first),
        intimate=ledger.is_intimate(mentions),
    )


def _valid_from(ledger: Ledger, first: Claim) -> datetime:
    stated = first.statement.stated
    if stated is None or stated.kind == "due":
        return first.at
    # A belief never begins before those that it ended are over.
    changes = [
        moment_of_change(ledger.mentions(each)[-1], first)
        for each in ledger.outcome(first.id).replaces
    ]
    return max(changes, default=first.at if stated.kind == "until" else stated.start)


def _disputed_by(ledger: Ledger, mentions: list[Claim]) -> tuple[str, ...]:
    """A dispute is over once the person repeats the belief, or the other side falls away."""
    confirmed = next((each for each in reversed(mentions) if each.origin == "person"), mentions[0])
    others = (
        ledger.belief_id(claim.id)
        for claim in ledger.disputers(mentions[0].id)
        if claim.order > confirmed.order
    )
    standing = (
        each for each in others if not ledger.replacer(each) and not ledger.is_forgotten(each)
    )
    return tuple(dict.fromkeys(standing))
