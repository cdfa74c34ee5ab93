"""What REST's routes share: the caller's memory, paging, and idempotent writes."""

import hashlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import APIRouter, Body, Depends, Header, Query, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from anamnesis.admin.access import StoredReply
from anamnesis.errors import AnamnesisError
from anamnesis.memory import Memory
from anamnesis.web.failures import EXPECTED, Failure
from anamnesis.web.guard import UPLOADS
from anamnesis.web.site import site_of

T = TypeVar("T")
Handler = Callable[[Request], Awaitable[Response]]
ONLY_READS = {"x-only-reads": True}
"""Marks a POST that changes nothing. It is one so that the person's words stay out of URLs."""


async def _memory(request: Request) -> Memory:
    return site_of(request).memory_of(request.scope["credential"])


CallersMemory = Annotated[Memory, Depends(_memory)]
Text = Annotated[str, Body(embed=True)]
MaybeText = Annotated[str | None, Body(embed=True)]
Flag = Annotated[bool, Body(embed=True)]


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    total: int | None
    next_offset: int | None


@dataclass(frozen=True)
class PageRequest:
    limit: int
    offset: int

    @property
    def reach(self) -> int:
        """One more than is shown, which tells whether there is a next page."""
        return self.offset + self.limit + 1

    def of(self, found: Sequence[T], *, is_whole: bool = True) -> Page[T]:
        end = self.offset + self.limit
        total = len(found) if is_whole else None
        return Page(list(found[self.offset : end]), total, end if len(found) > end else None)


async def _page_request(
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    offset: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
) -> PageRequest:
    return PageRequest(limit, offset)


Paging = Annotated[PageRequest, Depends(_page_request)]


async def _idempotency(
    idempotency_key: Annotated[
        str | None,
        Header(max_length=200, description="A repeat within a day gets the first reply."),
    ] = None,
) -> None:
    """Puts the header into the OpenAPI document. `_Route` acts on it."""


class _Route(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        self._writes = "GET" not in options["methods"] and options["openapi_extra"] != ONLY_READS
        if self._writes:
            options["dependencies"] = [*options["dependencies"], Depends(_idempotency)]
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Callable[[Request], Any]:
        handler = super().get_route_handler()

        async def write(request: Request) -> Response:
            if request.scope["credential"].read_only:
                raise HTTPException(403, "This credential may only read.")
            if request.scope["path"] == UPLOADS:  # A second import of a file adds nothing anyway.
                return await handler(request)
            await request.body()  # A slow sender must not hold a place among the writers.
            key = request.headers.get("idempotency-key")
            async with site_of(request).writing:
                return await (_once(handler, request, key) if key else handler(request))

        return write if self._writes else handler


async def _once(handler: Handler, request: Request, key: str) -> Response:
    keyring, user = site_of(request).keyring, request.scope["credential"].user
    asked = repr((request.method, request.scope["path"], request.scope["query_string"]))
    digest = hashlib.sha256(asked.encode() + await request.body()).hexdigest()
    if given := await run_in_threadpool(keyring.reserve, user, key, digest):
        return _repeated(given, digest)
    try:
        response = await handler(request)
    except EXPECTED as error:
        if not isinstance(error, AnamnesisError) or error.may_retry:
            await run_in_threadpool(keyring.settle, user, key, None)
        raise
    body = getattr(response, "body", None)
    await run_in_threadpool(keyring.settle, user, key, response.status_code, body)
    return response


def _repeated(given: StoredReply, digest: str) -> Response:
    if given.request != digest:
        raise HTTPException(422, "This Idempotency-Key was used for another request.")
    if given.status is None:
        raise HTTPException(409, "The first request with this key is running, or failed partway.")
    if given.body is None:
        raise HTTPException(410, "This was done once. Its reply was streamed, or has been erased.")
    return Response(given.body, given.status, {"Idempotent-Replayed": "true"}, "application/json")


def router(tag: str) -> APIRouter:
    return APIRouter(
        prefix="/api/v1",
        tags=[tag],
        route_class=_Route,
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={"4XX": {"model": Failure}, 503: {"model": Failure}},
        generate_unique_id_function=lambda route: route.name,
    )
