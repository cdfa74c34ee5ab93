"""Gives up a stream that has stalled.

A time-out on the socket would not do, since a loaded server keeps sending pings.
"""

import threading
from collections.abc import Iterator
from queue import Empty, SimpleQueue

from anamnesis.providers.api import BadReply, ToolCall

STALL_SECONDS = 55
"""Under a minute, and as near it as may be: a local model loads before it says anything."""


def watched(pieces: Iterator[str | ToolCall]) -> Iterator[str | ToolCall]:
    """An empty piece is a sign of progress too. A stall is not retried, since someone waits."""
    arrived: SimpleQueue[str | ToolCall | Exception | None] = SimpleQueue()
    abandoned = threading.Event()

    def receive() -> None:
        try:
            for piece in pieces:
                if abandoned.is_set():
                    return
                arrived.put(piece)
            arrived.put(None)
        except Exception as error:  # It is raised again in the caller's thread.
            arrived.put(error)

    threading.Thread(target=receive, daemon=True).start()
    try:
        while (item := arrived.get(timeout=STALL_SECONDS)) is not None:
            if isinstance(item, Exception):
                raise item
            yield item
    except Empty:
        raise BadReply(f"the model sent nothing for {STALL_SECONDS:g} seconds") from None
    finally:
        abandoned.set()
