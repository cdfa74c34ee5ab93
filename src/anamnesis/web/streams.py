"""Routes that take or give more than one JSON value: chat and downloads."""

import json
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import anyio
from fastapi import Body, Request
from fastapi.encoders import jsonable_encoder
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.responses import FileResponse, StreamingResponse
from starlette.types import Receive, Scope, Send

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
Text = Annotated[str, Body()]
Conversation = Annotated[str | None, Body(description="Leave it out to begin one.")]


class _Lines(StreamingResponse):
    """Closes its source if the caller leaves, which Starlette leaves to the garbage collector."""

    def __init__(self, lines: Generator[str]) -> None:
        super().__init__(lines, media_type=LINES)
        self._lines = lines

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            with anyio.CancelScope(shield=True):
                await run_in_threadpool(self._lines.close)


def json_lines(events: Generator[dict[str, Any]]) -> StreamingResponse:
    def encoded() -> Generator[str]:
        try:
            with closing(events):
                for event in events:
                    yield json.dumps(jsonable_encoder(event)) + "\n"
        except AnamnesisError as error:
            yield json.dumps(body_of(status_of(error), str(error))) + "\n"

    return _Lines(encoded())


def _turn(
    request: Request, memory: Memory, text: str, name: str | None
) -> Generator[str | ChatTurn]:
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
    return json_lines(_events(_turn(request, memory, text, conversation)))


def _events(pieces: Generator[str | ChatTurn]) -> Generator[dict[str, Any]]:
    with closing(pieces):
        for piece in pieces:
            yield {"text" if isinstance(piece, str) else "turn": piece}


@api.post("/demo")
def demo(memory: CallersMemory) -> ImportReport:
    """Imports the invented example."""
    return memory.import_history(EXAMPLE)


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
