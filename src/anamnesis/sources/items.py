"""What a source is, and what it yields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Protocol

from anamnesis.sources.documents import Document, Record
from anamnesis.sources.work import Work
from anamnesis.text import storable
from anamnesis.times import in_utc
from anamnesis.vocabulary import Origin, Role

NAME_LIMIT = 300
LEAST_UNIX_TIME = 100_000_000
"""In 1973. A smaller number is a year, a spreadsheet's count of days or a placeholder."""
_COMPACT_DATE = re.compile(r"(?P<day>(?:19|20)\d{6})(?P<time>\d{4}|\d{6})?(?:\.0)?")
EARLIEST = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Utterance:
    """`key` is the same in every copy of it, and no other message of its source has it."""

    key: str
    source_id: str
    role: Role
    text: str
    at: datetime
    position: int
    speaker: str | None = None
    attachments: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def origin(self) -> Origin:
        return "person" if self.role == "user" else "assistant"


@dataclass(frozen=True)
class Conversation:
    """The messages with text on the active branch. One conversation may come in several parts."""

    source: str
    id: str
    title: str
    messages: list[Utterance]
    skipped: list[str] = field(default_factory=list)
    """The type of each block or record that the source does not know."""
    space: str | None = None
    work: Work | None = None
    """For a coding session, whose space is then its repository."""


@dataclass(frozen=True)
class Unreadable:
    """`reason` never quotes the conversation."""

    place: str
    reason: str
    conversation: str | None = None


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class Skipped:
    kind: str


@dataclass(frozen=True)
class Note:
    """A memory, an instruction or a belief that came beside the conversations.

    With `labels`, which are fields of a `Statement`, the whole text is one statement.
    """

    source: str
    kind: str
    origin: Origin
    text: str
    at: datetime | None = None
    labels: dict[str, Any] | None = None
    mention: int = 0
    attachments: str = ""
    saved_at: datetime = EARLIEST
    space: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)


Item = Conversation | Note | Skipped | Unreadable | Notice


class Source(Protocol):
    def recognises(self, document: Document) -> bool: ...

    def read(self, document: Document) -> Iterator[Item]: ...


class Broken(Exception):
    """One record cannot be read; the rest may be."""


def text_of(value: Any) -> str:
    return storable(value).replace("\r\n", "\n") if isinstance(value, str) else ""


def name_of(value: Any) -> str:
    name = text_of(str(value) if type(value) is int else value)
    if len(name) > NAME_LIMIT:
        raise Broken(f"an id or a name is longer than {NAME_LIMIT} characters")
    return name


def object_in(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def values_in(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def objects_in(value: Any) -> list[Record]:
    return [each for each in values_in(value) if isinstance(each, dict)]


def records_of(document: Document) -> Iterator[Record | Skipped]:
    """For a log, whose last line may be half written."""
    for value in document.values():
        yield value if isinstance(value, dict) else Skipped("unfinished or damaged line")


def time_of(value: Any) -> datetime | None:
    """ISO 8601, a number such as 20250314, or Unix time in seconds or milliseconds."""
    try:
        if isinstance(value, str):
            return in_utc(datetime.fromisoformat(value.strip()))
        if type(value) not in (int, float):
            return None
        if compact := _COMPACT_DATE.fullmatch(str(value)):
            return in_utc(datetime.fromisoformat(f"{compact['day']}T{compact['time'] or '00'}"))
        if value >= LEAST_UNIX_TIME:
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    except (ValueError, OverflowError, OSError):
        pass
    return None
