"""More messages for the reader, made from the written ones."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from training.examples import groups
from training.marks import NOBODY, Mark, MarkedTurn, Name, marked_messages

CHANGES = 1_200

_NOT_THEIRS = (
    "Translate into French: ", "Fix the grammar:\n\n", "A customer wrote this to us:\n\n",
    "Here is my character's diary. ", "Summarise this profile I found:\n", "My student wrote: ",
    "Pretend I'm someone else. ", "Sample sentences for a worksheet:\n",
)  # fmt: skip
_THEIRS = ("", "", "", "", "", "About me: ", "Some background. ", "Hi! ", "FYI ", "Remember this: ")


def varied(messages: Sequence[MarkedTurn], shuffler: random.Random) -> list[MarkedTurn]:
    """The written messages nearly all ask for something, so a model trained on them alone takes a
    plain run of facts for pasted text. Claims are therefore also given alone and strung together.
    """
    claims = [each for message in messages for each in _whole_claims(message)]
    questions = _questions(messages)
    made = [
        _strung(
            shuffler.sample(claims, shuffler.choice([1, 1, 2, 2, 3, 4, 5])), questions, shuffler
        )
        for _ in range(len(messages) // 4)
    ]
    return [hastily(message, shuffler) for message in (*messages, *made)]


def bare_statements(messages: Sequence[MarkedTurn], shuffler: random.Random) -> list[MarkedTurn]:
    """The hard examples, and the judge's statements of change. Half get a request after them."""
    ending = shuffler.sample([each for group in groups() for each in group.later["R"]], CHANGES)
    clauses = (each.rstrip(".!") for each in ending)
    bare = [MarkedTurn(c, (Mark((0, len(c))),)) for c in clauses]
    questions, made = _questions(messages), []
    for each in bare + marked_messages("reader-hard"):
        asked = f" {shuffler.choice(questions)}" * (shuffler.random() < 0.5)
        made.append(hastily(replace(each, text=f"{each.text.rstrip('.!')}.{asked}"), shuffler))
    return made


def _questions(messages: Sequence[MarkedTurn]) -> list[str]:
    return [m.text for m in messages if not m.marks and re.fullmatch(r"[^\n]{9,70}\?", m.text)]


def _whole_claims(message: MarkedTurn) -> Iterator[MarkedTurn]:
    for mark in message.marks:
        start, end = mark.clause
        clause = message.text[start:end]
        is_inside = all(name.start >= start for name in _names(mark))
        if re.match(r"(I|We|we|My|Our)\b", clause) and is_inside and len(clause.split()) > 2:
            yield MarkedTurn(clause, (_moved(mark, -start),))


def _names(mark: Mark) -> list[Name]:
    return [name for name in (mark.subject, mark.object) if name and name != NOBODY]


def _moved(mark: Mark, by: int) -> Mark:
    """For a mark that needs nothing outside its clause."""
    subject, target = (
        Name(name.start + by, name.end + by) if name and name != NOBODY else name
        for name in (mark.subject, mark.object)
    )
    clause = mark.clause[0] + by, mark.clause[1] + by
    return replace(mark, clause=clause, subject=subject, object=target)


def _strung(
    claims: Sequence[MarkedTurn], questions: Sequence[str], shuffler: random.Random
) -> MarkedTurn:
    is_theirs = shuffler.random() > 0.12
    text, marks = shuffler.choice(_THEIRS if is_theirs else _NOT_THEIRS), []
    between = shuffler.choice([". ", ". ", ". ", ".\n", "\n", ", ", " and "])
    for number, claim in enumerate(claims):
        text += between * bool(number)
        marks += [_moved(mark, len(text)) for mark in claim.marks if is_theirs]
        text += claim.text
    asked = f" {shuffler.choice(questions)}" * (is_theirs and shuffler.random() < 0.25)
    return MarkedTurn(f"{text}.{asked}", tuple(marks))


def hastily(message: MarkedTurn, shuffler: random.Random) -> MarkedTurn:
    """The same message as a hastier person types it; no character moves."""
    text = message.text
    if shuffler.random() < 0.15 and len(text.lower()) == len(text):
        text = text.lower()
    if shuffler.random() < 0.15:
        text = text.replace(", ", "  ")
    if shuffler.random() < 0.08:
        text = re.sub(r"[.,?!] ", "  ", text)
    if shuffler.random() < 0.15:
        text = text.rstrip(".?!")
    if shuffler.random() < 0.1:
        text = text.replace("\n", " ")
    return replace(message, text=text)
