"""Dates named in prose, resolved against the day on which they were said."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from anamnesis.times import period

Unit = Literal["day", "week", "month", "year"]
MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
)  # fmt: skip
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NUMBERS = (
    "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve",
)  # fmt: skip
NEAR_DAYS = 183
"""A day named with no year and no tense is a plan if it comes within this many days."""

_KINDS: dict[str, Literal["since", "in", "until"]] = {
    "since": "since", "as of": "since", "in": "in", "on": "in", "during": "in",
    "until": "until", "till": "until", "before": "until",
}  # fmt: skip
_UNITS: dict[str, Unit] = {"d": "day", "w": "week", "m": "month", "y": "year"}
_STEPS = {"last": -1, "this": 0, "next": 1}
_NAMED_DAYS = {"yesterday": -1, "last night": -1, "today": 0, "tonight": 0, "tomorrow": 1}
_COUNTS = {"a": 1, "an": 1, "a couple of": 2} | {word: n for n, word in enumerate(NUMBERS, 1)}

_PREPOSITION = (
    rf"\b(?:(?P<preposition>{'|'.join(_KINDS)}) (?:the |early |late |mid[- ]|about |around )?)?"
)
_MONTH = "|".join([*MONTHS, "sept", *(name[:3] for name in MONTHS)])
_ORDINAL = "(?:st|nd|rd|th)?"
_DAY_AND_MONTH = (
    rf"(?:(?P<day_first>\d\d?){_ORDINAL} (?:of )?)?(?P<month_name>{_MONTH})\b"
    rf"(?:\.? (?P<day_after>\d\d?){_ORDINAL}\b)?"
)
_YEAR = r"(?:19|20)\d\d\b"
_AMOUNT = rf"(?P<count>\d\d?|{'|'.join(_COUNTS)}) (?P<unit>day|week|wk|month|year|yr)s?\b"
_WITH_YEAR = re.compile(
    rf"{_PREPOSITION}(?:{_DAY_AND_MONTH}[.,]? (?:of )?)?(?P<year>{_YEAR})"
    r"(?:-(?P<month>0\d|1[0-2])(?:-(?P<day>\d\d))?\b)?",
    re.IGNORECASE,
)
_RELATIVE = re.compile(
    rf"{_PREPOSITION}(?:"
    rf"{_AMOUNT}(?P<ago> ago)?"
    rf"|(?P<named_day>{'|'.join(_NAMED_DAYS)})\b(?!['’]s)"
    # "My last year at school" and "over the next month" name no date.
    r"|(?<!the )(?<!my )(?<!our )(?<!his )(?<!her )(?P<step>last|this|next) "
    rf"(?P<stepped>week(?:end)?|month|year|{'|'.join(WEEKDAYS)}|{_MONTH})\b(?! of\b|['’]s)"
    rf"|{_DAY_AND_MONTH}(?![.,]? (?:of )?(?:{_YEAR}|(?:last|next|this) year))"
    r")",
    re.IGNORECASE,
)
_RANGE = re.compile(
    rf"\b(?:from|between) (?:\w+ )?{_YEAR} ?(?:to|and|-|–) ?((?:\w+ )?\d{{4}})\b", re.IGNORECASE
)
_PAST = re.compile(
    r"\b(?:(?!booked|scheduled|planned|[a-z]*eed\b|called|named|married)[a-z]{2,}ed"
    r"|was|were|had|did|went|left|quit|sold|bought|got|began|gave|took|lost|met|ran|broke|came"
    r"|became|been|never|first time|haven['’]?t)\b",
    re.IGNORECASE,
)
_FUTURE = re.compile(
    r"['’]ll\b|\b(?:will|gonna|going|plan\w*|booked|scheduled|due|deadline|upcoming|starts?"
    r"|exams?|trip|wedding|interview|appointment|(?:am|are|is|\w+['’](?:m|re|s)|im) \w+ing)\b",
    re.IGNORECASE,
)
_RECURRING = re.compile(
    r"\b(?:every|each|always|usually|birthday|bday|anniversary|born)\b", re.IGNORECASE
)
_SHOWN = re.compile(rf" \((?:week of )?{_YEAR}(?:-\d\d){{0,2}}\)")


@dataclass(frozen=True, slots=True)
class StatedDate:
    """The period that a statement names, from `start` up to `end`. A plan's is `due`."""

    kind: Literal["since", "in", "until", "due"]
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Period:
    unit: Unit
    start: datetime
    end: datetime

    def __str__(self) -> str:
        forms = {"day": "%Y-%m-%d", "week": "week of %Y-%m-%d", "month": "%Y-%m", "year": "%Y"}
        return self.start.strftime(forms[self.unit])


def named_periods(text: str) -> Iterator[tuple[str, datetime, datetime]]:
    """Each date that has a year, after its preposition if it has one."""
    return ((_preposition(match), each.start, each.end) for match, each in _with_years(text))


