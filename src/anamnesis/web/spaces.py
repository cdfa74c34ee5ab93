"""Routes for spaces. A name can hold slashes, so it travels in the query or the body."""

from anamnesis.records import Belief, Brief, Erasure, Space
from anamnesis.web.routing import CallersMemory, MaybeText, Text, router

api = router("spaces")


@api.get("/spaces")
def spaces(memory: CallersMemory) -> list[Space]:
    return memory.spaces()


@api.get("/brief")
def brief(memory: CallersMemory, space: str, budget: int = 1000) -> Brief:
    return memory.brief(space, budget)


@api.post("/spaces/rename")
def rename_space(memory: CallersMemory, space: Text, to: Text) -> None:
    memory.rename_space(space, to)


@api.post("/spaces/merge")
def merge_spaces(memory: CallersMemory, space: Text, into: Text) -> None:
    memory.merge_spaces(space, into)


@api.delete("/spaces")
def erase_space(memory: CallersMemory, space: str, dry_run: bool = False) -> Erasure:
    return memory.erase_space(space, dry_run=dry_run)


@api.post("/beliefs/{belief_id}/move")
def move(memory: CallersMemory, belief_id: str, space: MaybeText = None) -> Belief:
    """With no `space`, it becomes personal."""
    return memory.move(belief_id, space)


@api.post("/spaces/move-conversation")
def move_conversation(memory: CallersMemory, conversation: Text, space: MaybeText = None) -> None:
    memory.move_conversation(conversation, space)
