"""Lets a caller that must not wait rule out the download of a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

may_download = ContextVar("may_download", default=True)


@contextmanager
def without_downloads() -> Iterator[None]:
    """A model that is missing is then unavailable."""
    before = may_download.set(False)
    try:
        yield
    finally:
        may_download.reset(before)
