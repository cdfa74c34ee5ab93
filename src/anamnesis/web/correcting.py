"""Routes that change the memory, or the assistant's identity."""

from typing import Annotated, Any

from fastapi import Body

from anamnesis.errors import NotFound
from anamnesis.records import (
    Addition,
    Belief,
    Consolidation,
    Erasure,
    IdentityVersion,
    ImportReport,
    Message,
    Portrait,
    UnreadBatch,
)
from anamnesis.vocabulary import Origin, Role, Target
from anamnesis.web.routing import CallersMemory, Flag, MaybeText, Page, Paging, Text, router

api = router("correcting")
Metadata = Annotated[dict[str, Any] | None, Body(description="Filters search and beliefs.")]


@api.post("/beliefs")
def remember(
    memory: CallersMemory,
    text: Text,
    at: MaybeText = None,
    replaces: MaybeText = None,
    origin: Annotated[Origin, Body()] = "person",
    space: MaybeText = None,
    metadata: Metadata = None,
) -> Belief:
    return memory.remember(text, at, replaces, origin=origin, space=space, metadata=metadata)


@api.post("/beliefs/{belief_id}/forget")
def forget(memory: CallersMemory, belief_id: str) -> Belief:
    return memory.forget(belief_id)


@api.post("/beliefs/{belief_id}/restore")
def restore(memory: CallersMemory, belief_id: str) -> Belief:
    return memory.restore(belief_id)


@api.post("/beliefs/{belief_id}/confirm")
def confirm(memory: CallersMemory, belief_id: str) -> Belief:
    return memory.confirm(belief_id)


@api.post("/beliefs/{belief_id}/replace")
def replace(memory: CallersMemory, belief_id: str, by: Text) -> Belief:
    return memory.replace(belief_id, by)


@api.delete("/beliefs/{belief_id}")
def erase(
    memory: CallersMemory,
    belief_id: str,
    echoes: bool = False,
    keep_ended: bool = False,
    dry_run: bool = False,
) -> Erasure:
    return memory.erase(belief_id, echoes=echoes, keep_ended=keep_ended, dry_run=dry_run)


@api.delete("/conversations/{conversation:path}")
def erase_conversation(memory: CallersMemory, conversation: str, dry_run: bool = False) -> Erasure:
    return memory.erase_conversation(conversation, dry_run=dry_run)


@api.delete("/users/{user:path}")
def erase_user(memory: CallersMemory, user: str) -> Erasure:
    """Destroys the caller's whole memory and its tokens. The name only confirms it."""
    if user != memory.user:
        raise NotFound("That is not the name of this credential's user.")
    return memory.erase_user()


@api.post("/messages")
def add_message(
    memory: CallersMemory,
    text: Text,
    role: Annotated[Role, Body()] = "user",
    conversation: Text = "default",
    at: MaybeText = None,
    speaker: MaybeText = None,
    read: Flag = True,
    space: MaybeText = None,
    metadata: Metadata = None,
) -> Message:
    return memory.add_message(
        text, role, conversation, at, speaker=speaker, read=read, space=space, metadata=metadata
    )


@api.post("/additions")
def add(
    memory: CallersMemory,
    messages: Annotated[list[dict[str, Any]], Body()],
    conversation: Text = "default",
    space: MaybeText = None,
    metadata: Metadata = None,
    at: MaybeText = None,
    wait: Flag = True,
) -> Addition:
    return memory.add(messages, conversation, space, metadata, at, wait)


@api.post("/consolidate")
def consolidate(memory: CallersMemory, dry_run: Flag = False) -> Consolidation:
    return memory.consolidate(dry_run=dry_run)


@api.post("/reread")
def reread(
    memory: CallersMemory, dry_run: Flag = False, max_cost: Annotated[float | None, Body()] = None
) -> ImportReport:
    return memory.reread(dry_run=dry_run, max_cost=max_cost)


@api.get("/unread")
def get_unread_batch(memory: CallersMemory) -> UnreadBatch | None:
    return memory.unread_batch()


@api.post("/unread/{batch_id}")
def submit_claims(
    memory: CallersMemory,
    batch_id: str,
    claims: Annotated[list[dict[str, Any]], Body(embed=True)],
    retract: Annotated[list[str] | None, Body()] = None,
) -> ImportReport:
    return memory.submit_claims(batch_id, claims, retract=retract or ())


@api.get("/self", name="self")
def self_(memory: CallersMemory) -> Portrait:
    return memory.self()


@api.post("/reflect")
def reflect(
    memory: CallersMemory,
    concepts: Annotated[list[dict[str, str]], Body()],
    session_summary: MaybeText = None,
    auto_promote: Flag = False,
) -> str:
    return memory.reflect(concepts, session_summary, auto_promote)


@api.post("/anchor")
def anchor(memory: CallersMemory, target: Annotated[Target, Body()], content: Text) -> str:
    return memory.anchor(target, content)


@api.put("/identity/{target}")
def rewrite_identity(
    memory: CallersMemory, target: Target, text: Text, base: MaybeText = None
) -> str:
    """`base` is the text that was edited. Changes made since are kept, or the answer is 409."""
    return memory.identity.rewrite(target, text, base=base)


@api.get("/identity/history")
def identity_history(
    memory: CallersMemory, paging: Paging, target: Target | None = None
) -> Page[IdentityVersion]:
    return paging.of(memory.identity.history(target, paging.reach), is_whole=False)


@api.post("/identity/history/{version}/restore")
def restore_identity(memory: CallersMemory, version: int) -> str:
    return memory.identity.restore(version)
