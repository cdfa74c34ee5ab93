"""The local reader for the other languages. It quotes whole clauses, in the person's language."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from anamnesis.claims import Statement
from anamnesis.models import multilingual
from anamnesis.models.encoder import encoder
from anamnesis.models.multilingual import Place
from anamnesis.models.runtime import Floats, linear, sigmoid
from anamnesis.privacy.secrets import holds_secret
from anamnesis.reading.foreign_dates import with_date
from anamnesis.reading.reader import Reading
from anamnesis.reading.windows import READ_CHARACTERS, without_code
from anamnesis.reading.wording import LONGEST
from anamnesis.records import Message
from anamnesis.text import ERASED
from anamnesis.vocabulary import DIMENSIONS

WINDOW_TOKENS = 160
INSIDE = 0.3
"""The chance from which a token may be part of a fact. The whole run must do better."""
REACH = 14
"""Characters by which a quote's edge moves out to reach punctuation."""
_BREAK = re.compile(r"[!?;\n。！？；，、]|[.,:](?!\d)")
_ENDS_A_SENTENCE = re.compile(r"[!?\n。！？]|\.(?!\w)")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


@dataclass(frozen=True)
class _Seen:
    """The place, the vector and the chance of being in a fact of each token of a text."""

    places: list[Place]
    states: Floats
    chances: Floats


def _seen(texts: Sequence[str]) -> list[_Seen]:
    model, pieces = encoder("languages"), [multilingual.pieces(each) for each in texts]
    windows = [
        (number, multilingual.message_tokens(ids[start : start + WINDOW_TOKENS]))
        for number, (ids, _) in enumerate(pieces)
        for start in range(0, max(len(ids), 1), WINDOW_TOKENS)
    ]
    parts: list[list[Floats]] = [[] for _ in texts]
    for (number, _), states in zip(windows, model.encode([t for _, t in windows]), strict=True):
        parts[number].append(states[1:-1])
    every = [np.concatenate(each) for each in parts]
    return [
        _Seen(places, states, sigmoid(linear(model.heads, "word", states))[:, 0])
        for (_, places), states in zip(pieces, every, strict=True)
    ]


def read(messages: Sequence[Message]) -> list[Reading]:
    if not messages:
        return []
    texts = [without_code(each.text[:READ_CHARACTERS]) for each in messages]
    readings = []
    for message, text, seen in zip(messages, texts, _seen(texts), strict=True):
        runs = [(run, float(seen.chances[run].mean())) for run in _runs(text, seen)]
        statements: list[Statement] = []
        for run, chance in runs:
            start, end = _whole(text, seen.places[run[0]][0], seen.places[run[-1]][1])
            start = max([start, *(each.end for each in statements[-1:])])
            if chance >= encoder("languages").heads["threshold"][0] and _is_sound(text[start:end]):
                statements.append(_statement(message, start, end, seen.states[run], chance))
        best = max((chance for _, chance in runs), default=0.0)
        readings.append(Reading(message, statements, chance=best))
    return readings


def label(message: Message, start: int, end: int) -> Statement:
    """A stretch of the message as one statement, in its own words."""
    text = message.text[start:end]
    dimension = DIMENSIONS[_dimension(_seen([text])[0].states)]
    return Statement(start, end, text, dimension, 1.0, stated=with_date(text, message.at)[1])


def _runs(text: str, seen: _Seen) -> Iterator[list[int]]:
    """Tokens that are likely to be in a fact. One doubtful token does not part a run."""
    run: list[int] = []
    for token in np.flatnonzero(seen.chances >= INSIDE).tolist():
        start, end = seen.places[token]
        if not text[start:end].strip() or _BREAK.fullmatch(text[start:end]):
            continue
        between = text[seen.places[run[-1]][1] : start] if run else ""
        is_parted = (
            run
            and _BREAK.search(between)
            and seen.chances[run[-1] + 1 : token].min(initial=1) < INSIDE
        )
        if run and (token - run[-1] > 3 or is_parted or _ENDS_A_SENTENCE.search(between)):
            yield run
            run = []
        run.append(token)
    if run:
        yield run


def _whole(text: str, start: int, end: int) -> Place:
    """Out to the nearest punctuation if that is close, and else to the edges of its words."""
    breaks = [each.end() for each in _BREAK.finditer(text, max(start - REACH, 0), start)]
    if breaks or start <= REACH:
        start = max(breaks, default=0)
    elif not _UNSPACED.match(text, start):
        start = text.rfind(" ", 0, start) + 1
    after = _BREAK.search(text, end, end + REACH)
    if after or len(text) - end <= REACH:
        end = after.start() if after else len(text)
    elif not _UNSPACED.match(text, end - 1) and (rest := re.compile(r"\w*").match(text, end)):
        end = rest.end()
    quote = text[start:end]
    return start + len(quote) - len(quote.lstrip(" ¿¡")), start + len(quote.rstrip())


def _is_sound(quote: str) -> bool:
    is_whole = len(quote.split()) >= 2 or len(_UNSPACED.findall(quote)) >= 4
    return is_whole and len(quote) <= LONGEST and ERASED not in quote and not holds_secret(quote)


def _dimension(states: Floats) -> int:
    return int(linear(encoder("languages").heads, "dimension", states).sum(axis=0).argmax())


def _statement(message: Message, start: int, end: int, states: Floats, chance: float) -> Statement:
    start += len(message.text[start:end]) - len(message.text[start:end].lstrip(" ,，、"))
    text, stated = with_date(" ".join(message.text[start:end].split()), message.at)
    dimension = DIMENSIONS[_dimension(states)]
    return Statement(
        start, end, text[0].upper() + text[1:], dimension, round(chance, 2), stated=stated
    )
