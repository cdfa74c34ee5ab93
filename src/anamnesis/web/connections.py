"""Keeps connections that send nothing from using up the server's file descriptors."""

import asyncio
import socket
import sys
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.h11_impl import H11Protocol

BACKLOG = 1024
ACCEPTED_AT_ONCE = 32
"""Asyncio accepts this many before any can be shed, and does not recover from running out."""
HEADER_SECONDS = 20
"""A connection has this long to send the headers of each request."""
MOST_DESCRIPTORS = 8192


def _descriptors() -> int:
    """Raises this process's limit where that is allowed, and returns it."""
    if sys.platform == "win32":
        return 512  # What `select` can watch there.
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MOST_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, MOST_DESCRIPTORS)
    if soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return min(resource.getrlimit(resource.RLIMIT_NOFILE)[0], wanted)


def _shedding(most: int) -> type[H11Protocol]:
    idle: dict[H11Protocol, asyncio.TimerHandle] = {}

    class Shedding(H11Protocol):
        """Closes a connection that is idle for long, or the longest idle if there are too many."""

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._begin_idling()
            if len(self.connections) > most:
                oldest = next(iter(idle))
                idle.pop(oldest).cancel()
                oldest.transport.abort()

        def handle_events(self) -> None:
            super().handle_events()
            if self.cycle and not self.cycle.response_complete:
                self._stop_idling()

        def on_response_complete(self) -> None:
            self._begin_idling()
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            self._stop_idling()
            super().connection_lost(exc)

        def _begin_idling(self) -> None:
            self._stop_idling()
            if self in self.connections:
                idle[self] = self.loop.call_later(HEADER_SECONDS, self.transport.close)

        def _stop_idling(self) -> None:
            if timer := idle.pop(self, None):
                timer.cancel()

    return Shedding


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        config = uvicorn.Config(
            app,
            http=_shedding(_descriptors() // 2),  # The store and the models need the others.
            backlog=ACCEPTED_AT_ONCE,
            access_log=False,
            log_level="warning",
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # Asyncio has one setting for the kernel's queue and for how many it accepts at once.
        for listener in sockets or ():
            listener.listen(BACKLOG)
