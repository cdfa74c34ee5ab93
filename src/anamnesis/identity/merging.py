"""Joins two edits that began from the same text."""

from dataclasses import dataclass
from difflib import SequenceMatcher


@dataclass(frozen=True)
class _Change:
    """The base's lines from `start` up to `end` give way to `lines`."""

    start: int
    end: int
    lines: tuple[str, ...]


def merged(base: str, theirs: str, ours: str) -> str | None:
    """None if they changed the same line differently. Of two additions, theirs comes first."""
    if theirs in (base, ours):
        return ours
    lines = base.splitlines()
    changes = list(dict.fromkeys([*_changes(lines, theirs), *_changes(lines, ours)]))
    changes.sort(key=lambda change: (change.start, change.end))
    result: list[str] = []
    place = 0
    for change in changes:
        if change.start < place:
            return None
        result += [*lines[place : change.start], *change.lines]
        place = change.end
    return "".join(f"{line}\n" for line in [*result, *lines[place:]])


def _changes(base: list[str], text: str) -> list[_Change]:
    lines = text.splitlines()
    steps = SequenceMatcher(None, base, lines, autojunk=False).get_opcodes()
    return [
        _Change(start, end, tuple(lines[new_start:new_end]))
        for kind, start, end, new_start, new_end in steps
        if kind != "equal"
    ]
