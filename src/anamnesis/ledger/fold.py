"""The fold over the ledger. It visits the claims that a change touches, in the order said."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from anamnesis.claims import Claim, Decision, Outcome
from anamnesis.ledger.candidates import Candidates
from anamnesis.ledger.projection import belief_of
from anamnesis.ledger.rules import Candidate, History, outcome_of
from anamnesis.ledger.state import Ledger
from anamnesis.models.runtime import Floats
from anamnesis.records import Belief, Verdict

Verdicts = Callable[[Sequence[Claim], Claim, Collection[str]], list[Verdict]]
"""Gives the verdict on a claim against each of some earlier ones. It is also told the ids of the
claims that are still waiting, so that it can read ahead."""


@dataclass
class Changes:
    """All that must be stored to bring the store level with the ledger in memory."""

    claims: list[tuple[Claim, Floats]] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    erased: set[str] = field(default_factory=set)
    withdrawn: dict[str, str] = field(default_factory=dict)
    """Each claim that a re-read sets aside, and its successor."""
    outcomes: dict[str, tuple[Outcome, Outcome]] = field(default_factory=dict)
    """Each claim's outcome before and after."""
    bars: dict[str, float] = field(default_factory=dict)
    marked: dict[str, Claim] = field(default_factory=dict)
    """The claims whose space or intimate mark has changed."""
    beliefs: dict[str, Belief | None] = field(default_factory=dict)


