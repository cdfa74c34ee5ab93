"""Proposes the earlier beliefs that a claim should be judged against."""

from collections.abc import Sequence

import numpy as np

from anamnesis.arrays import GrowingArray
from anamnesis.claims import Claim
from anamnesis.ledger.state import Ledger
from anamnesis.models.heads import TOPIC_SCALE, TOPIC_WIDTH, Heads
from anamnesis.models.runtime import Floats

CANDIDATES = 6


class Candidates:
    def __init__(self, ledger: Ledger, heads: Heads) -> None:
        self._ledger = ledger
        self._heads = heads
        self._threshold = heads.number("topic.threshold") * TOPIC_SCALE**2
        self._topics = GrowingArray(np.float32, TOPIC_WIDTH)
        self._times = GrowingArray(np.float64)
        self._claims: list[Claim] = []
        self._rows: dict[str, int] = {}

    def add(self, claims: Sequence[Claim], vectors: Floats) -> None:
        self._rows |= {claim.id: row for row, claim in enumerate(claims, len(self._claims))}
        self._claims += claims
        self._topics.extend(self._heads.topics(vectors))
        self._times.extend([claim.at.timestamp() for claim in claims])

    def before(self, claim: Claim) -> list[Claim]:
        """The nearest beliefs that were held when the claim was said."""
        scores = self._scores(claim)
        near = np.flatnonzero(
            (scores >= self._threshold) & (self._times.values <= claim.at.timestamp())
        )
        found: list[tuple[float, Claim]] = []
        for row in near[np.argsort(-scores[near])].tolist():
            if len(found) >= CANDIDATES and scores[row] < found[-1][0]:
                break
            if self.is_held(self._claims[row], claim):
                found.append((float(scores[row]), self._claims[row]))
        found.sort(key=lambda pair: (pair[0], pair[1].order), reverse=True)
        return [each for _, each in found[:CANDIDATES]]

    def after(self, claim: Claim) -> list[Claim]:
        """Every later claim that this one could be a candidate for."""
        is_later = self._times.values >= claim.at.timestamp()
        near = np.flatnonzero(is_later & (self._scores(claim) >= self._threshold))
        return [each for row in near.tolist() if (each := self._claims[row]).order > claim.order]

    def is_held(self, earlier: Claim, claim: Claim) -> bool:
        ledger = self._ledger
        if earlier.id not in ledger.claims or ledger.outcome(earlier.id).merges_into:
            return False
        if ledger.is_retracted(earlier):
            return False
        replacer = ledger.replacer(earlier.id)
        return earlier.order < claim.order and (replacer is None or replacer.order >= claim.order)

    def _scores(self, claim: Claim) -> Floats:
        # Not `@`: BLAS would leave threads spinning on the cores that the judge needs next.
        topics = self._topics.values
        scores: Floats = np.einsum("ij,j->i", topics, topics[self._rows[claim.id]])
        return scores
