"""Gives the fold its verdicts. The judge is asked only about pairs on which the store has none."""

from collections.abc import Collection, Sequence
from functools import cached_property

from anamnesis.claims import Claim
from anamnesis.ledger.asides import aside_of
from anamnesis.ledger.judge import Pair
from anamnesis.ledger.model_work import Key, ModelWork
from anamnesis.ledger.state import Ledger
from anamnesis.records import Message, Verdict
from anamnesis.store import ledger, messages
from anamnesis.store.scope import Scope

LOT = 200
"""Claims whose verdicts are read in one query."""


class _Lot:
    """What the store holds on some claims that the fold is about to visit."""

    def __init__(self, scope: Scope, claims: Sequence[Claim]) -> None:
        self._scope, self._claims = scope, claims
        self.unvisited = {claim.id for claim in claims}
        stored = ledger.verdicts_on(scope, self.unvisited)
        self.verdicts = {(each.earlier, each.later): each for each in stored}

    @cached_property
    def messages(self) -> dict[str, Message]:
        return messages.by_id(self._scope, {claim.message_id for claim in self._claims})


class StoredVerdicts:
    def __init__(self, scope: Scope, held: Ledger, models: ModelWork) -> None:
        self._scope = scope
        self._held = held
        self._models = models
        self._lot = _Lot(scope, [])
        self.new: dict[Key, Verdict] = {}

    def __call__(
        self, earlier: Sequence[Claim], later: Claim, waiting: Collection[str]
    ) -> list[Verdict]:
        if earlier and later.id not in self._lot.unvisited:
            self._lot = _Lot(self._scope, [later, *self._next_of(waiting)])
        self._lot.unvisited.discard(later.id)
        return [self._verdict(claim, later) for claim in earlier]

    def _next_of(self, waiting: Collection[str]) -> list[Claim]:
        held = self._held.claims
        claims = [held[each] for each in waiting if each in held]
        return sorted(claims, key=lambda claim: claim.order)[:LOT]

    def _verdict(self, earlier: Claim, later: Claim) -> Verdict:
        key = earlier.id, later.id
        if stored := self._lot.verdicts.get(key):
            return stored
        given = self._models.given(key)
        self.new[key] = given or self._models.ask(Pair(earlier, later, self._aside(later)))
        return self.new[key]

    def _aside(self, claim: Claim) -> str:
        if claim.statement.english:  # The judge cannot read the rest of its message.
            return ""
        text = self._lot.messages[claim.message_id].text
        siblings = (
            each for each in self._held.in_message(claim.message_id) if each.reader == claim.reader
        )
        quotes = [(each.span.start, each.span.end) for each in siblings]
        return aside_of(text, (claim.span.start, claim.span.end), quotes)
