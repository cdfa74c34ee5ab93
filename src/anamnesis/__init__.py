"""A memory for AI assistants that knows what is still true and can show why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from anamnesis.errors import (
    AnamnesisError,
    Cancelled,
    Forbidden,
    InvalidInput,
    ModelUnavailable,
    NotFound,
    OutcomeUnknown,
    StoreError,
    UnreadableHistory,
)
from anamnesis.records import Belief, ImportReport, Message

if TYPE_CHECKING:
    from anamnesis.asynchronous import AsyncMemory
    from anamnesis.memory import Memory
    from anamnesis.remote import connect

__all__ = [
    "AnamnesisError",
    "AsyncMemory",
    "Belief",
    "Cancelled",
    "Forbidden",
    "ImportReport",
    "InvalidInput",
    "Memory",
    "Message",
    "ModelUnavailable",
    "NotFound",
    "OutcomeUnknown",
    "StoreError",
    "UnreadableHistory",
    "connect",
]


_LATE = {"Memory": "memory", "AsyncMemory": "asynchronous", "connect": "remote"}


def __getattr__(name: str) -> Any:
    """These bring SQLAlchemy, and the command tunes the interpreter before importing that."""
    if name not in _LATE:
        raise AttributeError(f"module 'anamnesis' has no attribute {name!r}")
    return getattr(import_module(f"anamnesis.{_LATE[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_LATE]
