"""What a claim does to the beliefs held when it was said. No store, model or clock is seen here."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from anamnesis.claims import Claim, Outcome
from anamnesis.dates import tells_of_the_past
from anamnesis.mentions import mention_in
from anamnesis.records import Verdict


@dataclass(frozen=True)
class History:
    """A belief as it stood just before the claim."""

    mentions: Sequence[Claim]
    kept_until: datetime | None


@dataclass(frozen=True)
class Candidate:
    """A belief's first claim, and the judge's verdict on it and the new one.

    Few verdicts need the `history`, which is long for a belief that is often repeated.
    """

    first: Claim
    verdict: Verdict
    history: Callable[[], History]


def outcome_of(claim: Claim, candidates: Sequence[Candidate], replaced: Collection[str]) -> Outcome:
    """`replaced` are the beliefs that the claim was explicitly said to end."""
    candidates = [
        each
        for each in candidates
        if each.first.id not in replaced and not _is_another_occasion(each, claim)
    ]
    restated = [each for each in candidates if each.verdict.ruling == "same"]
    joined = max(restated, key=lambda each: each.verdict.confidence, default=None)
    replaces, disputes = set(replaced), set[str]()
    for each in candidates:
        if each.verdict.ruling not in ("replaces", "unsure") or _is_shielded(each, claim):
            continue
        # The joined belief has been weighed against this one, and saying it again adds nothing.
        if joined and each.first.order < joined.first.order and not _is_promoted(joined, claim):
            continue
        if joined and _stand_together(joined, each):
            continue
        if each.verdict.ruling == "replaces" and _may_end(each, claim):
            replaces.add(each.first.id)
        else:
            disputes.add(each.first.id)
    return Outcome(joined.first.id if joined else None, frozenset(replaces), frozenset(disputes))


def are_of_others(earlier: Claim, later: Claim) -> bool:
    """Whether they are about two different people, so that neither bears on the other."""
    first, second = mention_in(earlier.statement.subject), mention_in(later.statement.subject)
    return bool(first and second and first.differs_from(second))


def _may_end(held: Candidate, claim: Claim) -> bool:
    """Whatever may not end a belief can still dispute it."""
    mentions = held.history().mentions
    is_testimony = any(mention.origin == "person" for mention in mentions)
    if is_testimony and claim.origin != "person":
        return False
    if claim.misdated and not mentions[-1].misdated:
        return False
    # A plan can take the place of another plan, but not of what is true now.
    is_only_a_plan = claim.statement.due and not tells_of_the_past(claim.statement.meaning)
    return not is_only_a_plan or held.first.statement.due is not None


def _is_another_occasion(held: Candidate, claim: Claim) -> bool:
    """ "I fly to Oslo tomorrow" is a new plan each time that it is said."""
    due, held_due = claim.statement.due, held.first.statement.due
    return bool(due and held_due and held_due.end <= claim.at)


def _is_promoted(joined: Candidate, claim: Claim) -> bool:
    """Whether the person now says what had only been reported of them."""
    if claim.origin != "person" or joined.first.origin == "person":
        return False
    return all(each.origin != "person" for each in joined.history().mentions)


def _stand_together(one: Candidate, other: Candidate) -> bool:
    """Whether the person kept either of them when the other had been said already."""
    for kept, rival in ((one, other), (other, one)):
        until = kept.history().kept_until
        if until and rival.first.at <= until:
            return True
    return False


def _is_shielded(held: Candidate, claim: Claim) -> bool:
    stated, held_stated = claim.statement.stated, held.first.statement.stated
    history = held.history()
    return bool(
        (history.kept_until and claim.at <= history.kept_until)
        # One message does not contradict itself; it tells a story.
        or any(mention.message_id == claim.message_id for mention in history.mentions)
        # What is over stays true, and it cannot end what was said after it.
        or (held_stated and held_stated.kind == "until")
        or (stated and stated.kind != "since" and stated.end <= history.mentions[-1].at)
    )


def moment_of_change(last_mention: Claim, replacer: Claim) -> datetime:
    """When the replacer says that it happened, unless the old belief was still held to then."""
    stated = replacer.statement.stated
    return (
        stated.start if stated and last_mention.at <= stated.start <= replacer.at else replacer.at
    )
