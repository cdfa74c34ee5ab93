"""Parses the reader's examples: turns whose claims are marked where they stand."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from anamnesis.reading.spans import LEADS
from anamnesis.reading.windows import EARLIER_TURNS
from anamnesis.vocabulary import DIMENSIONS, RELATIONS
from training.examples import lines

_MARK = re.compile(
    r"\[\[(?!\[)((?:(?!\[\[)[^|])+)\|([bpfdre])( [^|]*)?\|([^|]*)\|([^|\]]*)(?:\|([^|]*?))?\]\]"
)
_BRACES = re.compile(r"\{(?:(?P<asked>\?)|\+(?P<lead>[^}]*)|(?P<pronoun>[^=}]*)=(?P<name>[^}]+))\}")
_PRONOUN = re.compile(r"(?:he|she|they|it|his|her|their|its|who)(?:['’]\w+|s)?\b", re.IGNORECASE)
DIMENSION_OF = dict(zip("bpfdre", DIMENSIONS, strict=True))

Span = tuple[int, int]


@dataclass(frozen=True)
class Name:
    """Words in the claim's own turn, or in the one that many `turns_back`."""

    start: int
    end: int
    turns_back: int = 0


NOBODY = Name(0, 0)
"""The person as a subject, or no object or referent. None means that the name is not known."""


@dataclass(frozen=True)
class Mark:
    """Whatever is None is not known, and is left out of the loss."""

    clause: Span
    dimension: str | None = None
    relation: str | None = None
    """Empty for a claim without a triple."""
    subject: Name | None = None
    object: Name | None = None
    referent: Name | None = None
    pronoun: Span | None = None
    lead: str | None = None
    is_answer: bool = False
    is_whole: bool = False
    """Whether the clause keeps its reason and qualifiers, so that its edges can be learned."""
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class MarkedTurn:
    text: str
    marks: tuple[Mark, ...] = ()
    role: str = "user"


Chat = list[MarkedTurn]


def marked_messages(folder: str = "reader") -> list[MarkedTurn]:
    return [_unmark(line, [], is_whole=False) for line in dict.fromkeys(lines(folder))]


def lives(folder: str) -> list[list[Chat]]:
    """Each person's conversations, in order."""
    people: list[list[Chat]] = []
    for line in lines(folder):
        if line.startswith("="):
            people.append([[]])
        elif line.startswith("#"):
            people[-1].append([])
        elif line.startswith("A "):
            people[-1][-1].append(MarkedTurn(line[2:].replace("\\n", "\n"), role="assistant"))
        else:
            people[-1][-1].append(_unmark(line[2:], people[-1][-1], is_whole=True))
    return [[chat for chat in person if chat] for person in people if any(person)]


def _unmark(line: str, earlier: Sequence[MarkedTurn], *, is_whole: bool) -> MarkedTurn:
    line = line.replace("\\n", "\n")
    text, marks, done = "", [], 0
    for match in _MARK.finditer(line):
        text += line[done : match.start()]
        start, done = len(text), match.end()
        text += _without_braces(match[1])
        texts = [*(turn.text for turn in earlier), text]
        marks.append(_mark(match, start, texts, is_whole))
    return MarkedTurn(text + line[done:], tuple(marks))


def _without_braces(words: str) -> str:
    return _BRACES.sub(lambda braces: braces["pronoun"] or "", words)


def _mark(match: re.Match[str], start: int, texts: Sequence[str], is_whole: bool) -> Mark:
    """The last of `texts` is the claim's own turn, up to the end of the claim."""
    words, dimension, labels, relation, subject, target = match.groups()
    text = texts[-1]
    referent: Name | None = NOBODY
    pronoun, lead, is_answer = None, "" if is_whole else None, False
    for braces in _BRACES.finditer(words):
        if braces["asked"]:
            is_answer = True
        elif braces["lead"] is not None:
            lead = braces["lead"].replace("I have an", "I have a")
        elif referent == NOBODY:
            referent = find_name(braces["name"], [*texts[:-1], text[:start]])
            if braces["pronoun"]:
                at = start + len(_without_braces(words[: braces.start()]))
                pronoun = at, at + len(braces["pronoun"])

    def cited(name: str) -> Name | None:
        if name == "=":
            return None if referent == NOBODY else referent
        return find_name(name, [text], start) or find_name(name, texts)

    about = NOBODY if subject == "I" else cited(subject)
    if not is_whole and about and about != NOBODY and about.end <= start:
        # Single messages have no braces, and name a subject that lies outside the clause.
        referent, leading = about, _PRONOUN.match(text, start)
        pronoun = leading.span() if leading else None
    has_triple = bool(target) and relation in RELATIONS
    return Mark(
        (start, len(text)),
        DIMENSION_OF[dimension],
        relation if has_triple else "",
        about,
        cited(target) if has_triple else NOBODY,
        referent,
        pronoun,
        lead if lead in LEADS else None,
        is_answer,
        is_whole,
        tuple((labels or "").split()),
    )


def find_name(name: str, texts: Sequence[str], start: int = 0) -> Name | None:
    """Its latest mention in these turns."""
    if not name.strip():
        return None
    pattern = re.compile(rf"(?<!\w){re.escape(name.strip())}", re.IGNORECASE)
    for turns_back, text in enumerate(reversed(texts[-EARLIER_TURNS - 1 :])):
        if found := list(pattern.finditer(text, start)):
            return Name(*found[-1].span(), turns_back)
    return None


def claims_in(chat: Chat) -> Iterator[tuple[int, Mark]]:
    return ((place, mark) for place, turn in enumerate(chat) for mark in turn.marks)
