"""Routes that read the memory. Each takes the arguments of the `Memory` method of its name."""

from typing import Annotated

from fastapi import Body, Query

from anamnesis.records import (
    AuditEntry,
    Belief,
    Context,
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
from anamnesis.web.routing import ONLY_READS, CallersMemory, Page, Paging, router

api = router("asking")
When = Annotated[str | None, Query(description="Such as 2025-03-14, 2025-03 or 'last week'.")]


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
) -> Page[Belief]:
    """Newest first, or with a `query` the most relevant first."""
    found = memory.beliefs(
        as_of,
        known_at,
        include_ended,
        query=query,
        name=name,
        dimension=dimension,
        source=source,
        include_forgotten=include_forgotten,
        latest=latest,
    )
    return paging.of(found if query or latest else found[::-1])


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
def lineages(memory: CallersMemory, paging: Paging, query: str | None = None) -> Page[list[Belief]]:
    """Each belief with those that replaced it in turn. Those that have changed come first."""
    return paging.of(memory.lineages(query))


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
) -> Page[Hit]:
    hits = memory.search(
        query,
        paging.reach,
        since=since,
        until=until,
        source=source,
        role=role,
        conversation=conversation,
    )
    return paging.of(hits, is_whole=False)


@api.post("/recall", openapi_extra=ONLY_READS)
def recall(
    memory: CallersMemory,
    request: Annotated[str, Body()],
    limit: Annotated[int, Body()] = 5,
    budget: Annotated[int, Body()] = 400,
) -> Recall:
    return memory.recall(request, limit, budget)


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
) -> Page[Triple]:
    """Most mentioned first, or most relevant to a `query`. `entity` must be at either end."""
    found = memory.triples(as_of, known_at, query=query or None, entity=entity or None)
    return paging.of(found if query else sorted(found, key=lambda each: -each.mention_count))


@api.get("/timeline")
def timeline(
    memory: CallersMemory, paging: Paging, since: When = None, until: When = None
) -> Page[Month]:
    return paging.of(memory.timeline(since, until))


@api.get("/diff")
def diff(memory: CallersMemory, since: str, until: When = None) -> Diff:
    return memory.diff(since, until)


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
