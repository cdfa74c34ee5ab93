"""The commands that move messages between spaces. Their claims follow, and are judged anew."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from anamnesis.errors import InvalidInput, no_such_space
from anamnesis.ledger import corrections
from anamnesis.ledger.drawing import Drawn, marked
from anamnesis.ledger.reviser import Edit
from anamnesis.store import ledger, messages, spaces


@dataclass(frozen=True)
class Place:
    """For each space, or None for no space, the ids of the messages that go there."""

    wanted: Mapping[str | None, Collection[str]]

    def apply(self, edit: Edit) -> None:
        for space, ids in self.wanted.items():
            spaces.place(edit.write, ids, space)
        ids = [message_id for each in self.wanted.values() for message_id in each]
        _mark_again(edit, ids)
        for message_id in ids:
            edit.write.audit("move", message_id)


@dataclass(frozen=True)
class MarkOlderClaims:
    """An older release drew claims with no intimate mark."""

    def apply(self, edit: Edit) -> None:
        _mark_again(edit, {claim.message_id for claim in edit.ledger.claims.values()})
        edit.write.set_counters(unmarked=False)
        edit.write.audit("mark")


def _mark_again(edit: Edit, message_ids: Collection[str]) -> None:
    claims = [claim for each in message_ids for claim in edit.ledger.in_message(each)]
    vectors = ledger.embeddings(edit.write, [claim.id for claim in claims])
    sources = messages.stored_by_id(edit.write, message_ids)
    drawn = marked(list(map(Drawn, claims, vectors)), sources, edit.embedder)
    edit.fold.mark([each.claim for each in drawn])


@dataclass(frozen=True)
class Rename:
    """With `merge`, the space `to` exists already, and takes in the other."""

    name: str
    to: str
    merge: bool

    def apply(self, edit: Edit) -> None:
        write, held = edit.write, edit.ledger
        self._check(edit)
        spaces.rename(write, self.name, self.to)
        spaces.place(write, spaces.message_ids(write, self.name), self.to)
        own = [claim for claim in held.claims.values() if claim.space == self.name]
        edit.fold.mark([replace(claim, space=self.to) for claim in own])
        moved_in = [claim for claim in held.claims.values() if held.space_of(claim) == self.name]
        for belief_id in {held.belief_id(claim.id) for claim in moved_in}:
            corrections.mark(edit.fold, "move", belief_id, space=self.to)
        write.audit("rename_space")

    def _check(self, edit: Edit) -> None:
        if not spaces.exists(edit.write, self.name):
            raise no_such_space(self.name)
        if self.name == self.to:
            raise InvalidInput("The two spaces are the same.")
        is_taken = spaces.exists(edit.write, self.to)
        if self.merge and not is_taken:
            raise no_such_space(self.to)
        if is_taken and not self.merge:
            raise InvalidInput(f"There is a space {self.to!r} already. Merge the two instead.")
