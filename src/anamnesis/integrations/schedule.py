"""Upkeep beside a running server."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from anamnesis.errors import AnamnesisError

CHECK_SECONDS = 600
REST_HOURS = 24


@contextmanager
def repeating(work: Callable[[], object], seconds: float = CHECK_SECONDS) -> Iterator[None]:
    """The first run waits too, since a client starts a server for every short conversation."""
    stopped = threading.Event()

    def loop() -> None:
        while not stopped.wait(seconds):
            try:
                work()
            except AnamnesisError as error:
                logging.getLogger("anamnesis").warning("Upkeep failed: %s", error)

    threading.Thread(target=loop, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