def stated_date(text: str, said: datetime) -> StatedDate | None:
    """The date that a statement gives for itself. One that is still to come is `due`."""
    text = _RANGE.sub(r"until \1", without_resolved_dates(text))
    # A year with nothing before it is as often a car's, or a price.
    found = [
        (match, each)
        for match, each in _with_years(text)
        if match["preposition"] or (match["month_name"] and each.start > said)
    ]
    found += _relative(text, said)
    if not found:
        return None
    match, named = max(found, key=lambda pair: pair[0].end())
    kind = _KINDS.get(_preposition(match), "in")
    if kind == "until":
        # "Until 2025", said in 2025, may not have come yet.
        return StatedDate(kind, named.start, named.end) if named.end <= said else None
    is_under_way = named.start <= said < named.end
    if named.start > said or (is_under_way and kind == "in" and _is_plan(text)):
        return StatedDate("due", named.start, named.end)
    if is_under_way and match.re is _RELATIVE:
        return None
    return StatedDate(kind, named.start, named.end)


def with_resolved_dates(text: str, said: datetime) -> str:
    """Each relative date is followed by the date that it meant: "two years ago (2021)"."""
    for match, named in reversed(list(_relative(text, said))):
        if not _SHOWN.match(text, match.end()):
            text = f"{text[: match.end()]} ({named}){text[match.end() :]}"
    return text


def without_resolved_dates(text: str) -> str:
    return _SHOWN.sub("", text)


def tells_of_the_past(text: str) -> bool:
    return bool(_PAST.search(text))


def _is_plan(text: str) -> bool:
    return bool(_FUTURE.search(text)) and not tells_of_the_past(text)


def _preposition(match: re.Match[str]) -> str:
    return (match["preposition"] or "").lower()


def _month_number(name: str) -> int:
    return next(n for n, month in enumerate(MONTHS, 1) if month.startswith(name.lower()))


def _calendar(year: int, month: int | None, day: int | None) -> Period:
    unit: Unit = "day" if day else "month" if month else "year"
    return Period(unit, *period(year, month, day))


def _with_years(text: str) -> Iterator[tuple[re.Match[str], Period]]:
    for match in _WITH_YEAR.finditer(text):
        name, day = match["month_name"], match["day_first"] or match["day_after"] or match["day"]
        month = _month_number(name) if name else int(match["month"] or 0)
        with suppress(ValueError):  # There is no 31 February.
            yield match, _calendar(int(match["year"]), month, int(day or 0))


def _relative(text: str, said: datetime) -> Iterator[tuple[re.Match[str], Period]]:
    for match in _RELATIVE.finditer(text):
        with suppress(ValueError, OverflowError):
            if named := _resolved(match, said):
                yield match, named


def _resolved(match: re.Match[str], said: datetime) -> Period | None:
    if match["named_day"]:
        return _stepped(said, "day", _NAMED_DAYS[match["named_day"].lower()])
    if match["step"]:
        return _named_step(said, match["stepped"].lower(), _STEPS[match["step"].lower()])
    if match["month_name"]:
        return _without_year(match, said)
    written, unit = match["count"].lower(), _UNITS[match["unit"][0].lower()]
    count = _COUNTS.get(written) or int(written)
    if match["ago"]:
        return _stepped(said, unit, -count)
    # "I learned it in three months" tells how long it took.
    is_ahead = _preposition(match) == "in" and _is_plan(match.string)
    return _stepped(said, unit, count) if is_ahead else None


def _stepped(said: datetime, unit: Unit, steps: int) -> Period:
    """The day, week, month or year that lies so many from the one in which it was said."""
    if unit == "year":
        return _calendar(said.year + steps, None, None)
    if unit == "month":
        year, month = divmod(12 * said.year + said.month - 1 + steps, 12)
        return _calendar(year, month + 1, None)
    today, _ = period(said.year, said.month, said.day)
    length = timedelta(days=7 if unit == "week" else 1)
    first = today - timedelta(days=today.weekday()) if unit == "week" else today
    return Period(unit, first + steps * length, first + (steps + 1) * length)


def _named_step(said: datetime, name: str, step: int) -> Period | None:
    if name in WEEKDAYS:
        ahead = (WEEKDAYS.index(name) - said.weekday()) % 7
        # People disagree on which day "next Friday" is, so it is left as they said it.
        return None if step > 0 else _stepped(said, "day", ahead + 7 * step)
    if name.startswith(("week", "month", "year")):
        return _stepped(said, _UNITS[name[0]], step)
    if step == 0:
        return _calendar(said.year, _month_number(name), None)
    ahead = (_month_number(name) - said.month) % 12
    return _stepped(said, "month", ahead - 12 if step < 0 else ahead or 12)


def _without_year(match: re.Match[str], said: datetime) -> Period | None:
    """The tense says which year is meant. With none, "in May" could be every May."""
    text, day = match.string, int(match["day_first"] or match["day_after"] or 0)
    if not (day or match["preposition"]) or _RECURRING.search(text):
        return None
    month = _month_number(match["month_name"])
    nearby = [_calendar(said.year + step, month, day) for step in (-1, 0, 1)]
    latest = [each for each in nearby if each.start <= said][-1]
    coming = next(each for each in nearby if each.end > said)
    if _preposition(match) == "since" or (tells_of_the_past(text) and not _FUTURE.search(text)):
        return latest
    is_near = day and coming.start - said < timedelta(days=NEAR_DAYS)
    return coming if _is_plan(text) or is_near else None
