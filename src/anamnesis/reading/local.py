"""The local reader: the local model picks the clauses, and rules screen and word them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from anamnesis.claims import Span, Statement
from anamnesis.dates import stated_date, with_resolved_dates
from anamnesis.models.encoder import encoder
from anamnesis.models.language import is_foreign, is_plainly_foreign, is_unreadable
from anamnesis.models.runtime import Floats
from anamnesis.privacy.secrets import holds_secret
from anamnesis.reading import foreign, widening, wording
from anamnesis.reading.choices import choice_in
from anamnesis.reading.reader import Reading
from anamnesis.reading.relations import is_denied
from anamnesis.reading.role_play import in_role_play, own_part
from anamnesis.reading.spans import Clause, Found, describe, find_clauses
from anamnesis.reading.windows import READ_CHARACTERS, Window, windows, without_code
from anamnesis.records import Message
from anamnesis.text import ERASED, FIRST_PERSON
from anamnesis.vocabulary import PERSON

WINDOWS_AT_ONCE = 128
_ONLY_A_LABEL = re.compile(r"(?i)(?:\S+ ){0,3}(?:option|approach) \w(?: \w+)?")


@dataclass(frozen=True)
class Exchange:
    """A message to read, which is the last of `messages`, and the turns just before it.

    `openings` are how the person's earlier turns begin, oldest first. They reach further back.
    """

    messages: Sequence[Message]
    openings: Sequence[str] = ()


@dataclass(frozen=True)
class _Seen:
    """A window, the messages that it was cut from, and the model's vector for each word."""

    messages: Sequence[Message]
    window: Window
    states: Floats

    @property
    def stretch(self) -> widening.Stretch:
        return widening.Stretch(self.messages[-1].text, self.window.words, self.window.ranges[-1])

    def clause(self, words: range) -> Clause:
        *earlier, own = self.window.ranges
        before = [*earlier, range(own.start, words.start)]
        return describe(encoder("reader").heads, self.states, words, before)

    def span(self, words: range) -> Span:
        turn, start, end = self.window.place(words)
        return Span(self.messages[turn].id, *wording.trimmed(self.messages[turn].text, start, end))

    def text(self, span: Span) -> str:
        message = next(each for each in self.messages if each.id == span.message_id)
        return message.text[span.start : span.end]

    def name(self, words: range | None) -> str | None:
        if words is None:
            return None
        return " ".join(self.text(self.span(words)).split()) or None


def read(exchanges: Sequence[Exchange]) -> list[Reading]:
    readings, pending, others = [], [], {}
    for number, exchange in enumerate(exchanges):
        message = exchange.messages[-1]
        text = message.text[:READ_CHARACTERS]
        if is_foreign(prose := without_code(text)):
            readings.append(Reading(message, is_foreign=True))
            if not is_unreadable(prose):
                others[number] = message
            continue
        readings.append(
            Reading(message, chance=0, after=tuple(each.id for each in exchange.messages[:-1]))
        )
        if not in_role_play(exchange.openings, text):
            pending += [(number, window) for window in _worth_reading(exchange.messages)]
    encoded = _encoded([window for _, window in pending])
    for (number, window), states in zip(pending, encoded, strict=True):
        statements, chance = _statements(_Seen(exchanges[number].messages, window, states))
        so_far = readings[number]
        own = own_part(so_far.message.text[:READ_CHARACTERS]) if statements else 0
        readings[number] = replace(
            so_far,
            statements=so_far.statements + [each for each in statements if each.start < own],
            chance=max(so_far.chance or 0, chance),
        )
    for number, reading in zip(others, foreign.read(list(others.values())), strict=True):
        readings[number] = reading
    return [_with_choice(*pair) for pair in zip(readings, exchanges, strict=True)]


def _with_choice(reading: Reading, exchange: Exchange) -> Reading:
    """In a space, picking an option is a decision. "I like option 1" alone says nothing."""
    kept = [each for each in reading.statements if not _ONLY_A_LABEL.fullmatch(each.text)]
    if reading.message.space and (choice := choice_in(exchange.messages)):
        kept = [choice, *(each for each in kept if each.start >= choice.end)]
    return replace(reading, statements=kept)


def _worth_reading(messages: Sequence[Message]) -> Iterator[Window]:
    """Far into a message, a stretch with no "I" or "my" in it is a log or a pasted page."""
    found = windows(messages)
    yield from islice(found, 1)
    for window in found:
        _, start, end = window.place(window.ranges[-1])
        if FIRST_PERSON.search(messages[-1].text, start, end):
            yield window


def _encoded(pending: Sequence[Window]) -> Iterator[Floats]:
    for first in range(0, len(pending), WINDOWS_AT_ONCE):
        tokenized = [window.tokenized() for window in pending[first : first + WINDOWS_AT_ONCE]]
        vectors = encoder("reader").encode([tokens for tokens, _ in tokenized])
        yield from (each[starts] for each, (_, starts) in zip(vectors, tokenized, strict=True))


