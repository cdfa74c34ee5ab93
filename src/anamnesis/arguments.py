"""Checks what callers pass to `Memory`, before anything is changed."""

import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from anamnesis import ids, times
from anamnesis.errors import InvalidInput
from anamnesis.text import storable
from anamnesis.times import When
from anamnesis.vocabulary import ROLES, Role

Word = TypeVar("Word", bound=str)
StrPath = str | os.PathLike[str]
# The most characters that each kind of argument may have.
NAME_LIMIT = 300
STATEMENT_LIMIT = 2_000
SUMMARY_LIMIT = 10_000
QUERY_LIMIT = 20_000
REQUEST_LIMIT = 100_000
CONTENT_LIMIT = 100_000
MESSAGE_LIMIT = 1_000_000

TURNS_LIMIT = 1_000
"""More belong in an import."""


def text(value: str, what: str, limit: int = NAME_LIMIT) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"The {what} must be text, not {type(value).__name__}.")
    if len(value) > limit:
        raise InvalidInput(
            f"The {what} is too long: {len(value):,} characters, of {limit:,} allowed."
        )
    value = storable(value)
    if not value.strip():
        raise InvalidInput(f"The {what} is blank.")
    return value


def optional_text(value: str | None, what: str, limit: int = NAME_LIMIT) -> str | None:
    return None if value is None else text(value, what, limit)


def id_list(values: Sequence[str], what: str) -> list[str]:
    if not isinstance(values, list | tuple):
        raise InvalidInput(f"The {what} must be a list of ids.")
    return [ids.tidy(text(each, "id")) for each in values]


def turns(values: Sequence[Mapping[str, str]]) -> list[tuple[Role, str]]:
    if not isinstance(values, list | tuple) or not 0 < len(values) <= TURNS_LIMIT:
        raise InvalidInput(f"The messages must be a list of 1 to {TURNS_LIMIT:,}.")
    if not all(isinstance(each, Mapping) and {"role", "content"} <= each.keys() for each in values):
        raise InvalidInput('Each message needs a "role" and a "content".')
    return [
        (choice(each["role"], "role", ROLES), text(each["content"], "message", MESSAGE_LIMIT))
        for each in values
    ]


def is_blank(value: str) -> bool:
    return isinstance(value, str) and not storable(value).strip()


def choice(value: str, what: str, allowed: Sequence[Word]) -> Word:
    for word in allowed:
        if value == word:
            return word
    raise InvalidInput(f"The {what} must be one of {', '.join(allowed)}; not {str(value)[:40]!r}.")


def count(value: int, what: str, least: int = 1) -> int:
    if not isinstance(value, int) or not least <= value <= 10**9:
        raise InvalidInput(f"The {what} must be a whole number from {least} up.")
    return value


def path(value: StrPath) -> Path:
    if not isinstance(value, str | os.PathLike) or not str(value) or "\0" in str(value):
        raise InvalidInput("A path to a file or a folder is needed.")
    return Path(os.path.expanduser(value))  # noqa: PTH111 - Path's method fails on "~nobody".


def paths(value: StrPath | Sequence[StrPath]) -> list[Path]:
    listed = value if isinstance(value, list | tuple) and value else [value]
    return [path(each) for each in listed]  # type: ignore[arg-type]


def dollars(value: float | None) -> float | None:
    if value is not None and not (isinstance(value, int | float) and value >= 0):
        raise InvalidInput("The limit on cost must be a number of dollars from 0 up.")
    return value


def said_at(when: When | None) -> datetime:
    return times.now() if when is None else times.start_of(when)


def up_to(when: When | None) -> datetime | None:
    return None if when is None else times.end_of(when)


def stretch(since: When | None, until: When | None) -> tuple[datetime | None, datetime | None]:
    start, end = None if since is None else times.start_of(since), up_to(until)
    if start and end and start > end:
        raise InvalidInput(f"The period ends ({end:%Y-%m-%d}) before it begins ({start:%Y-%m-%d}).")
    return start, end
