"""The date that a statement gives for itself. Only one with a year counts: "in May" could be any."""

import re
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
_DATED = re.compile(
    rf"\b({'|'.join(_KINDS)}) (?:the |early |late |mid[- ]|about |around )?"
    rf"(?:(?:{_DAY} (?:of )?)?({'|'.join(_MONTHS)})[a-z]*\.? (?:{_DAY},? |of )?)?{_YEAR}"
    r"(?:-(\d\d)(?:-(\d\d))?\b)?",
    re.IGNORECASE,
)
_RANGE = re.compile(rf"\b(?:from|between) (?:\w+ )?{_YEAR} ?(?:to|and|-|–) ?((?:\w+ )?\d{{4}})\b", re.I)


def stated_date(text: str, said: datetime) -> StatedDate | None:
    """A date still to come is a plan, and is left out."""
    matches = list(_DATED.finditer(_RANGE.sub(r"until \2", text)))
    if not matches:
        return None
    word, day_first, month_name, day_after, year, month, day = matches[-1].groups()
    month = _MONTHS.index(month_name.lower()) + 1 if month_name else month
    try:
        start, end = period(*(int(part) for part in (year, month, day_first or day_after or day) if part))
    except ValueError:
        return None
    kind = _KINDS[word.lower()]
    # "Until 2025", said in 2025, may not have come yet.
    return StatedDate(kind, start, end) if (end if kind == "until" else start) <= said else None
