"""Proposes the earlier beliefs that a claim should be judged against."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache

from anamnesis.arrays import GrowingArray
from anamnesis.claims import Claim
from anamnesis.ledger.rules import are_of_others
from anamnesis.ledger.state import Ledger
from anamnesis.models.heads import TOPIC_SCALE, TOPIC_WIDTH, Heads
from anamnesis.models.runtime import Floats

CANDIDATES = 6
ALWAYS_JUDGED = 2
CLOSE = 0.55
"""Judging is most of an import's time, so the further candidates must be this near."""
SCORES_KEPT = 32
"""A command is applied several times, and the repeats of a claim all score alike."""


@dataclass(frozen=True)
class Nearest:
    """`bar` is the least score with which another belief would have been among them."""

    beliefs: list[Claim]
    bar: float


class Candidates:
    """A claim keeps its row for good. Whether it still counts is for the ledger to say."""

    def __init__(self, ledger: Ledger, heads: Heads) -> None:
        self._ledger = ledger
        self._heads = heads
        self._threshold = heads.number("topic.threshold") * TOPIC_SCALE**2
        self._topics = GrowingArray(np.float32, TOPIC_WIDTH)
        self._times = GrowingArray(np.float64)
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._scored: LRUCache[bytes, Floats] = LRUCache(SCORES_KEPT)

    def add(self, claims: Sequence[Claim], vectors: Floats) -> None:
        if new := [place for place, claim in enumerate(claims) if claim.id not in self._rows]:
            self._topics.extend(self._heads.topics(vectors[new]))
            self._times.extend(np.zeros(len(new)))
        for place in new:
            self._rows[claims[place].id] = len(self._ids)
            self._ids.append(claims[place].id)
        for claim in claims:
            self._times.values[self._rows[claim.id]] = claim.at.timestamp()

    def before(self, claim: Claim) -> Nearest:
        """The nearest beliefs of its space that were held when the claim was said."""
        scores, space = self._scores(claim), self._ledger.space_of(claim)
        is_earlier = self._times.values <= claim.at.timestamp()
        near = np.flatnonzero(is_earlier & (scores >= self._threshold))
        found: list[tuple[float, Claim]] = []
        for row in near[np.argsort(-scores[near])].tolist():
            if self._ids[row] in self._ledger.merged:
                continue
            if len(found) >= CANDIDATES and scores[row] < found[-1][0]:
                break
            earlier = self._ledger.claims.get(self._ids[row])
            if not earlier or self._ledger.space_of(earlier) != space:
                continue
            if self._ledger.is_held(earlier, claim) and not are_of_others(earlier, claim):
                found.append((float(scores[row]), earlier))
        found.sort(key=lambda pair: (pair[0], pair[1].order), reverse=True)
        bar = found[CANDIDATES - 1][0] if len(found) >= CANDIDATES else self._threshold
        least = CLOSE * TOPIC_SCALE**2
        close = [each for score, each in found[ALWAYS_JUDGED:CANDIDATES] if score >= least]
        return Nearest([each for _, each in found[:ALWAYS_JUDGED]] + close, bar)

    def after(self, claim: Claim) -> list[Claim]:
        """Every later claim for which this one is, or could become, a candidate."""
        ledger, scores = self._ledger, self._scores(claim)
        is_later = self._times.values >= claim.at.timestamp()
        near = np.flatnonzero(is_later & (scores >= self._threshold))
        found = []
        for row, score in zip(near.tolist(), scores[near].tolist(), strict=True):
            later = ledger.claims.get(self._ids[row])
            if later and score >= ledger.bars.get(later.id, 0) and later.order > claim.order:
                found.append(later)
        return [each for each in found if ledger.space_of(each) == ledger.space_of(claim)]

    def _scores(self, claim: Claim) -> Floats:
        topics = self._topics.values
        topic = topics[self._rows[claim.id]]
        scores = self._scored.get(topic.tobytes(), np.zeros(0, np.float32))
        if len(scores) < len(topics):
            # Not `@`: BLAS would leave threads spinning on the cores that the judge needs next.
            scores = np.concatenate([scores, np.einsum("ij,j->i", topics[len(scores) :], topic)])
            self._scored[topic.tobytes()] = scores
        return scores
