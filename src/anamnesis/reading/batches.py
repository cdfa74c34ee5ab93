"""Cuts a conversation into what an LLM is shown at once."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from anamnesis.privacy.secrets import redacted
from anamnesis.records import Message

OVERLAP_TURNS = 2
OVERLAP_CHARACTERS = 150
CONTEXT_CHARACTERS = 240
"""Of a turn that is not being read. A reply's end holds the question that the person answers."""
GROUNDING_TURNS = 8
"""How far back a claim's wording may have come from."""
SMALLEST = 600


@dataclass(frozen=True)
class Part:
    """The stretch of a person's message that one request reads, and the turns before it."""

    message: Message
    start: int
    end: int
    earlier: Sequence[Message] = ()


@dataclass(frozen=True)
class Batch:
    """Part `i` is the turn numbered `i + 1` in the transcript. `size` is what it was cut to."""

    parts: list[Part]
    transcript: str
    size: int


def batches(
    conversation: Sequence[Message], pending: Mapping[str, int], size: int
) -> Iterator[Batch]:
    """`pending` says where reading resumes in each message, and `size` is in bytes.

    A message that does not fit gives its next part alone, so that its parts are read in order.
    """
    parts: list[Part] = []
    lines: dict[int, str] = {}

    def batch() -> Batch:
        return Batch(parts, "\n".join(lines[place] for place in sorted(lines)), size)

    for place, message in enumerate(conversation):
        if message.id not in pending:
            continue
        part, before = part_at(conversation, place, pending[message.id], size)
        grown = before | lines | {place: numbered(part, len(parts) + 1)}
        if parts and sum(len(line.encode()) for line in grown.values()) > size:
            yield batch()
            parts, grown = [], before | {place: numbered(part, 1)}
        parts, lines = [*parts, part], grown
    if parts:
        yield batch()


def part_at(
    conversation: Sequence[Message], place: int, done: int, size: int
) -> tuple[Part, dict[int, str]]:
    """The next part of one message, and the lines that show the turns before it, by place."""
    part = _next_part(conversation[place], done, size)
    earlier = conversation[max(place - GROUNDING_TURNS, 0) : place]
    before = {at: _context(conversation[at]) for at in range(place)[-OVERLAP_TURNS:]}
    return replace(part, earlier=earlier), before


def _next_part(message: Message, done: int, size: int) -> Part:
    text, start = message.text, max(done - OVERLAP_CHARACTERS, 0)
    if len(_prose(text, start, len(text)).encode()) <= size:
        return Part(message, start, len(text))
    end = start + len(text[start : start + size].encode()[:size].decode(errors="ignore"))
    breaks = list(re.finditer(r"\n|[.!?] |[。！？]", text[start:end]))
    if breaks and breaks[-1].end() > max(0.7 * (end - start), OVERLAP_CHARACTERS):
        end = start + breaks[-1].end()
    return Part(message, start, end)


def _prose(text: str, start: int, end: int) -> str:
    begins_in_code = text.count("```", 0, start) % 2 == 1
    pieces = (f"```{text[start:end]}" if begins_in_code else text[start:end]).split("```")
    prose, ends_in_code = "[code]".join(pieces[::2]), len(pieces) % 2 == 0
    return f"{prose}[code]" if ends_in_code else prose


def numbered(part: Part, number: int, **more: object) -> str:
    message = part.message
    text = _prose(message.text, part.start, part.end)
    if part.start:  # The opening is where people say that the rest is pasted.
        text = f"{message.text[: min(OVERLAP_CHARACTERS, part.start)]} […] {text}"
    return json_line(n=number, date=f"{message.at:%Y-%m-%d}", person=redacted(text), **more)


def _context(message: Message) -> str:
    text = " ".join(redacted(_prose(message.text, 0, len(message.text))).split())
    if len(text) > CONTEXT_CHARACTERS:
        text = f"{text[: CONTEXT_CHARACTERS // 3]} […] {text[-2 * CONTEXT_CHARACTERS // 3 :]}"
    return json_line(**{"person" if message.role == "user" else "assistant": text})


def json_line(**turn: object) -> str:
    return json.dumps(turn, ensure_ascii=False, separators=(",", ":"))
