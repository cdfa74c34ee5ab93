"""One user's claims in memory, with what each did and what the person has decided."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from datetime import datetime

from anamnesis.claims import CORRECTIONS, REMEMBERED, Claim, Decision, Outcome, Span
from anamnesis.store.ledger import Entries

_NOTHING = Outcome()


class Ledger:
    """A belief is named by its first claim, and every later claim of it merges into it."""

    def __init__(self) -> None:
        self.claims: dict[str, Claim] = {}
        self.merged: set[str] = set()
        """The claims that are part of an earlier claim's belief."""
        self.bars: dict[str, float] = {}
        self.replacements: list[Decision] = []
        self.changed_messages: set[str] = set()
        """Those whose claims or decisions may no longer be as they were loaded."""
        self._successors: dict[str, str] = {}
        self._withdrawn_in: dict[str, set[str]] = defaultdict(set)
        self._in_message: dict[str, set[str]] = defaultdict(set)
        self._leaning: dict[str, set[str]] = defaultdict(set)
        self._outcomes: dict[str, Outcome] = {}
        self._done_to: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._decisions: dict[str, list[Decision]] = defaultdict(list)

    def load(self, entries: Entries) -> None:
        for claim in entries.claims:
            self.add(claim)
        for claim_id, outcome in entries.outcomes.items():
            self.set_outcome(claim_id, outcome)
        for decision in entries.decisions:
            self.decide(decision)
        for claim, successor in entries.withdrawn:
            self.set_successor(claim, successor)
        self.bars |= entries.bars
        self.changed_messages = set()

    def drop(self, message_ids: Set[str]) -> None:
        """All that is held on these messages, so that it can be loaded again."""
        for message_id in message_ids:
            for claim in self.in_message(message_id):
                self.set_outcome(claim.id, _NOTHING)
                self.remove(claim.id)
            for claim_id in self._withdrawn_in.pop(message_id, ()):
                del self._successors[claim_id]
            self._decisions.pop(message_id, None)
        self.replacements = [d for d in self.replacements if d.span.message_id not in message_ids]

    def add(self, claim: Claim) -> None:
        self.changed_messages.add(claim.message_id)
        self.claims[claim.id] = claim
        self._in_message[claim.message_id].add(claim.id)
        for span in claim.statement.leans_on:
            self._leaning[span.message_id].add(claim.id)

    def remove(self, claim_id: str) -> None:
        claim = self.claims.pop(claim_id)
        self.changed_messages.add(claim.message_id)
        self.bars.pop(claim_id, None)
        self._in_message[claim.message_id].remove(claim_id)
        for span in claim.statement.leans_on:
            self._leaning[span.message_id].discard(claim_id)

    def decide(self, decision: Decision) -> None:
        self.changed_messages.add(decision.span.message_id)
        self._decisions[decision.span.message_id].append(decision)
        if decision.kind == "replace":
            self.replacements.append(decision)

    def set_successor(self, claim: Claim, successor: str) -> None:
        self.changed_messages.add(claim.message_id)
        self._successors[claim.id] = successor
        self._withdrawn_in[claim.message_id].add(claim.id)

    def set_bar(self, claim: Claim, bar: float) -> None:
        self.changed_messages.add(claim.message_id)
        self.bars[claim.id] = bar

    def set_outcome(self, claim_id: str, outcome: Outcome) -> None:
        self.changed_messages.add(self.claims[claim_id].message_id)
        for link in self.outcome(claim_id).links:
            self._done_to[link].remove(claim_id)
        self._outcomes[claim_id] = outcome
        for link in outcome.links:
            self._done_to[link].add(claim_id)
        if outcome.merges_into:
            self.merged.add(claim_id)
        else:
            self.merged.discard(claim_id)

    def knows(self, claim_id: str) -> bool:
        return claim_id in self.claims or claim_id in self._successors

    def latest(self, claim_id: str) -> str:
        """The claim that stands in its place after any re-reads."""
        while claim_id in self._successors:
            claim_id = self._successors[claim_id]
        return claim_id

    def has_decided(self, decision: Decision) -> bool:
        return decision in self._decisions.get(decision.span.message_id, ())

    def outcome(self, claim_id: str) -> Outcome:
        return self._outcomes.get(claim_id, _NOTHING)

    def space_of(self, claim: Claim) -> str | None:
        if not self._decisions.get(claim.message_id):
            return claim.space
        moved = self.last_decision([claim], "move")
        return moved.space if moved else claim.space

    def is_intimate(self, mentions: Sequence[Claim]) -> bool:
        if decision := self.last_decision(mentions, "intimate", "ordinary"):
            return decision.kind == "intimate"
        return mentions[0].intimate

    def is_held(self, earlier: Claim, claim: Claim) -> bool:
        """Whether the earlier claim began a belief that still stood when the other was said."""
        if earlier.id in self.merged or earlier.order >= claim.order or self.is_retracted(earlier):
            return False
        if (ended := self.ended_at(earlier)) and ended < claim.at:
            return False
        replacer = self.replacer(earlier.id)
        return replacer is None or replacer.order >= claim.order

    def ended_at(self, first: Claim) -> datetime | None:
        """For a belief that the person has left ended, when what replaced it was erased."""
        if not self._decisions.get(first.message_id):
            return None
        decision = self.last_decision([first], "end", "keep")
        return decision.until if decision and decision.kind == "end" else None

    def belief_id(self, claim_id: str) -> str:
        return self.outcome(claim_id).merges_into or claim_id

    def mentions(self, belief_id: str) -> list[Claim]:
        return [self.claims[belief_id], *self._who_did("merge", belief_id)]

    def replacer(self, belief_id: str) -> Claim | None:
        return next(iter(self._who_did("supersession", belief_id)), None)

    def disputers(self, belief_id: str) -> list[Claim]:
        return self._who_did("dispute", belief_id)

    def linked_to(self, belief_id: str) -> list[Claim]:
        actions = ("merge", "supersession", "dispute")
        return [claim for action in actions for claim in self._who_did(action, belief_id)]

    def _who_did(self, action: str, belief_id: str) -> list[Claim]:
        found = self._done_to.get((action, belief_id))
        return sorted((self.claims[each] for each in found), key=lambda c: c.order) if found else []

    def in_message(self, message_id: str) -> list[Claim]:
        return [self.claims[each] for each in self._in_message.get(message_id, ())]

    def quoting(self, span: Span) -> list[Claim]:
        return [claim for claim in self.in_message(span.message_id) if claim.span.overlaps(span)]

    def drawing_on(self, message_id: str) -> list[Claim]:
        """The claims that quote the message, or lean on it."""
        found = self._in_message.get(message_id, set()) | self._leaning.get(message_id, set())
        return [self.claims[each] for each in found]

    def citing(self, span: Span) -> list[Claim]:
        return [claim for claim in self.drawing_on(span.message_id) if claim.cites(span)]

    def ids_citing(self, spans: Iterable[Span]) -> set[str]:
        return {claim.id for span in spans for claim in self.citing(span)}

    def means(self, span: Span, claim: Claim) -> bool:
        """Whether a decision on the span is about the claim. The same words may hold two facts."""
        if self.knows(span.claim_id):
            return self.latest(span.claim_id) == claim.id
        return span.reader != claim.reader and span.overlaps(claim.span)

    def meant_by(self, span: Span) -> list[Claim]:
        return [claim for claim in self.in_message(span.message_id) if self.means(span, claim)]

    def last_decision(self, mentions: Iterable[Claim], *kinds: str) -> Decision | None:
        about = (
            decision
            for claim in mentions
            for decision in self._decisions.get(claim.message_id, ())
            if decision.kind in kinds and self.means(decision.span, claim)
        )
        return max(about, key=lambda decision: decision.at, default=None)

    def is_forgotten(self, belief_id: str) -> bool:
        decision = self.last_decision(self.mentions(belief_id), "forget", "unforget")
        return decision is not None and decision.kind == "forget"

    def is_retracted(self, claim: Claim) -> bool:
        """A retraction is of one reader's claim, and never passes to another on the same words."""
        made = self._decisions.get(claim.message_id, ())
        own = [d for d in made if d.span.claim_id == claim.id and d.kind in ("retract", "keep")]
        return bool(own) and max(own, key=lambda decision: decision.at).kind == "retract"

    def is_settled(self, claim: Claim) -> bool:
        """Whether the person has confirmed or corrected the belief that the claim is part of."""
        mentions = self.mentions(self.belief_id(claim.id))
        return (
            any(each.reader == REMEMBERED and each.origin == "person" for each in mentions)
            or self.last_decision(mentions, *CORRECTIONS) is not None
            or any(made.by and self.means(made.by, claim) for made in self.replacements)
        )

    def kept_until(self, mentions: Iterable[Claim]) -> datetime | None:
        decision = self.last_decision(mentions, "keep")
        return decision.until if decision else None
