"""Cuts a message into what the local model sees at once, each part with what came before it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from anamnesis.models.encoder import CLS, SEP, Tokens, Word, split_words

READ_CHARACTERS = 50_000
"""Beyond this a message is a pasted log or a book. It stays searchable, and is not read."""
WINDOW_TOKENS = 160
EARLIER_TURNS = 4
SHORT_WINDOW_TOKENS = 90
"""Earlier turns fill a window up to this. A short message leans on them most."""
REPLY_TOKENS = 24
"""Of the end of an assistant's turn, which holds the question that the person answers."""
OPENING_TOKENS = 28
"""Of the start of a person's turn, which names its subject, or says that the rest is pasted."""
TOKEN_CHARACTERS = 12
"""Few tokens are longer, so this bounds how much of an earlier turn is split into words."""
ASSISTANT_MARK = 5536
"""The token "AI", which opens each of the assistant's turns."""


class Said(Protocol):
    @property
    def role(self) -> str: ...

    @property
    def text(self) -> str: ...


@dataclass(frozen=True)
class Excerpt:
    """Neighbouring words of one turn. `turn` is its place among the turns that were given."""

    turn: int
    words: Sequence[Word]
    is_assistant: bool = False

    @property
    def size(self) -> int:
        return sum(len(word.tokens) for word in self.words)


@dataclass(frozen=True)
class Window:
    """Claims are drawn from the last excerpt. Words are numbered through all of them."""

    excerpts: Sequence[Excerpt]

    @cached_property
    def words(self) -> list[Word]:
        return [word for excerpt in self.excerpts for word in excerpt.words]

    @cached_property
    def ranges(self) -> list[range]:
        """The numbers of each excerpt's words."""
        ranges, start = [], 0
        for excerpt in self.excerpts:
            ranges.append(range(start, start + len(excerpt.words)))
            start += len(excerpt.words)
        return ranges

    def place(self, words: range) -> tuple[int, int, int]:
        """The turn that holds these words, and where they start and end in its text."""
        pairs = zip(self.excerpts, self.ranges, strict=True)
        turn = next(excerpt.turn for excerpt, numbers in pairs if words.start in numbers)
        return turn, self.words[words[0]].start, self.words[words[-1]].end

    def tokenized(self) -> tuple[Tokens, list[int]]:
        """The model's input, and where each word starts in it. No excerpt sees a later one."""
        ids, steps, starts = [CLS], [0], []
        for step, excerpt in enumerate(self.excerpts):
            if excerpt.is_assistant:
                ids.append(ASSISTANT_MARK)
            for word in excerpt.words:
                starts.append(len(ids))
                ids += word.tokens
            ids.append(SEP)
            steps += [step] * (len(ids) - len(steps))
        return Tokens(ids, steps), starts


def windows(turns: Sequence[Said]) -> Iterator[Window]:
    """The windows of the last turn. The others are the conversation up to it."""
    last, text = len(turns) - 1, turns[-1].text[:READ_CHARACTERS]
    words = split_words(without_code(text))
    opening = _first(words, OPENING_TOKENS)
    start = 0
    while start < len(words):
        end = start + len(_first(words[start : start + WINDOW_TOKENS], WINDOW_TOKENS))
        if end < len(words):
            second_half = range(end, (start + end) // 2, -1)
            end = next((i for i in second_half if text[words[i - 1].start] in ".!?\n"), end)
        own = Excerpt(last, words[start:end])
        if start == 0:
            before = _earlier(turns, SHORT_WINDOW_TOKENS - own.size)
        else:
            just_before = words[max(start - REPLY_TOKENS, len(opening)) : start]
            before = [Excerpt(last, opening), Excerpt(last, _last(just_before, REPLY_TOKENS))]
        yield Window([*before, own])
        start = end


def _earlier(turns: Sequence[Said], room: int) -> list[Excerpt]:
    """The turn just before is given even where there is no room."""
    found: list[Excerpt] = []
    for turn in reversed(range(len(turns) - 1)[-EARLIER_TURNS:]):
        if found and room <= 0:
            break
        found.insert(0, excerpt_of(turns, turn))
        room -= found[0].size
    return found


def excerpt_of(turns: Sequence[Said], turn: int) -> Excerpt:
    """What a later message is shown of this turn."""
    text = without_code(turns[turn].text)
    if turns[turn].role == "assistant":
        words = split_words(text, max(len(text) - REPLY_TOKENS * TOKEN_CHARACTERS, 0))
        return Excerpt(turn, _last(words, REPLY_TOKENS), is_assistant=True)
    words = split_words(text, 0, OPENING_TOKENS * TOKEN_CHARACTERS)
    return Excerpt(turn, _first(words, OPENING_TOKENS))


def without_code(text: str) -> str:
    """Fenced code becomes spaces, which keeps every other word where it stands."""
    pieces = text.split("```")
    pieces[1::2] = [" " * len(code) for code in pieces[1::2]]
    return "```".join(pieces)


def _first(words: list[Word], tokens: int) -> list[Word]:
    for count, word in enumerate(words):
        tokens -= len(word.tokens)
        if tokens < 0:
            return words[:count]
    return words


def _last(words: list[Word], tokens: int) -> list[Word]:
    return _first(words[::-1], tokens)[::-1]
