"""Reads times. One without a zone is UTC, so that a store means the same on every machine."""

import re
from datetime import UTC, date, datetime, time, timedelta

from anamnesis.errors import InvalidInput

When = datetime | date | str


def now() -> datetime:
    return datetime.now(UTC)


def in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def period(
    year: int, month: int | None = None, day: int | None = None
) -> tuple[datetime, datetime]:
    """The start of a year, month or day, and the start of the next."""
    start = datetime(year, month or 1, day or 1, tzinfo=UTC)
    if day:
        return start, start + timedelta(days=1)
    if month and month < 12:
        return start, start.replace(month=month + 1)
    return start, datetime(year + 1, 1, 1, tzinfo=UTC)


def start_of(when: When) -> datetime:
    return _bounds(when)[0]


def end_of(when: When) -> datetime:
    """The last instant of a day, month or year; what was said on it then counts."""
    return _bounds(when)[1]


def _bounds(when: When) -> tuple[datetime, datetime]:
    try:
        if isinstance(when, datetime):
            return in_utc(when), in_utc(when)
        if isinstance(when, date):
            return datetime.combine(when, time.min, UTC), datetime.combine(when, time.max, UTC)
        if isinstance(when, str) and len(when) < 100 and (bounds := _parse(when.strip())):
            return bounds
    except (ValueError, OverflowError):
        pass
    raise InvalidInput(
        f"Cannot read {str(when)[:40]!r} as a date. Write 2025-03-14, 2025-03 or 'last week'."
    )


def _parse(text: str) -> tuple[datetime, datetime] | None:
    if match := re.fullmatch(r"(\d{4})(?:[-/](0?[1-9]|1\d)(?:[-/](0?[1-9]|[1-3]\d))?)?", text):
        start, following = period(*(int(part) for part in match.groups() if part))
        return start, following - timedelta(microseconds=1)
    # Numbers alone must be ISO 8601: 01/02/2024 is a different day in different countries.
    if re.match(r"\d{4}-|[\d\s/.:-]*$|\d+[/.]\d+[/.]", text):
        return _bounds(datetime.fromisoformat(text))

    if match := re.fullmatch(r"(?i)(last|this) ([a-z]{3,9})", text):
        months = [
            n for n in range(1, 13) if f"{date(2000, n, 1):%B}".lower().startswith(match[2].lower())
        ]
        if months:
            today = now()
            is_of_last_year = match[1].lower() == "last" and months[0] >= today.month
            return _parse(f"{today.year - is_of_last_year}-{months[0]}")

    import dateparser

    settings = {"TIMEZONE": "UTC", "PREFER_DATES_FROM": "past", "RETURN_TIME_AS_PERIOD": True}
    found = dateparser.DateDataParser(["en"], settings=settings).get_date_data(text)
    if not found.date_obj:
        return None
    if found.period == "time" or re.search(r"\b(ago|last|now)\b", text, re.IGNORECASE):
        return _bounds(found.date_obj)
    return (
        _parse(f"{found.date_obj:%Y-%m}")
        if found.period == "month"
        else _bounds(found.date_obj.date())
    )
