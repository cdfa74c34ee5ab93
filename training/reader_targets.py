"""Turns marked conversations into the windows that the reader sees, with what it should find."""

from collections.abc import Iterator
from dataclasses import dataclass

from anamnesis.reading.windows import Excerpt, Window, excerpt_of, windows
from training.marks import NOBODY, Chat, Mark, Name

PACKED_TOKENS = 130
NO_WORDS = range(0)


@dataclass(frozen=True)
class Target:
    """A mark in the numbers of a window's words. A name is None if the window does not hold it."""

    mark: Mark
    words: range
    pronoun: int | None
    names: dict[str, range | None]


@dataclass(frozen=True)
class Example:
    """`read` are the runs of words in which claims are to be found."""

    window: Window
    read: list[range]
    targets: list[Target]


def examples_of(chat: Chat, *, packed: bool = True) -> Iterator[Example]:
    """No excerpt sees a later one, so several turns can be learned from one packed window."""
    excerpts: list[Excerpt] = []
    read: list[int] = []
    for place, turn in enumerate(chat):
        if turn.role != "user":
            continue
        for window in windows(chat[: place + 1]):
            own = window.excerpts[-1]
            skipped = range(excerpts[-1].turn + 1, place) if excerpts else ()
            grown = [*excerpts, *(excerpt_of(chat, each) for each in skipped), own]
            if packed and excerpts and sum(each.size for each in grown) <= PACKED_TOKENS:
                excerpts, read = grown, [*read, len(grown) - 1]
                continue
            if excerpts:
                yield _example(chat, Window(excerpts), read)
            excerpts, read = list(window.excerpts), [len(window.excerpts) - 1]
    if excerpts:
        yield _example(chat, Window(excerpts), read)


def _example(chat: Chat, window: Window, read: list[int]) -> Example:
    targets = []
    for number in read:
        turn, among = window.excerpts[number].turn, window.ranges[number]
        for mark in chat[turn].marks:
            if not (words := _covered(window, among, *mark.clause)):
                continue
            pronoun = _covered(window, among, *mark.pronoun) if mark.pronoun else NO_WORDS
            names = {
                "referent": _located(window, turn, mark.referent),
                "subject": _located(window, turn, mark.subject),
                "object": _located(window, turn, mark.object),
            }
            targets.append(Target(mark, words, pronoun[0] if pronoun else None, names))
    return Example(window, [window.ranges[number] for number in read], targets)


def _located(window: Window, turn: int, name: Name | None) -> range | None:
    if name is None or name == NOBODY:
        return name and NO_WORDS
    for excerpt, among in zip(window.excerpts, window.ranges, strict=True):
        words = _covered(window, among, name.start, name.end)
        if words and excerpt.turn == turn - name.turns_back:
            return words
    return None


def _covered(window: Window, among: range, start: int, end: int) -> range:
    found = [i for i in among if window.words[i].start < end and window.words[i].end > start]
    return range(found[0], found[-1] + 1) if found else NO_WORDS
