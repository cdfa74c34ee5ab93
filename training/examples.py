"""Parses the files in `examples/`, whose README gives the formats."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from anamnesis.vocabulary import DIMENSIONS, FACETS, RELATIONS

FOLDER = Path(__file__).parent / "examples"
_MARK = re.compile(
    r"\[\[(?!\[)((?:(?!\[\[)[^|])+)\|([bpfdre])\|([^|]*)\|([^|\]]*)(?:\|([^|]*?))?\]\]"
)
_DIMENSIONS = dict(zip("bpfdre", DIMENSIONS, strict=True))

Span = tuple[int, int]


def is_held_out(text: str) -> bool:
    """A tenth of the examples choose the thresholds and are never trained on."""
    return zlib.crc32(text.encode()) % 10 == 0


def _lines(kind: str) -> Iterator[str]:
    for path in sorted((FOLDER / kind).glob("*.txt")):
        for line in path.read_text(encoding="utf-8").split("\n"):
            if line.strip() and not line.startswith("%"):
                yield line.strip()


@dataclass(frozen=True)
class Mark:
    """A name is `(0, 0)` for the person or for nothing, and None if the text does not hold it.

    With no `dimension`, nothing is known of it but where it stands.
    """

    clause: Span
    dimension: str | None
    relation: str | None
    subject: Span | None
    object: Span | None


@dataclass(frozen=True)
class MarkedMessage:
    text: str
    marks: tuple[Mark, ...]


def marked_messages(folder: str = "reader") -> list[MarkedMessage]:
    return [_unmark(line.replace("\\n", "\n")) for line in dict.fromkeys(_lines(folder))]


def _unmark(line: str) -> MarkedMessage:
    text, marks, done = "", [], 0
    for match in _MARK.finditer(line):
        clause, dimension, relation, subject, target = match.groups()
        text += line[done : match.start()] + clause
        done, start = match.end(), len(text) - len(clause)
        marks.append(
            Mark(
                (start, len(text)),
                _DIMENSIONS[dimension],
                relation if relation in RELATIONS else None,
                (0, 0) if subject == "I" else _locate(subject, text, 0),
                _locate(target, text, start) if target and relation in RELATIONS else (0, 0),
            )
        )
    return MarkedMessage(text + line[done:], tuple(marks))


def _locate(name: str, text: str, start: int) -> Span | None:
    pattern = re.compile(rf"(?<!\w){re.escape(name)}", re.IGNORECASE)
    found = list(pattern.finditer(text, start))
    return found[-1].span() if name and found else None


@dataclass(frozen=True)
class Group:
    """An earlier statement, and later ones under their labels `S`, `R` and `K`."""

    facet: str
    earlier: str
    later: dict[str, list[str]] = field(default_factory=lambda: {label: [] for label in "SRK"})


def groups(folder: str = "judge") -> list[Group]:
    return _groups(_lines(folder))


def people() -> list[list[Group]]:
    """The groups of one person state different facts, which are all true at once."""
    runs = groupby(_lines("judge-people"), lambda line: line.startswith("="))
    return [_groups(lines) for is_heading, lines in runs if not is_heading]


def _groups(lines: Iterable[str]) -> list[Group]:
    found: list[Group] = []
    for line in lines:
        if line.startswith("#"):
            facet, earlier = line[1:].split("|", 1)
            found.append(Group(facet.strip(), earlier.strip()))
        else:
            found[-1].later[line[0]].append(line[2:].strip())
    return found


@dataclass(frozen=True)
class Need:
    facets: tuple[str, ...]
    stakes: int
    pace: str
    text: str


@dataclass(frozen=True)
class Request:
    facets: tuple[str, ...]
    text: str
    needs: list[Need] = field(default_factory=list)


def requests() -> list[Request]:
    found: list[Request] = []
    for line in _lines("recall"):
        names, rest = line[2:].split("|", 1)
        facets = tuple(name for name in names.split() if name in FACETS)
        if line.startswith("Q"):
            found.append(Request(facets, rest.strip().replace("\\n", "\n")))
        else:
            stakes, pace, text = (part.strip() for part in rest.split("|", 2))
            found[-1].needs.append(Need(facets, int(stakes), pace, text))
    return found
