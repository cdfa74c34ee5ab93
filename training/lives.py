"""Runs the shipped reader over the marked lives, and lines up what it draws with their marks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from anamnesis.claims import Statement
from anamnesis.ledger.asides import aside_of
from anamnesis.reading import local
from anamnesis.reading.reader import Reading
from anamnesis.reading.windows import EARLIER_TURNS
from anamnesis.records import Message
from training.examples import is_held_out
from training.marks import Chat, Mark, MarkedTurn, lives

ROUNDS = ("chats", "second-round")
SAID_AT = datetime(2025, 6, 15, tzinfo=UTC)

Life = list[Chat]


@dataclass(frozen=True)
class Drawn:
    """A statement, the turn that it quotes, and the marks that it mostly covers."""

    statement: Statement
    turn: MarkedTurn
    marks: list[Mark]
    aside: str


def lives_for(*folders: str, held_out: bool) -> list[Life]:
    """A person is held out whole, since their facts recur."""
    found = (life for folder in folders or ROUNDS for life in lives(folder))
    return [life for life in found if is_held_out(life[0][0].text) == held_out]


def _exchanges(life: Life) -> Iterator[tuple[MarkedTurn, local.Exchange]]:
    for chat in life:
        messages = [_message(place, turn) for place, turn in enumerate(chat)]
        for place, turn in enumerate(chat):
            if turn.role == "user":
                openings = [each.text for each in chat[:place] if each.role == "user"]
                shown = messages[max(place - EARLIER_TURNS, 0) : place + 1]
                yield turn, local.Exchange(shown, openings)


def _message(place: int, turn: MarkedTurn) -> Message:
    origin = "person" if turn.role == "user" else "assistant"
    return Message(str(place), "", "", "training", turn.role, None, turn.text, SAID_AT, origin)


def drawn_from(life: Life) -> list[Drawn]:
    """In the order said."""
    turns, exchanges = zip(*_exchanges(life), strict=True)
    return [
        Drawn(statement, turn, _covered(statement, turn.marks), _aside(statement, reading))
        for turn, reading in zip(turns, local.read(exchanges), strict=True)
        for statement in reading.statements
    ]


def _aside(statement: Statement, reading: Reading) -> str:
    quotes = [(each.start, each.end) for each in reading.statements]
    return aside_of(reading.message.text, (statement.start, statement.end), quotes)


def _covered(statement: Statement, marks: Sequence[Mark]) -> list[Mark]:
    def is_covered(start: int, end: int) -> bool:
        return 2 * (min(end, statement.end) - max(start, statement.start)) >= end - start

    return [mark for mark in marks if is_covered(*mark.clause)]
