"""Routes for work that outlives a request: uploads, and the jobs that store and read them."""

import threading
from collections.abc import Generator
from queue import SimpleQueue
from typing import Annotated, Any, Literal

import anyio
from fastapi import Body, Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import StreamingResponse

from anamnesis.errors import AnamnesisError
from anamnesis.memory import Memory
from anamnesis.records import Job
from anamnesis.web.failures import body_of, status_of
from anamnesis.web.routing import CallersMemory, Page, Paging, router
from anamnesis.web.streams import json_lines

api = router("jobs")
_BINARY = {
    "requestBody": {
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    }
}
Event = dict[str, Any]


@api.post("/imports", response_class=StreamingResponse, openapi_extra=_BINARY)
async def import_history(
    request: Request,
    memory: CallersMemory,
    read: bool = True,
    space: str | None = None,
    max_cost: float | None = None,
) -> StreamingResponse:
    """The body is the file. JSON Lines follow: `{"progress"}`, then `{"report"}` or an error.

    The `Location` header names the job, which goes on if the caller leaves.
    """
    try:
        with memory.jobs.upload() as path:
            async with await anyio.open_file(path, "wb") as file:
                async for chunk in request.stream():
                    await file.write(chunk)
            job = await run_in_threadpool(
                memory.jobs.start, "import", path.parent, read=read, max_cost=max_cost, space=space
            )
    except OSError as error:
        raise HTTPException(507, f"The server cannot hold the file: {error.strerror}.") from error
    response = json_lines(_watched(memory, job))
    response.headers["Location"] = f"/api/v1/jobs/{job.id}"
    return response


def _watched(memory: Memory, job: Job) -> Generator[Event]:
    events: SimpleQueue[Event] = SimpleQueue()

    def progress(stage: str, done: int, total: int | None) -> None:
        events.put({"progress": {"stage": stage, "done": done, "total": total}})

    def watch() -> None:
        last: Event = body_of(500, "The import failed. See the server's log.")
        try:
            last = {"report": memory.jobs.watch(job.id, progress).report}
        except AnamnesisError as error:
            last = body_of(status_of(error), str(error))
        finally:
            events.put(last)
            events.put({})

    progress("indexing", 0, None)
    threading.Thread(target=watch, daemon=True).start()
    return (event for event in iter(events.get, {}))


@api.get("/jobs")
def jobs(memory: CallersMemory, paging: Paging) -> Page[Job]:
    """Newest first."""
    return paging.of(memory.jobs.list(paging.reach), is_whole=False)


@api.post("/jobs", status_code=202)
def start_job(
    memory: CallersMemory,
    kind: Annotated[Literal["read", "reread", "consolidate"], Body()],
    max_cost: Annotated[float | None, Body()] = None,
) -> Job:
    return memory.jobs.start(kind, max_cost=max_cost)


@api.get("/jobs/{job_id}")
def job(memory: CallersMemory, job_id: str) -> Job:
    return memory.jobs.get(job_id)


@api.post("/jobs/{job_id}/cancel")
def cancel_job(memory: CallersMemory, job_id: str) -> Job:
    return memory.jobs.cancel(job_id)
