"""Chooses the messages that are most worth a reader's time, from any number of conversations."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from anamnesis.models.language import is_foreign
from anamnesis.reading.batches import Batch, Part, json_line, numbered, part_at
from anamnesis.reading.windows import without_code
from anamnesis.records import Message
from anamnesis.text import FIRST_PERSON

LIKELY = 0.25
UNSCORED_PERSONAL = 0.4
"""The chance given to a message that the local reader has not scored, if it may be personal."""
SHORT_CHARACTERS = 300
"""A longer message must be likelier to earn its room in a batch."""

_PLEASANTRY = (
    "hi|hello|hey|there|good|morning|evening|night|bye|ok|okay|k|thanks|thank|you|thx|ty|please"
    "|so|very|much|great|nice|cool|perfect|continue|go|on|more|again|retry|next|lol|got|it"
)
_SAYS_NOTHING = re.compile(rf"(?:\W|(?:{_PLEASANTRY})\b)*", re.IGNORECASE)


@dataclass(frozen=True)
class Prospect:
    """A message that is waiting. `chance` is None if the local reader has not scored it."""

    id: str
    conversation: str
    at: datetime
    opening: str
    chance: float | None

    @property
    def holds_nothing(self) -> bool:
        return bool(_SAYS_NOTHING.fullmatch(without_code(self.opening)))

    @property
    def promise(self) -> float:
        """The chance that it holds a fact."""
        if self.chance is not None:
            return self.chance
        is_personal = FIRST_PERSON.search(self.opening) or is_foreign(self.opening)
        return UNSCORED_PERSONAL if is_personal else 0


def ranked(prospects: Iterable[Prospect]) -> list[Prospect]:
    """The likeliest first and, of those alike, the newest. Greetings and bare code are left out."""

    def worth(each: Prospect) -> tuple[float, datetime, str]:
        room = max(len(each.opening) / SHORT_CHARACTERS, 1)
        return round(each.promise / room, 1), each.at, each.id

    return sorted((each for each in prospects if not each.holds_nothing), key=worth, reverse=True)


def fill(
    prospects: Iterable[Prospect],
    conversation: Callable[[str], tuple[Sequence[Message], Mapping[str, int]]],
    drawn: Callable[[Message], Mapping[str, str]],
    size: int,
) -> Batch:
    """The first of the prospects that fit in `size` bytes, grouped by conversation.

    `conversation` gives one's turns, and where reading resumes in each. `drawn` gives the texts
    that the local reader drew from a message, by their ids.
    """
    shown: dict[str, dict[int, Part | str]] = {}
    used = 0
    for prospect in prospects:
        turns, pending = conversation(prospect.conversation)
        place = next(at for at, turn in enumerate(turns) if turn.id == prospect.id)
        part, before = part_at(turns, place, pending[prospect.id], size // 2)
        held = shown.get(prospect.conversation, {})
        added = [line for at, line in before.items() if at not in held]
        added += [_line(part, len(shown), drawn), _heading(len(shown))]
        used += sum(len(line.encode()) + 1 for line in added)
        if shown and used > size:
            break
        shown[prospect.conversation] = {**before, **held, place: part}

    parts, lines = [], []
    for number, held in enumerate(shown.values(), 1):
        lines.append(_heading(number))
        for _, turn in sorted(held.items()):
            if isinstance(turn, Part):
                parts.append(turn)
            lines.append(_line(turn, len(parts), drawn) if isinstance(turn, Part) else turn)
    return Batch(parts, "\n".join(lines), size)


def _heading(number: int) -> str:
    return json_line(conversation=number)


def _line(part: Part, number: int, drawn: Callable[[Message], Mapping[str, str]]) -> str:
    texts = drawn(part.message)
    return numbered(part, number, drawn=texts) if texts else numbered(part, number)
