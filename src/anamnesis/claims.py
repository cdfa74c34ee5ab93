"""The ledger's entries, which the reader, revision and the store share."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from anamnesis.dates import StatedDate, without_resolved_dates
from anamnesis.records import Message
from anamnesis.text import ERASED
from anamnesis.vocabulary import PERSON, Dimension, Origin

LOCAL = "local-2"
"""The local reader. The number rises when it has changed enough to be worth a second reading."""
FORMER_LOCAL = ("local",)
LIVE = "live"
"""The source of a turn that was added as it was said."""
REMEMBERED = "remember"
"""The reader, and the source, of a statement given to `remember`. It is its own conversation."""
HANDOFF = "handoff"
"""The source of an agent's report on a coding session. It lies in that conversation."""
CORRECTIONS = (
    "forget", "unforget", "keep", "confirm", "replace", "end", "move", "intimate", "ordinary",
)  # fmt: skip
"""The decisions that the person makes."""
OBSERVER = "ops"
"""The reader of the system's findings on its own cluster."""
OBSERVING_USER = "system"
"""The user who holds those findings."""
CONSOLIDATOR = "consolidation"
"""The reader of habits. All the claims of one habit share a text, drawn from any of them."""
DecisionKind = Literal[
    "forget", "unforget", "keep", "confirm", "replace", "retract", "end", "move", "intimate",
    "ordinary",
]  # fmt: skip


def is_local(reader: str) -> bool:
    return reader == LOCAL or reader in FORMER_LOCAL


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
    leans_on: tuple[Span, ...] = ()
    """Other words that the text draws on: a name for a pronoun, or a question that it answers."""

    @property
    def due(self) -> StatedDate | None:
        return self.stated if self.stated and self.stated.kind == "due" else None

    @property
    def meaning(self) -> str:
        """What the local models, which know only English, are given."""
        return without_resolved_dates(self.english or self.text)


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
    misdated: bool = False
    """Whether its message came with a time in the future, so that `at` is only a guess."""
    space: str | None = None
    intimate: bool = False
    """These two are as it was drawn. A decision of the person's overrules either."""

    @property
    def span(self) -> Span:
        return Span(self.message_id, self.statement.start, self.statement.end, self.reader, self.id)

    @property
    def message_ids(self) -> set[str]:
        return {self.message_id, *(span.message_id for span in self.statement.leans_on)}

    def is_borne_out(self, messages: Mapping[str, Message]) -> bool:
        """Whether these messages, by their ids, still hold all the words that it cites."""
        if not self.message_ids <= messages.keys():
            return False
        for span in self.statement.leans_on:
            if ERASED in messages[span.message_id].text[span.start : span.end]:
                return False
        return self.span.checksum(messages[self.message_id].text) == self.checksum

    def cites(self, span: Span) -> bool:
        return any(span.overlaps(each) for each in (self.span, *self.statement.leans_on))

    @property
    def order(self) -> tuple[datetime, int, str, int, str]:
        return self.at, self.position, self.message_id, self.statement.start, self.id


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a claim did to the beliefs held when it was said, by their ids."""

    merges_into: str | None = None
    replaces: frozenset[str] = frozenset()
    disputes: frozenset[str] = frozenset()

    @property
    def links(self) -> set[tuple[str, str]]:
        """(action, belief) pairs, under the names that the audit gives them."""
        return (
            ({("merge", self.merges_into)} if self.merges_into else set())
            | {("supersession", each) for each in self.replaces}
            | {("dispute", each) for each in self.disputes}
        )


@dataclass(frozen=True, slots=True)
class Decision:
    """The person's last word on the belief that quotes `span`. Of two at odds, the later stands.

    `keep` says that nothing said up to `until` ends or disputes it. `replace` says that the claim
    at `by` ends it. `retract` is a better reader's word that the claim should not have been
    drawn, and a later `keep` undoes it. `end` says that it stays ended from `until`, though
    what ended it is erased. `move` puts it into `space`. `intimate` and `ordinary`
    set its mark. `confirm` says that it was still true at `at`.
    """

    kind: DecisionKind
    span: Span
    at: datetime
    until: datetime | None = None
    by: Span | None = None
    space: str | None = None
