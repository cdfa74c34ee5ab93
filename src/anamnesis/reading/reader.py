"""What a reader is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from anamnesis.claims import Statement
from anamnesis.records import Message


@dataclass(frozen=True)
class Page:
    """A message to read, and how the person's turns before it begin, oldest first."""

    message: Message
    earlier: Sequence[str] = ()


@dataclass(frozen=True)
class Reading:
    result: Literal["read", "not_english"] = "read"
    statements: list[Statement] = field(default_factory=list)


class Reader(Protocol):
    name: str

    def read(self, pages: Sequence[Page]) -> list[Reading]: ...

    def label(self, message: Message) -> Statement:
        """The whole message as one statement, in its own words."""
