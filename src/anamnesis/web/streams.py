"""Routes that take or give more than one JSON value: chat, uploads and downloads."""

import json
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import anyio
from fastapi import Body, Request
from fastapi.encoders import jsonable_encoder
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, StreamingResponse

from anamnesis import ids
from anamnesis.chat import Agent, ChatTurn
from anamnesis.errors import AnamnesisError
from anamnesis.example import EXAMPLE
from anamnesis.memory import Memory
from anamnesis.records import ImportReport
from anamnesis.web.failures import body_of, status_of
from anamnesis.web.routing import CallersMemory, router
from anamnesis.web.site import site_of

api = router("streams")
LINES = "application/x-ndjson"
_BINARY = {
    "requestBody": {
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    }
}
Text = Annotated[str, Body()]
Conversation = Annotated[str | None, Body(description="Leave it out to begin one.")]


def _lines(events: Iterator[dict[str, Any]]) -> StreamingResponse:
    def encoded() -> Iterator[str]:
        try:
            yield from (json.dumps(jsonable_encoder(each)) + "\n" for each in events)
        except AnamnesisError as error:
            yield json.dumps(body_of(status_of(error), str(error))) + "\n"

    return StreamingResponse(encoded(), media_type=LINES)


def _turn(
    request: Request, memory: Memory, text: str, name: str | None
) -> Iterator[str | ChatTurn]:
    return Agent(memory, site_of(request).llm).turn(text, name or f"chat-{ids.fresh()}")


@api.post("/chat")
def chat(
    request: Request, memory: CallersMemory, text: Text, conversation: Conversation = None
) -> ChatTurn:
    *_, turn = _turn(request, memory, text, conversation)
    assert isinstance(turn, ChatTurn)
    return turn


@api.post("/chat/stream", response_class=StreamingResponse)
def chat_stream(
    request: Request, memory: CallersMemory, text: Text, conversation: Conversation = None
) -> StreamingResponse:
    """JSON Lines: `{"text"}` for each piece of the reply, then `{"turn"}` or `{"error"}`."""
    pieces = _turn(request, memory, text, conversation)
    return _lines({"text" if isinstance(each, str) else "turn": each} for each in pieces)


@api.post("/demo")
def demo(memory: CallersMemory) -> ImportReport:
    """Imports the invented example."""
    return memory.import_history(EXAMPLE)


@api.post("/imports", response_class=StreamingResponse, openapi_extra=_BINARY)
async def import_history(
    request: Request, memory: CallersMemory, read: bool = True
) -> StreamingResponse:
    """The body is the file. JSON Lines follow: `{"progress"}`, then `{"report"}` or an error."""
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(TemporaryDirectory()))
        try:
            async with await anyio.open_file(folder / "conversations.json", "wb") as file:
                async for chunk in request.stream():
                    await file.write(chunk)
        except OSError as error:
            raise HTTPException(
                507, f"The server cannot hold the file: {error.strerror}."
            ) from error
        events: SimpleQueue[dict[str, Any]] = SimpleQueue()
        # In a thread of its own, it goes on if the browser leaves.
        work = (memory, folder, read, events, cleanup.pop_all())
        threading.Thread(target=_import, args=work, daemon=True).start()
    return _lines(iter(events.get, {}))


def _import(
    memory: Memory,
    folder: Path,
    read: bool,
    events: SimpleQueue[dict[str, Any]],
    cleanup: ExitStack,
) -> None:
    def progress(stage: str, done: int, total: int | None) -> None:
        events.put({"progress": {"stage": stage, "done": done, "total": total}})

    def placeless(text: str) -> str:
        return text.replace(str(folder / "conversations.json"), "The file").replace(
            str(folder), "the file"
        )

    last: dict[str, Any] = body_of(500, "The import failed. See the server's log.")
    try:
        with cleanup:
            # A folder is never taken for a dump, which could write to other users.
            report = memory.import_history(folder, read, progress=progress)
        report.problems[:] = map(placeless, report.problems)
        last = {"report": report}
    except AnamnesisError as error:
        message = placeless(str(error))
        last = body_of(status_of(error), message[0].upper() + message[1:])
    finally:
        events.put(last)
        events.put({})


@api.get("/export")
def export(memory: CallersMemory) -> dict[str, Any]:
    """The content of `belief_graph.json` and `conversations_index.json`, by name."""
    with TemporaryDirectory() as folder:
        return {each.stem: json.loads(each.read_bytes()) for each in memory.export(folder)}


@api.get("/dump", response_class=FileResponse)
def dump(memory: CallersMemory) -> FileResponse:
    """The caller's backup, which `anamnesis import` reads."""
    folder = TemporaryDirectory()
    memory.dump(path := Path(folder.name, "anamnesis-dump.jsonl"))
    return FileResponse(
        path, media_type=LINES, filename=path.name, background=BackgroundTask(folder.cleanup)
    )
