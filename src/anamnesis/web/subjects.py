"""Routes for who is who, and for forgetting or erasing a whole subject."""

from typing import Annotated

from fastapi import Body

from anamnesis.records import About, Belief, Entity, Erasure, Profile
from anamnesis.web.routing import ONLY_READS, CallersMemory, Flag, Page, Paging, Text, router

api = router("subjects")
Kept = Annotated[list[str] | None, Body(description="Ids of beliefs and messages to leave out.")]


@api.get("/profile")
def profile(memory: CallersMemory, budget: int = 400) -> Profile:
    return memory.profile(budget)


@api.get("/entities")
def entities(memory: CallersMemory, paging: Paging) -> Page[Entity]:
    return paging.of(memory.entities())


@api.post("/entities/merge")
def merge_entities(memory: CallersMemory, first: Text, second: Text) -> None:
    memory.merge_entities(first, second)


@api.post("/entities/split")
def split_entity(memory: CallersMemory, entity: Text, name: Text) -> None:
    memory.split_entity(entity, name)


@api.post("/beliefs/{belief_id}/mark")
def mark(memory: CallersMemory, belief_id: str, intimate: Flag) -> Belief:
    return memory.mark(belief_id, intimate=intimate)


@api.post("/about", openapi_extra=ONLY_READS)
def about(memory: CallersMemory, subject: Text) -> About:
    return memory.about(subject)


@api.post("/about/forget")
def forget_about(memory: CallersMemory, subject: Text, keep: Kept = None) -> About:
    return memory.forget_about(subject, keep=keep or ())


@api.post("/about/restore")
def restore_about(memory: CallersMemory, subject: Text) -> About:
    return memory.restore_about(subject)


@api.post("/about/erase")
def erase_about(
    memory: CallersMemory,
    subject: Text,
    keep: Kept = None,
    keep_ended: Flag = False,
    dry_run: Flag = False,
) -> Erasure:
    return memory.erase_about(subject, keep=keep or (), keep_ended=keep_ended, dry_run=dry_run)


@api.delete("/secrets")
def erase_secrets(memory: CallersMemory) -> Erasure:
    return memory.erase_secrets()
