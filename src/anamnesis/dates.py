"""Dates named in prose. Only one with a year counts: "in May" could be any."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from anamnesis.claims import StatedDate
from anamnesis.times import period

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_KINDS: dict[str, Literal["since", "in", "until"]] = {
    "since": "since", "as of": "since", "in": "in", "on": "in", "during": "in",
    "until": "until", "till": "until", "before": "until",
}  # fmt: skip
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"((?:19|20)\d\d)\b"
_DATE = re.compile(
    rf"\b(?:({'|'.join(_KINDS)}) (?:the |early |late |mid[- ]|about |around )?)?"
    rf"(?:(?:{_DAY} (?:of )?)?({'|'.join(_MONTHS)})[a-z]*[.,]? (?:{_DAY},? ?|of )?)?{_YEAR}"
    r"(?:-(0\d|1[0-2])(?:-(\d\d))?\b)?",
    re.IGNORECASE,
)
_RANGE = re.compile(
    rf"\b(?:from|between) (?:\w+ )?{_YEAR} ?(?:to|and|-|–) ?((?:\w+ )?\d{{4}})\b", re.IGNORECASE
)


def named_periods(text: str) -> Iterator[tuple[str, datetime, datetime]]:
    """Each year, month or day in the text, after its preposition if it has one."""
    for match in _DATE.finditer(text):
        word, day_first, month_name, day_after, year, month, day = match.groups()
        try:
            month = _MONTHS.index(month_name.lower()) + 1 if month_name else month
            parts = (year, month, day_first or day_after or day)
            yield (word or "").lower(), *period(*(int(part) for part in parts if part))
        except ValueError:
            continue


def stated_date(text: str, said: datetime) -> StatedDate | None:
    """The date that a statement gives for itself. One still to come is a plan, and is left out."""
    dated = [each for each in named_periods(_RANGE.sub(r"until \2", text)) if each[0] in _KINDS]
    if not dated:
        return None
    word, start, end = dated[-1]
    kind = _KINDS[word]
    # "Until 2025", said in 2025, may not have come yet.
    return StatedDate(kind, start, end) if (end if kind == "until" else start) <= said else None
