"""Notes are what a vendor or another tool has written about the person: statements already."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from anamnesis.claims import Statement
from anamnesis.privacy.secrets import holds_secret
from anamnesis.reading.local import label
from anamnesis.reading.reader import Reading
from anamnesis.reading.relations import relation_of
from anamnesis.reading.windows import READ_CHARACTERS
from anamnesis.records import Message
from anamnesis.text import ERASED

CONFIDENCE = 0.7
LONGEST = 500
_MARKER = re.compile(r"\s*(?:(?:[-*•]|\d+\.|\[(?:stated|inferred|[\d-]{10})\]\.?)\s+)*")
_HEADING = re.compile(r"#.*|\*+[^*]+\*+:?|[^:]*:")
_SENTENCE = re.compile(r"\S.*?(?:(?<![A-Z])(?<![A-Z][a-z])[.!?](?= +[A-Z]| *$)|[。！？]|$)")


def read_note(message: Message, labels: str | None) -> Reading:
    """`labels` is JSON for a note that is one statement, with what its author knew of it."""
    spans = [(0, len(message.text))] if labels else _sentences(message.text[:READ_CHARACTERS])
    statements = [
        _labelled(label(message, start, end), json.loads(labels or "{}"))
        for start, end in spans
        if ERASED not in (text := message.text[start:end]) and not holds_secret(text)
    ]
    return Reading(message, statements)


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    front_matter = re.match(r"(?s)---\n.*?\n---\n", text)
    for line in re.compile(r".+").finditer(text, front_matter.end() if front_matter else 0):
        if not _HEADING.fullmatch(line[0].strip()) and (
            marker := _MARKER.match(text, *line.span())
        ):
            for sentence in _SENTENCE.finditer(text, marker.end(), line.end()):
                if 8 < len(sentence[0]) <= LONGEST:
                    yield sentence.span()


def _labelled(statement: Statement, labels: dict[str, object]) -> Statement:
    if wording := labels.get("wording"):
        labels = labels | {"relation": relation_of(str(wording))}
    return replace(statement, **{"confidence": CONFIDENCE} | labels)  # type: ignore[arg-type]
