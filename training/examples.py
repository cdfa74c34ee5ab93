"""Parses the files in `examples/`, whose README gives the formats."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from anamnesis.vocabulary import FACETS

FOLDER = Path(__file__).parent / "examples"


def is_held_out(text: str) -> bool:
    """A tenth of the examples choose the thresholds and are never trained on."""
    return zlib.crc32(text.encode()) % 10 == 0


def lines(kind: str) -> Iterator[str]:
    for path in sorted((FOLDER / kind).glob("*.txt")):
        for line in path.read_text(encoding="utf-8").split("\n"):
            if line.strip() and not line.startswith("%"):
                yield line.strip()


@dataclass(frozen=True)
class Group:
    """An earlier statement, and later ones under their labels `S`, `R`, `K` and `P`."""

    facet: str
    earlier: str
    later: dict[str, list[str]] = field(default_factory=lambda: {label: [] for label in "SRKP"})


def groups(folder: str = "judge") -> list[Group]:
    return _groups(lines(folder))


def people() -> list[list[Group]]:
    """The groups of one person state different facts, which are all true at once."""
    runs = groupby(lines("judge-people"), lambda line: line.startswith("="))
    return [_groups(written) for is_heading, written in runs if not is_heading]


def _groups(written: Iterable[str]) -> list[Group]:
    found: list[Group] = []
    for line in written:
        if line.startswith("#"):
            facet, earlier = line[1:].split("|", 1)
            found.append(Group(facet.strip(), earlier.strip()))
        else:
            found[-1].later[line[0]].append(line[2:].strip())
    return found


@dataclass(frozen=True)
class Inference:
    """A statement, and whether it follows from what was asked and then said."""

    asked: str
    said: str
    statement: str
    follows: bool


def inferences() -> list[Inference]:
    found, turns = [], {"A": "", "U": ""}
    for line in lines("support"):
        kind, text = line[0], line[2:].replace("\\n", "\n")
        if kind == "#":
            turns = {"A": "", "U": ""}
        elif kind in turns:
            turns[kind] = text
        else:
            found.append(Inference(turns["A"], turns["U"], text, follows=kind == "Y"))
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
    for line in lines("recall"):
        names, rest = line[2:].split("|", 1)
        facets = tuple(name for name in names.split() if name in FACETS)
        if line.startswith("Q"):
            found.append(Request(facets, rest.strip().replace("\\n", "\n")))
        else:
            stakes, pace, text = (part.strip() for part in rest.split("|", 2))
            found[-1].needs.append(Need(facets, int(stakes), pace, text))
    return found


@dataclass(frozen=True)
class Task:
    """A request, with the places of the beliefs that it needs and of those that would help."""

    text: str
    needs: list[int]
    helps: list[int]


@dataclass(frozen=True)
class Person:
    """Each belief is a label and a text."""

    beliefs: list[tuple[str, str]] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)


def persons() -> list[Person]:
    found: list[Person] = []
    for line in lines("lives"):
        if line.startswith("="):
            found.append(Person())
        elif line.startswith("Q"):
            *numbers, text = line[1:].split("|", 2)
            needs, helps = ([int(each) - 1 for each in part.split()] for part in numbers)
            found[-1].tasks.append(Task(text.strip(), needs, helps))
        else:
            label, text = line.split("|", 1)
            found[-1].beliefs.append((label.split()[1], text.strip()))
    return found


def labelled_statements() -> list[tuple[str, str]]:
    pairs = (line.split("|", 1) for line in lines("marks"))
    own = [(label.strip(), text.strip()) for label, text in pairs]
    return own + [belief for person in persons() for belief in person.beliefs]