def label(message: Message, start: int, end: int) -> Statement:
    """A stretch of the message as one statement, in its own words."""
    alone = replace(message, text=message.text[start:end])
    if is_plainly_foreign(alone.text) and not is_unreadable(alone.text):
        return foreign.label(message, start, end)
    statement = Statement(start, end, alone.text, "beliefs", 1.0)
    if window := next(windows([alone]), None):
        seen = _Seen([alone], window, next(_encoded([window])))
        statement = _labelled(statement, seen, seen.clause(window.ranges[-1]))
    return replace(statement, stated=stated_date(alone.text, message.at))


def _statements(seen: _Seen) -> tuple[list[Statement], float]:
    """With the confidence of the likeliest clause, even if that was too low to keep."""
    heads = encoder("reader").heads
    found = list(find_clauses(heads, seen.states, seen.window.ranges[-1]))
    kept = [each for each in found if each.confidence >= heads["threshold"][0]]
    clauses = _clauses(seen, sorted(kept, key=lambda each: each.words.start))
    statements = (_statement(seen, clause, confidence) for clause, confidence in clauses)
    chance = max((each.confidence for each in found), default=0.0)
    return [each for each in statements if each], chance


def _clauses(seen: _Seen, found: Sequence[Found]) -> list[tuple[Clause, float]]:
    """Each is joined to the one before it, or widened, until it can stand alone."""
    stretch = seen.stretch
    clauses: list[tuple[Clause, float]] = []
    for each in found:
        clause = seen.clause(widening.with_sure_edges(stretch, each))
        if clauses and widening.continues(stretch, clauses[-1][0], clause):
            earlier, confidence = clauses.pop()
            words = range(earlier.words.start, max(earlier.words.stop, clause.words.stop))
            clauses.append((replace(earlier, words=words), max(confidence, each.confidence)))
            continue
        is_loose = widening.points_back(stretch, clause)
        if is_loose and not clause.is_answer:
            words = widening.with_what_it_points_at(stretch, clause.words)
            if words != clause.words:
                clause, is_loose = replace(clause, words=words, lead="", referent=None), False
        # What opens a reply, and names nothing itself, leans on the question.
        is_loose |= widening.has_no_subject(stretch, clause)
        if is_loose and clause.words.start - stretch.among.start <= widening.NEAR:
            clause = replace(clause, is_answer=True)
        clauses.append((clause, each.confidence))
    if not seen.messages[-1].space:
        return clauses
    return [(replace(c, words=widening.with_its_reason(stretch, c.words)), p) for c, p in clauses]


def _statement(seen: _Seen, clause: Clause, confidence: float) -> Statement | None:
    quote, said = seen.span(clause.words), seen.messages[-1].at
    if quote.start >= quote.end:
        return None
    worded, leans_on = _worded(seen, clause, quote)
    text = wording.finished(worded)
    if not text or len(text) > wording.LONGEST:
        return None
    if ERASED in text or "```" in text or holds_secret(text):
        return None
    statement = Statement(
        quote.start,
        quote.end,
        with_resolved_dates(text, said),
        clause.dimension,
        round(confidence, 2),
        stated=stated_date(" ".join(seen.text(quote).split()), said),
        leans_on=leans_on,
    )
    return _labelled(statement, seen, clause)


def _worded(seen: _Seen, clause: Clause, quote: Span) -> tuple[str, tuple[Span, ...]]:
    """The clause with whatever it needs to stand alone, and where those words come from."""
    text, name = seen.text(quote), seen.name(clause.referent)
    if name and (name.lower() in text.lower() or name.lower() in ("i", "you")):
        name = None
    leans_on = [seen.span(clause.referent)] if name and clause.referent else []

    topic = name
    pronoun = None if clause.pronoun is None else seen.window.words[clause.pronoun]
    if name and pronoun and quote.start <= pronoun.start < quote.end:
        place = pronoun.start - quote.start, pronoun.end - quote.start
        text, topic = wording.with_name(text, place, name), None
    elif name and clause.subject == clause.referent and not clause.is_answer:
        text, topic = wording.with_subject(text, name), None
    else:
        text = wording.with_lead(text, clause.lead)

    asked = _question(seen.messages) if clause.is_answer else None
    question = asked and " ".join(seen.text(asked).replace("*", "").split())
    if asked and question and len(wording.with_setting(text, topic, question)) <= wording.LONGEST:
        if topic and topic.lower() in question.lower():
            topic = None
        return wording.with_setting(text, topic, question), (*leans_on, asked)
    return wording.with_setting(text, topic, None), tuple(leans_on)


def _question(messages: Sequence[Message]) -> Span | None:
    if len(messages) < 2 or messages[-2].role != "assistant":
        return None
    place = wording.question_in(without_code(messages[-2].text))
    return place and Span(messages[-2].id, *place)


def _labelled(statement: Statement, seen: _Seen, clause: Clause) -> Statement:
    subject, target = seen.name(clause.subject), seen.name(clause.object)
    if subject and re.fullmatch("(?i)i|we|(?:the )?user", subject):
        subject = None
    relation = clause.relation
    if not (relation and target) or is_denied(relation, target, statement.text):
        relation = target = None
    project = subject or (target if relation == "works_on" else None)
    return replace(
        statement,
        dimension=clause.dimension,
        subject=subject or PERSON,
        relation=relation,
        object=target,
        project=project if clause.dimension == "projects" else None,
    )
