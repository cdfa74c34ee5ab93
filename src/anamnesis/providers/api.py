"""What every provider's API is asked, what it answers, and how it can fail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from anamnesis.text import one_line
from anamnesis.vocabulary import Role

DEADLINE_SECONDS = 300
Ending = Literal["whole", "truncated", "refused", "malformed"]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is JSON as the model wrote it, and may be malformed."""

    name: str
    arguments: str


@dataclass(frozen=True)
class Prompt:
    system: str
    turns: Sequence[tuple[Role, str]]
    max_tokens: int
    schema: dict[str, Any] | None = None
    effort: Literal["low"] | None = None
    tools: Sequence[Tool] = ()
    """Only a stream gives the calls of them."""

    @property
    def size(self) -> int:
        """In bytes, which track tokens across scripts better than characters do."""
        texts = [self.system, *(text for _, text in self.turns), *map(str, self.tools)]
        return sum(len(text.encode()) for text in texts)


@dataclass(frozen=True)
class Reply:
    text: str
    ending: Ending
    input_tokens: int | None
    output_tokens: int | None


class Api(Protocol):
    def complete(self, prompt: Prompt) -> Reply: ...

    def stream(self, prompt: Prompt) -> Iterator[str | ToolCall]:
        """An event with no text gives "". Raises `BadReply` at the end unless it was whole."""

    def embed(self, texts: Sequence[str]) -> list[list[float]]: ...


class BadReply(Exception):
    """This request came to nothing, and others may succeed. The message is the reason."""


def with_servers_words(reason: str, words: str) -> str:
    return f"{reason}: «{one_line(words, 200)}»"


def without_servers_words(text: str) -> str:
    """A server's error can quote the request, so its words are shown but never stored."""
    before, opened, rest = text.partition(": «")
    return before + rest.rpartition("»")[2] if opened else text


class TooLong(BadReply):
    """The prompt or the reply did not fit, and a shorter one may."""


class Busy(BadReply):
    """The same request may succeed later."""

    def __init__(self, reason: str, *, wait: float | None = None, is_limit: bool = False) -> None:
        super().__init__(reason)
        self.wait, self.is_limit = wait, is_limit


class Unreachable(Busy):
    """No connection could be made."""


class NoStructure(BadReply):
    """The server does not take this form of structured output."""


class NoEffort(BadReply):
    """The model cannot be told how hard to think."""


class NoTools(BadReply):
    """The model cannot be given tools."""


def require_whole(ending: Ending | None) -> None:
    """None is the ending of a stream that closed without giving one."""
    if ending is None:
        raise Busy("the reply broke off")
    if ending == "truncated":
        raise TooLong("the reply was truncated")
    if ending == "refused":
        raise BadReply("the model refused")
    if ending == "malformed":
        raise BadReply("the provider marked the reply as malformed")
