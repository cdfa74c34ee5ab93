"""The local reader: the local model picks the clauses, and rules screen and word them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from anamnesis.claims import Statement
from anamnesis.dates import stated_date
from anamnesis.models.encoder import encoder
from anamnesis.models.language import is_foreign
from anamnesis.models.runtime import Floats
from anamnesis.reading.reader import Reading
from anamnesis.reading.role_play import in_role_play
from anamnesis.reading.spans import Clause, describe, find_clauses
from anamnesis.reading.windows import Window, windows, without_code
from anamnesis.reading.wording import FIRST_PERSON, standing_alone, trimmed
from anamnesis.records import Message
from anamnesis.secrets import holds_secret
from anamnesis.text import ERASED
from anamnesis.vocabulary import PERSON

LONGEST_CLAUSE = 240
WINDOWS_AT_ONCE = 128


@dataclass(frozen=True)
class Page:
    """A message to read, and how the person's turns before it begin, oldest first."""

    message: Message
    earlier: Sequence[str] = ()


def read(pages: Sequence[Page]) -> list[Reading]:
    readings = [
        Reading(page.message, is_foreign=is_foreign(without_code(page.message.text)))
        for page in pages
    ]
    pending = [
        (window, reading)
        for page, reading in zip(pages, readings, strict=True)
        if not reading.is_foreign and not in_role_play(page.earlier, page.message.text)
        for window in windows(page.message.text)
        if _may_be_personal(page.message.text, window)
    ]
    for start in range(0, len(pending), WINDOWS_AT_ONCE):
        some = pending[start : start + WINDOWS_AT_ONCE]
        encoded = encoder("reader").encode([window.tokens for window, _ in some])
        for (window, reading), tokens in zip(some, encoded, strict=True):
            states = tokens[window.first_tokens]
            reading.statements.extend(_statements(reading.message, window, states))
    return readings


def _may_be_personal(text: str, window: Window) -> bool:
    """Far into a message, a stretch with no "I" or "my" in it is a log or a pasted page."""
    start, end = _span(window, range(window.context, len(window.words)))
    return not window.context or bool(FIRST_PERSON.search(text, start, end))


def label(message: Message, start: int, end: int) -> Statement:
    """A stretch of the message as one statement, in its own words."""
    alone, model = replace(message, text=message.text[start:end]), encoder("reader")
    window = next(windows(alone.text))
    states = model.encode([window.tokens])[0][window.first_tokens]
    clause = describe(model.heads, states, range(len(window.words)))
    statement = _statement(alone, window, clause, (start, end), alone.text, 1.0)
    is_person = statement.subject.lower() in ("user", "the user")
    return replace(statement, subject=PERSON) if is_person else statement


def _statements(message: Message, window: Window, states: Floats) -> Iterator[Statement]:
    heads = encoder("reader").heads
    for words, confidence in find_clauses(heads, states):
        if confidence < heads["threshold"][0] or words.start < window.context:
            continue
        start, end = trimmed(message.text, *_span(window, words))
        quote = message.text[start:end]
        if not 3 < len(quote) <= LONGEST_CLAUSE or ERASED in quote or "```" in quote:
            continue
        clause = describe(heads, states, words)
        is_outside = clause.subject is not None and clause.subject.stop <= words.start
        text = standing_alone(
            quote, _words(message, window, clause.subject) if is_outside else None
        )
        if text and not holds_secret(text):
            yield _statement(message, window, clause, (start, end), text, confidence)


def _statement(
    message: Message,
    window: Window,
    clause: Clause,
    span: tuple[int, int],
    text: str,
    confidence: float,
) -> Statement:
    subject, target = (_words(message, window, each) for each in (clause.subject, clause.object))
    project = subject or (target if clause.relation == "works_on" else None)
    return Statement(
        *span,
        text,
        clause.dimension,
        round(confidence, 2),
        subject or PERSON,
        clause.relation,
        target,
        project if clause.dimension == "projects" else None,
        stated=stated_date(text, message.at),
    )


def _span(window: Window, words: range) -> tuple[int, int]:
    return window.words[words[0]].start, window.words[words[-1]].end


def _words(message: Message, window: Window, words: range | None) -> str | None:
    # Words on both sides of a repeated opening are not neighbours in the message.
    if words is None or words.start < window.context < words.stop:
        return None
    return " ".join(message.text[slice(*_span(window, words))].split())
