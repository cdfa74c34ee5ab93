"""Pairs for the judge from what the reader really draws, as a growing memory would propose them."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from anamnesis.ledger.candidates import CANDIDATES
from anamnesis.models.embedder import embedder
from anamnesis.models.heads import TOPIC_SCALE, heads
from anamnesis.models.pairs import INDEPENDENT, PARTLY, REPLACES, SAME
from training.lives import Drawn, Life, drawn_from, lives_for
from training.marks import Mark


@dataclass(frozen=True)
class Meeting:
    """A claim and an earlier belief. `rank` is its place among the claim's candidates, if any."""

    earlier: Drawn
    later: Drawn
    label: int
    rank: int | None

    @property
    def wordings(self) -> tuple[str, str, str]:
        return self.earlier.statement.meaning, self.later.statement.meaning, self.later.aside


def _named(drawn: Drawn, signs: str) -> set[str]:
    return {label[1:] for mark in drawn.marks for label in mark.labels if label[0] in signs}


def _ended_aside(drawn: Drawn) -> set[str]:
    """What is ended by words that the reader left out, and that the judge sees beside the claim."""
    marks = (mark for mark in drawn.turn.marks if _is_mostly_in(drawn, mark))
    return {label[1:] for mark in marks for label in mark.labels if label[0] == "-"}


def _is_mostly_in(drawn: Drawn, mark: Mark) -> bool:
    words, seen = drawn.turn.text[slice(*mark.clause)].split(), set(drawn.aside.split())
    return 2 * sum(word in seen for word in words) > len(words)


def _label(earlier: Drawn, later: Drawn) -> int:
    names = _named(earlier, "#=")
    if names & (_named(later, "-") | _ended_aside(later)):
        return REPLACES if len(earlier.marks) == 1 else PARTLY
    return SAME if names & _named(later, "=") else INDEPENDENT


def _meetings(life: Life) -> Iterator[Meeting]:
    drawn, model = drawn_from(life), heads("english")
    topics = model.topics(embedder("english").embed_all([d.statement.meaning for d in drawn]))
    nearness = topics @ topics.T / TOPIC_SCALE**2
    held: list[int] = []
    for row, later in enumerate(drawn):
        others = [each for each in held if drawn[each].turn is not later.turn]
        nearest = sorted(others, key=lambda each: -nearness[row, each])[:CANDIDATES]
        near = [each for each in nearest if nearness[row, each] >= model.number("topic.threshold")]
        for each in others:
            label = _label(drawn[each], later)
            if each in near or label != INDEPENDENT:
                yield Meeting(drawn[each], later, label, near.index(each) if each in near else None)
            if label == REPLACES:
                held.remove(each)
        held.append(row)


def meetings(*, held_out: bool) -> list[Meeting]:
    with_changes = (life for life in lives_for(held_out=held_out) if len(life) > 1)
    return [meeting for life in with_changes for meeting in _meetings(life)]


def is_clear(meeting: Meeting) -> bool:
    """Where a message ends a fact, which of its other claims also do so was never marked."""
    if meeting.label != INDEPENDENT:
        return True
    ended = {label[1:] for mark in meeting.later.turn.marks for label in mark.labels}
    return not ended & _named(meeting.earlier, "#=")


def balanced(found: list[Meeting], independent: int, shuffler: random.Random) -> list[Meeting]:
    """Every linked pair, and a sample of the far more numerous others that favours the nearest."""
    others = [each for each in found if each.label == INDEPENDENT and is_clear(each)]
    others.sort(key=lambda each: shuffler.random() * np.sqrt(1 + (each.rank or 0)))
    linked = [each for each in found if each.label != INDEPENDENT]
    return linked + others[:independent]
