"""Cuts a message into the stretches that the local model sees at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from anamnesis.models.encoder import CLS, SEP, Word, split_words

WINDOW_TOKENS = 200
OPENING_TOKENS = 32


@dataclass(frozen=True)
class Window:
    """Claims are drawn from `words[context:]`; the words before them are the message's opening."""

    words: list[Word]
    context: int = 0

    @property
    def tokens(self) -> list[int]:
        return [CLS, *(token for word in self.words for token in word.tokens), SEP]

    @property
    def first_tokens(self) -> list[int]:
        """Where `CLS`, and then each word, starts in `tokens`."""
        return [0, *accumulate((len(word.tokens) for word in self.words[:-1]), initial=1)]


def windows(text: str) -> Iterator[Window]:
    """Later windows repeat the opening, which is where people say that the rest is pasted."""
    words = split_words(without_code(text))
    opening = words[: _fitting(words, 0, OPENING_TOKENS)]
    start = 0
    while start < len(words):
        context = opening if start else []
        end = _fitting(words, start, WINDOW_TOKENS - (OPENING_TOKENS if start else 0))
        if end < len(words):
            breaks = (
                i + 1 for i in range(end - 1, (start + end) // 2, -1) if _ends(text, words[i])
            )
            end = next(breaks, end)
        yield Window(context + words[start:end], len(context))
        start = end


def without_code(text: str) -> str:
    """Fenced code becomes spaces, which keeps every other word where it stands."""
    pieces = text.split("```")
    pieces[1::2] = [" " * len(code) for code in pieces[1::2]]
    return "```".join(pieces)


def _fitting(words: list[Word], start: int, budget: int) -> int:
    for index in range(start, len(words)):
        budget -= len(words[index].tokens)
        if budget < 0:
            return index
    return len(words)


def _ends(text: str, word: Word) -> bool:
    return text[word.start] in ".!?\n"
