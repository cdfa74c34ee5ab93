"""How a reader's claims take the place of those that another drew from the same words."""

from collections.abc import Sequence

import numpy as np

from anamnesis.claims import LOCAL, Claim, is_local
from anamnesis.ledger.drawing import Drawn
from anamnesis.ledger.fold import Fold
from anamnesis.ledger.state import Ledger
from anamnesis.terms import query_terms

SAME_QUOTE = 0.7
"""The share of their span that two quotes must have in common to count as one."""


def add_claims(fold: Fold, drawn: Sequence[Drawn]) -> None:
    ledger, drawn_ids = fold.ledger, {each.claim.id for each in drawn}
    # The parts of a long message overlap, and may give one claim twice.
    distinct = {each.claim.id: each for each in drawn if not ledger.knows(each.claim.id)}
    kept = [each for each in distinct.values() if not _is_outranked(ledger, each.claim)]
    claims = [each.claim for each in kept]
    fold.withdraw(_successors(ledger, claims, drawn_ids))
    fold.add(claims, np.array([each.vector for each in kept]))


def _is_outranked(ledger: Ledger, claim: Claim) -> bool:
    """The local reader never sets aside an LLM's work, or what the person has ruled on."""
    if not is_local(claim.reader):
        return False
    others = [each for each in ledger.quoting(claim.span) if each.reader != claim.reader]
    if claim.reader != LOCAL:
        return bool(others)
    return any(not is_local(each.reader) or ledger.is_settled(each) for each in others)


def _successors(ledger: Ledger, claims: Sequence[Claim], drawn: set[str]) -> dict[str, str]:
    """Pairs earlier readings' claims, one to one, with the new ones that state the same fact."""
    pairs = [
        (likeness, old.id, new.id)
        for new in claims
        for old in ledger.quoting(new.span)
        if _is_from_another_reading(old, new, drawn) and (likeness := _likeness(old, new))
    ]
    successors: dict[str, str] = {}
    taken = set()
    for _, old_id, new_id in sorted(pairs, reverse=True):
        if old_id not in successors and new_id not in taken:
            successors[old_id] = new_id
            taken.add(new_id)
    return successors


def _is_from_another_reading(old: Claim, new: Claim, drawn: set[str]) -> bool:
    # The local reader reads a message again if a turn before it arrives late.
    return old.reader != new.reader or (old.reader == LOCAL and old.id not in drawn)


def _likeness(old: Claim, new: Claim) -> float:
    """A quote may hold several facts, so it counts only where it is nearly the same quote."""
    ours, theirs = (set(query_terms(each.statement.meaning)) for each in (old, new))
    shared_words = len(ours & theirs) / (len(ours | theirs) or 1)
    starts, ends = (old.span.start, new.span.start), (old.span.end, new.span.end)
    shared_span = (min(ends) - max(starts)) / (max(ends) - min(starts))
    return shared_words + shared_span / 2 if shared_span >= SAME_QUOTE else shared_words