class Fold:
    """One change to the ledger. After each call, the ledger is as a fold from nothing leaves it."""

    def __init__(self, ledger: Ledger, candidates: Candidates, verdicts: Verdicts) -> None:
        self.ledger = ledger
        self._candidates = candidates
        self._verdicts = verdicts
        self._changes = Changes()
        self._touched: set[str] = set()
        self._queue: list[tuple[object, ...]] = []
        self._queued: set[str] = set()
        self._disturbed_since: dict[str, Claim] = {}

    def add(
        self, claims: Sequence[Claim], vectors: Floats, decisions: Sequence[Decision] = ()
    ) -> None:
        self._changes.claims += zip(claims, vectors, strict=True)
        self._candidates.add(claims, vectors)
        for claim in claims:
            self.ledger.add(claim)
        self._enqueue(claims)
        for claim in claims:
            self._disturb(claim, claim)
        self.decide(decisions)

    def decide(self, decisions: Sequence[Decision]) -> None:
        self._changes.decisions += decisions
        for decision in decisions:
            meant = self.ledger.meant_by(decision.span)
            with self._moving(meant if decision.kind == "move" else []):
                self.ledger.decide(decision)
            for claim in meant:
                first = self.ledger.claims[self.ledger.belief_id(claim.id)]
                self._touched.add(first.id)
                if decision.kind in ("keep", "replace", "end"):
                    self._disturb(first, first)
                if decision.kind in ("keep", "retract"):
                    self._enqueue([claim])
                    self._disturb(claim, claim)
        self._run()

    def mark(self, marked: Sequence[Claim]) -> None:
        """Takes these in place of the same claims with another space or intimate mark."""
        held = self.ledger.claims
        changed = [each for each in marked if each != held[each.id]]
        with self._moving([held[each.id] for each in changed if each.space != held[each.id].space]):
            for claim in changed:
                self.ledger.add(claim)
                self._changes.marked[claim.id] = claim
                self._touched.add(claim.id)
        self._run()

    @contextmanager
    def _moving(self, claims: Sequence[Claim]) -> Iterator[None]:
        """What followed them is looked at again, in the space that they leave and in the next."""
        for claim in claims:
            self._disturb(claim, claim)
        yield
        for claim in claims:
            self._disturbed_since.pop(claim.id, None)
            self._disturb(self.ledger.claims[claim.id], claim)
        self._enqueue(claims)

    def erase(self, claim_ids: Collection[str]) -> None:
        self._changes.erased.update(claim_ids)
        self._remove(claim_ids)
        self._run()

    def withdraw(self, successors: Mapping[str, str]) -> None:
        """`add` must follow, with the successors."""
        self._changes.withdrawn |= successors
        for claim_id, successor in successors.items():
            self.ledger.set_successor(self.ledger.claims[claim_id], successor)
        self._remove(successors)

    def _remove(self, claim_ids: Collection[str]) -> None:
        claims = [self.ledger.claims[each] for each in claim_ids]
        for claim in claims:
            self._settle(claim, Outcome())
            self._disturb(claim, claim)
        for claim in claims:
            self.ledger.remove(claim.id)

    def refresh(self, claim_ids: Iterable[str]) -> None:
        """Have these beliefs derived and stored again."""
        self._touched.update(claim_ids)

    def finish(self) -> Changes:
        ledger, changes = self.ledger, self._changes
        touched = self._touched & ledger.claims.keys()
        # A belief shows its neighbours: what replaced or disputes it, and when it took over.
        around = set(touched)
        for belief_id in {ledger.belief_id(each) for each in touched}:
            around.add(belief_id)
            if replacer := ledger.replacer(belief_id):
                around.add(replacer.id)
            for mention in ledger.mentions(belief_id):
                around.update(earlier for _, earlier in ledger.outcome(mention.id).links)
        changes.beliefs = {each: belief_of(ledger, each) for each in sorted(around)}
        changes.beliefs |= dict.fromkeys(changes.withdrawn)
        changes.outcomes = {
            key: (before, after)
            for key, (before, after) in changes.outcomes.items()
            if before != after and key not in changes.erased
        }
        return changes

    def _run(self) -> None:
        while self._queue:
            claim_id = str(heapq.heappop(self._queue)[-1])
            self._queued.remove(claim_id)
            if claim := self.ledger.claims.get(claim_id):
                self._settle(claim, self._outcome(claim))
        self._disturbed_since.clear()

    def _outcome(self, claim: Claim) -> Outcome:
        if self.ledger.is_retracted(claim):
            return Outcome()
        nearest = self._candidates.before(claim)
        if nearest.bar != self.ledger.bars.get(claim.id):
            self.ledger.set_bar(claim, nearest.bar)
            self._changes.bars[claim.id] = nearest.bar
        verdicts = self._verdicts(nearest.beliefs, claim, self._queued)
        candidates = [
            Candidate(first, verdict, partial(self._history, first.id, claim))
            for first, verdict in zip(nearest.beliefs, verdicts, strict=True)
        ]
        return outcome_of(claim, candidates, self._replaced_by(claim))

    def _history(self, belief_id: str, claim: Claim) -> History:
        mentions = self._mentions_before(belief_id, claim)
        return History(mentions, self.ledger.kept_until(mentions))

    def _mentions_before(self, belief_id: str, claim: Claim) -> list[Claim]:
        return [each for each in self.ledger.mentions(belief_id) if each.order < claim.order]

    def _replaced_by(self, claim: Claim) -> set[str]:
        ledger, replaced = self.ledger, set()
        for decision in ledger.replacements:
            if not (decision.by and ledger.means(decision.by, claim)):
                continue
            for quoted in ledger.meant_by(decision.span):
                first = ledger.claims.get(ledger.belief_id(quoted.id))
                if first and quoted.order < claim.order and ledger.is_held(first, claim):
                    kept = ledger.last_decision(self._mentions_before(first.id, claim), "keep")
                    if kept is None or kept.at < decision.at:
                        replaced.add(first.id)
        return replaced

    def _settle(self, claim: Claim, outcome: Outcome) -> None:
        before = self.ledger.outcome(claim.id)
        if outcome == before:
            return
        self.ledger.set_outcome(claim.id, outcome)
        original, _ = self._changes.outcomes.get(claim.id, (before, before))
        self._changes.outcomes[claim.id] = original, outcome
        self._touched.add(claim.id)
        if outcome.merges_into != before.merges_into:
            self._disturb(claim, claim)
        for _, belief_id in before.links ^ outcome.links:
            if belief := self.ledger.claims.get(belief_id):
                self._disturb(belief, claim)

    def _disturb(self, belief: Claim, since: Claim) -> None:
        """The belief is different from `since` on, so what came after must be looked at again."""
        self._touched.add(belief.id)
        ledger, already = self.ledger, self._disturbed_since.get(belief.id)
        if already and already.order <= since.order:
            return  # The queue runs in order, so all that came after is in it still.
        self._disturbed_since[belief.id] = since
        later = self._candidates.after(belief)
        # These need not be near it: they were explicit, or proposed by another embedder.
        later += ledger.linked_to(belief.id)
        later += [
            each for made in ledger.replacements if made.by for each in ledger.meant_by(made.by)
        ]
        self._enqueue(each for each in later if each.order > since.order)

    def _enqueue(self, claims: Iterable[Claim]) -> None:
        for claim in claims:
            if claim.id not in self._queued:
                self._queued.add(claim.id)
                heapq.heappush(self._queue, claim.order)
