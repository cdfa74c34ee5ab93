"""A memory for AI assistants that knows what is still true and can show why."""

from anamnesis.errors import (
    AnamnesisError,
    InvalidInput,
    ModelUnavailable,
    NotFound,
    OutcomeUnknown,
    StoreError,
    UnreadableHistory,
)
from anamnesis.memory import Memory
from anamnesis.records import Belief, ImportReport, Message

__all__ = [
    "AnamnesisError",
    "Belief",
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
