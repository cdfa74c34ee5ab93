"""Chooses which hand-offs outlive a merge.

A hand-off repeats its conversation, and has a new id each time that the session goes on. So one
store's hand-off can hold what the other store has erased, and is kept only if that erased nothing.
"""

from collections.abc import Sequence

from anamnesis.claims import HANDOFF
from anamnesis.index.indexing import add_messages, sift
from anamnesis.ledger.reviser import Reviser
from anamnesis.privacy.erasure import EraseMessages
from anamnesis.store import messages, tombstones
from anamnesis.store.messages import StoredMessage
from anamnesis.text import ERASED


class Handoffs:
    """Make it before anything is merged. Both sets hold conversations."""

    def __init__(self, reviser: Reviser) -> None:
        self._reviser, store = reviser, reviser.store
        self._tombstones = store.read(tombstones.every)
        self._theirs: list[StoredMessage] = []
        self._erased_here = store.read(lambda scope: messages.holding(scope, [ERASED]))
        self.erased_there: set[str] = set()

    def note(self, lot: Sequence[StoredMessage]) -> None:
        """For each lot of the other store's messages."""
        self._theirs += [each for each in lot if each.message.source == HANDOFF]
        for message in (each.message for each in lot):
            if ERASED in message.text:
                self.erased_there.add(message.conversation)
            if tombstones.covers(self._tombstones, message):
                self._erased_here.add(message.conversation)

    def settle(self) -> None:
        store, theirs = self._reviser.store, {each.message.id for each in self._theirs}
        ours = store.read(lambda scope: messages.in_conversations(scope, self.erased_there))
        if doomed := [e.id for e in ours if e.source == HANDOFF and e.id not in theirs]:
            self._reviser.revise(EraseMessages(doomed))
        safe = [each for each in self._theirs if each.message.conversation not in self._erased_here]
        new, _ = store.read(lambda scope: sift(scope, safe))
        add_messages(store, new, self._reviser.embedder)
