"""What every reader gives back."""

from dataclasses import dataclass, field
from typing import Literal

from anamnesis.claims import Statement
from anamnesis.records import Message


@dataclass(frozen=True)
class Reading:
    """`upto` is how far into the message the reader came, if it reads in parts.

    `chance` is how likely the local reader thought it that the message holds any fact.
    `after` are the ids of the turns before it, which that reader saw too.
    """

    message: Message
    statements: list[Statement] = field(default_factory=list)
    is_foreign: bool = False
    upto: int | None = None
    chance: float | None = None
    after: tuple[str, ...] = ()

    @property
    def result(self) -> Literal["read", "partly", "not_english"]:
        if self.is_foreign:
            return "not_english"
        return "read" if self.upto in (None, len(self.message.text)) else "partly"
