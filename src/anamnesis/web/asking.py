"""Routes that read the memory. Each takes the arguments of the `Memory` method of its name."""

import json
from typing import Annotated, Any

from fastapi import Body, Query, Request

from anamnesis.errors import InvalidInput
from anamnesis.records import (
    AuditEntry,
    Belief,
    Context,
    ConversationSummary,
    Diff,
    Finding,
    Hit,
    Month,
    Recall,
    Review,
    Scene,
    Stats,
    Transcript,
    Triple,
    Why,
)
from anamnesis.vocabulary import Dimension, Role
from anamnesis.web import listing
from anamnesis.web.routing import ONLY_READS, CallersMemory, Flag, MaybeText, Page, Paging, router

api = router("asking")
When = Annotated[str | None, Query(description="Such as 2025-03-14, 2025-03 or 'last week'.")]
SpaceName = Annotated[str | None, Query(description="If it is empty, only what is personal.")]
Words = Annotated[str | None, Query(description="Each must begin a word of the belief.")]
Filter = Annotated[str | None, Query(description="A JSON object, all of which must match.")]


def _parsed(metadata: str | None) -> Any:
    try:
        return metadata and json.loads(metadata)
    except (ValueError, RecursionError):
        raise InvalidInput("The metadata must be a JSON object.") from None


@api.get("/beliefs")
def beliefs(
    memory: CallersMemory,
    paging: Paging,
    query: str | None = None,
    name: str | None = None,
    dimension: Dimension | None = None,
    source: str | None = None,
    as_of: When = None,
    known_at: When = None,
    include_ended: bool = False,
    include_forgotten: bool = False,
    latest: int | None = None,
    space: SpaceName = None,
    metadata: Filter = None,
    conversation: str | None = None,
    words: Words = None,
    only: listing.State | None = None,
    order: listing.Order = "newest",
) -> Page[Belief]:
    """Newest first, or with a `query` the most relevant first."""
    found = memory.beliefs(
        as_of,
        known_at,
        include_ended or only is not None,
        query=query,
        name=name,
        dimension=dimension,
        source=source,
        include_forgotten=include_forgotten or only == "forgotten",
        latest=latest,
        space=space,
        metadata=_parsed(metadata),
        conversation=conversation,
    )
    return paging.of(listing.listed(found if query or latest else found[::-1], words, only, order))


@api.get("/beliefs/{belief_id}")
def belief(memory: CallersMemory, belief_id: str) -> Belief:
    return memory.why(belief_id).belief


@api.get("/beliefs/{belief_id}/why")
def why(memory: CallersMemory, belief_id: str) -> Why:
    return memory.why(belief_id)


@api.get("/beliefs/{belief_id}/scene")
def scene(memory: CallersMemory, belief_id: str, turns: int = 2) -> Scene:
    return memory.scene(belief_id, turns)


@api.get("/lineages")
def lineages(
    memory: CallersMemory,
    paging: Paging,
    query: str | None = None,
    known_at: When = None,
    space: SpaceName = None,
    words: Words = None,
) -> Page[list[Belief]]:
    """Each belief with those that replaced it in turn. Those that have changed come first."""
    found = memory.lineages(query, known_at=known_at, space=space)
    if words:
        matches = listing.with_words(words)
        found = [chain for chain in found if any(map(matches, chain))]
    return paging.of(found)


@api.get("/search")
def search(
    memory: CallersMemory,
    paging: Paging,
    query: str,
    since: When = None,
    until: When = None,
    source: str | None = None,
    role: Role | None = None,
    conversation: str | None = None,
    space: SpaceName = None,
    metadata: Filter = None,
) -> Page[Hit]:
    hits = memory.search(
        query,
        paging.reach,
        since=since,
        until=until,
        source=source,
        role=role,
        conversation=conversation,
        space=space,
        metadata=_parsed(metadata),
    )
    return paging.of(hits, is_whole=False)


@api.post("/recall", openapi_extra=ONLY_READS)
def recall(
    memory: CallersMemory,
    request: Annotated[str, Body()],
    limit: Annotated[int, Body()] = 5,
    budget: Annotated[int, Body()] = 400,
    space: MaybeText = None,
    renew: Flag = True,
) -> Recall:
    return memory.recall(request, limit, budget, space=space, renew=renew)


@api.get("/context")
def context(memory: CallersMemory, query: str, limit: int = 15) -> Context:
    return memory.context(query, limit)


@api.get("/triples")
def triples(
    memory: CallersMemory,
    paging: Paging,
    entity: str | None = None,
    as_of: When = None,
    known_at: When = None,
    query: str | None = None,
    space: SpaceName = None,
) -> Page[Triple]:
    """Most mentioned first, or most relevant to a `query`. `entity` must be at either end."""
    found = memory.triples(as_of, known_at, query=query or None, entity=entity or None, space=space)
    return paging.of(found if query else sorted(found, key=lambda each: -each.mention_count))


@api.get("/timeline")
def timeline(
    memory: CallersMemory, paging: Paging, since: When = None, until: When = None
) -> Page[Month]:
    return paging.of(memory.timeline(since, until))


@api.get("/diff")
def diff(memory: CallersMemory, since: str, until: When = None) -> Diff:
    return memory.diff(since, until)


@api.get("/conversations")
def conversations(
    memory: CallersMemory, paging: Paging, space: SpaceName = None, source: str | None = None
) -> Page[ConversationSummary]:
    """The latest first."""
    found = memory.conversations(paging.reach, space=space, source=source)
    return paging.of(found, is_whole=False)


@api.get("/messages/{message_id}")
def message(memory: CallersMemory, message_id: str, turns: int = 2) -> Transcript:
    return memory.message(message_id, turns)


@api.get("/user")
def user(memory: CallersMemory) -> str:
    return memory.user


@api.get("/users")
def users(request: Request, memory: CallersMemory, paging: Paging) -> Page[str]:
    """All of them for a service token, and else the caller alone."""
    is_service = request.scope["credential"].service
    return paging.of(memory.users(paging.reach) if is_service else [memory.user], is_whole=False)


@api.get("/conversations/{conversation:path}")
def conversation(memory: CallersMemory, conversation: str) -> Transcript:
    return memory.conversation(conversation)


@api.get("/review")
def review(memory: CallersMemory, limit: int = 10) -> Review:
    return memory.review(limit)


@api.get("/audit")
def audit(memory: CallersMemory, paging: Paging) -> Page[AuditEntry]:
    return paging.of(memory.audit(paging.reach), is_whole=False)


@api.get("/stats")
def stats(memory: CallersMemory) -> Stats:
    return memory.stats()


@api.get("/doctor")
def doctor(memory: CallersMemory) -> list[Finding]:
    return memory.doctor()
