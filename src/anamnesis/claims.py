"""The ledger's entries, which the reader, revision and the store share."""

import zlib
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from anamnesis.vocabulary import PERSON, Dimension, Origin

OBSERVER = "ops"
"""The reader of the system's findings on its own cluster."""
CONSOLIDATOR = "consolidation"
"""The reader of habits. All the claims of one habit share a text, drawn from any of them."""


@dataclass(frozen=True, slots=True)
class Span:
    """Characters of a message's text, and the claim that quotes them if one does."""

    message_id: str
    start: int
    end: int
    reader: str = ""
    claim_id: str = ""

    def overlaps(self, other: "Span") -> bool:
        same_message = self.message_id == other.message_id
        return same_message and self.start < other.end and other.start < self.end

    def checksum(self, text: str) -> int:
        return zlib.crc32(text[self.start : self.end].encode())


@dataclass(frozen=True, slots=True)
class StatedDate:
    """The year, month or day that a statement names, from `start` up to `end`."""

    kind: Literal["since", "in", "until"]
    start: datetime
    end: datetime


@dataclass(frozen=True, slots=True)
class Statement:
    """What a reader makes of one span of a message."""

    start: int
    end: int
    text: str
    dimension: Dimension
    confidence: float
    subject: str = PERSON
    relation: str | None = None
    object: str | None = None
    project: str | None = None
    wording: str | None = None
    """The relation in the reader's own words."""
    english: str | None = None
    stated: StatedDate | None = None

    @property
    def meaning(self) -> str:
        """What the local models, which know only English, are given."""
        return self.english or self.text


@dataclass(frozen=True, slots=True)
class Claim:
    """A statement with its place in the record. The first claim of a belief gives it its id."""

    id: str
    message_id: str
    at: datetime
    position: int
    origin: Origin
    reader: str
    checksum: int
    """Of the quote, by which `doctor` knows that the message still holds it."""
    statement: Statement

    @property
    def span(self) -> Span:
        return Span(self.message_id, self.statement.start, self.statement.end, self.reader, self.id)

    @property
    def order(self) -> tuple[datetime, int, str, int, str]:
        return self.at, self.position, self.message_id, self.statement.start, self.id


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a claim did to the beliefs held when it was said, by their ids."""

    joins: str | None = None
    ends: frozenset[str] = frozenset()
    disputes: frozenset[str] = frozenset()

    @property
    def links(self) -> set[tuple[str, str]]:
        """(action, belief) pairs, under the names that the audit gives them."""
        return (
            ({("merge", self.joins)} if self.joins else set())
            | {("supersession", each) for each in self.ends}
            | {("dispute", each) for each in self.disputes}
        )


@dataclass(frozen=True, slots=True)
class Decision:
    """The person's last word on the belief that quotes `span`. Of two at odds, the later stands.

    `keep` says that nothing said up to `until` ends or disputes it. `replace` says that the claim
    at `by` ends it.
    """

    kind: Literal["forget", "unforget", "keep", "replace"]
    span: Span
    at: datetime
    until: datetime | None = None
    by: Span | None = None
