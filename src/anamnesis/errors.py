"""Every expected failure. Each message names its cause and, where there is one, the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class AnamnesisError(Exception):
    """The base of every expected failure."""

    may_retry = True
    """False if the call may have stored something, which a second call would store again."""


class InvalidInput(AnamnesisError):
    """An argument or a setting cannot be used. Nothing was changed."""


class Conflict(InvalidInput):
    """Someone else has changed the same lines since the edit began."""


class NotFound(AnamnesisError):
    """No belief or conversation of this user has that id."""


class Forbidden(AnamnesisError):
    """The token is not known, or may not do that."""


class UnreadableHistory(AnamnesisError):
    """A file is missing, damaged or in no known format."""


class ModelUnavailable(AnamnesisError):
    """A model could not be downloaded or loaded."""


class StoreError(AnamnesisError):
    """The store could not be opened, read or written. What it held is whole."""


class Cancelled(AnamnesisError):
    """The work was stopped on purpose, by a cancellation or by the erasure of its user."""


class OutcomeUnknown(StoreError):
    """The store was lost during a commit, so the write may have been made. Look before retrying."""

    may_retry = False


@contextmanager
def after_storing() -> Iterator[None]:
    """For the steps that follow the storing of a message."""
    try:
        yield
    except AnamnesisError as error:
        if error.may_retry:
            error.args = (f"The message is stored, so do not send it again. After that: {error}",)
            error.may_retry = False
        raise


def no_such_belief(belief_id: object) -> NotFound:
    return NotFound(
        f"No belief has the id {str(belief_id)[:40]!r}. It may have been erased, or be another "
        "user's. `anamnesis beliefs` lists the ids."
    )


def no_such_space(name: str) -> NotFound:
    return NotFound(f"No space is called {name[:80]!r}. `anamnesis spaces` lists them.")
