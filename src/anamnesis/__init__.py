"""A memory for AI assistants that knows what is still true and can show why."""

from typing import TYPE_CHECKING

from anamnesis.errors import (
    AnamnesisError,
    Cancelled,
    InvalidInput,
    ModelUnavailable,
    NotFound,
    OutcomeUnknown,
    StoreError,
    UnreadableHistory,
)
from anamnesis.records import Belief, ImportReport, Message

if TYPE_CHECKING:
    from anamnesis.memory import Memory

__all__ = [
    "AnamnesisError",
    "Belief",
    "Cancelled",
    "ImportReport",
    "InvalidInput",
    "Memory",
    "Message",
    "ModelUnavailable",
    "NotFound",
    "OutcomeUnknown",
    "StoreError",
    "UnreadableHistory",
]


def __getattr__(name: str) -> "type[Memory]":
    """`Memory` brings SQLAlchemy, and the command tunes the interpreter before importing that."""
    if name != "Memory":
        raise AttributeError(f"module 'anamnesis' has no attribute {name!r}")
    from anamnesis.memory import Memory

    return Memory


def __dir__() -> list[str]:
    return [*globals(), "Memory"]
