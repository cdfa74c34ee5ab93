"""The methods of `Memory` with which the person has the last word."""

from anamnesis import arguments
from anamnesis.memory.wiring import Wiring, parts
from anamnesis.records import (
    Belief,
    Erasure,
)


class Correcting(Wiring):
    def forget(self, belief_id: str) -> Belief:
        """Hides a belief until it is restored."""
        return self._belief(self._revise(lambda fold: parts.decisions.forget(fold, belief_id)))

    def restore(self, belief_id: str) -> Belief:
        """Undoes a forget, or else a wrong replacement or dispute."""
        return self._belief(self._revise(lambda fold: parts.decisions.restore(fold, belief_id)))

    def replace(self, belief_id: str, by: str) -> Belief:
        """Ends a belief in favour of a later one that is already held. Returns the ended one."""
        return self._belief(self._revise(lambda fold: parts.decisions.replace(fold, belief_id, by)))

    def erase(self, belief_id: str) -> Erasure:
        """Destroys a belief and the words that it quotes, for good."""
        store, embedder = self._store, self._embedder()
        return self._scrubbed(
            self._revise(lambda f: parts.erasing.erase_belief(f, store, embedder, belief_id))
        )

    def erase_conversation(self, conversation: str) -> Erasure:
        """Destroys a conversation's messages, and the beliefs that rest on them alone."""
        name = arguments.text(conversation, "conversation")
        return self._scrubbed(
            self._revise(lambda f: parts.erasing.erase_conversation(f, self._store, name))
        )

    def erase_user(self) -> Erasure:
        """Destroys all that the store holds on this user."""
        return self._scrubbed(self._store.write(parts.erasing.erase_user))
