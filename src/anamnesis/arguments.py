"""Checks what callers pass to `Memory`, before anything is changed."""

import json
import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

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

METADATA_LIMIT = 4_000
METADATA_KEYS = 32

TURNS_LIMIT = 1_000
"""More belong in an import."""
_MACHINE_ROLES = ("system", "developer", "tool", "function")
_TEXT_BLOCKS = ("text", "input_text", "output_text")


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


def optional_query(value: str | None) -> str | None:
    return None if value is None else text(value, "query", QUERY_LIMIT)


def space(value: str | None) -> str | None:
    """None stays, and so does "", by which a filter asks for what is personal."""
    return value if value is None or value == "" else text(value, "space").strip()


def metadata(value: Mapping[str, Any] | None) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise InvalidInput("The metadata must be a JSON object.")
    try:
        written = json.dumps(dict(value), allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError):
        raise InvalidInput("The metadata holds a value that JSON cannot.") from None
    nested = written.count("[") + written.count("{")
    if len(written) > METADATA_LIMIT or len(value) > METADATA_KEYS or nested > 100:
        raise InvalidInput(
            f"The metadata is too large: {METADATA_KEYS} keys, 100 lists or objects and "
            f"{METADATA_LIMIT:,} characters of JSON are allowed."
        )
    checked: dict[str, Any] = json.loads(storable(written))
    return checked


def id_list(values: Sequence[str], what: str) -> list[str]:
    if not isinstance(values, list | tuple):
        raise InvalidInput(f"The {what} must be a list of ids.")
    return [ids.tidy(text(each, "id")) for each in values]


def turns(values: Sequence[Mapping[str, Any]]) -> list[tuple[Role, str]]:
    """Those with words from the user or the assistant. No other turn is anybody's testimony."""
    if not isinstance(values, list | tuple) or not 0 < len(values) <= TURNS_LIMIT:
        raise InvalidInput(f"The messages must be a list of 1 to {TURNS_LIMIT:,}.")
    found = []
    for turn in map(plain, values):
        if not isinstance(turn, Mapping) or not {"role", "type"} & turn.keys():
            raise InvalidInput('Each message needs a "role" and a "content".')
        if "role" not in turn or turn["role"] in _MACHINE_ROLES:
            continue  # An item with only a type is a tool call, its output, or reasoning.
        role = choice(turn["role"], "role", (*ROLES, *_MACHINE_ROLES))
        if "content" not in turn and role == "user":
            raise InvalidInput('Each message needs a "role" and a "content".')
        if not is_blank(words := _words(turn.get("content"))):
            found.append((choice(role, "role", ROLES), text(words, "message", MESSAGE_LIMIT)))
    return found


def plain(value: Any) -> Any:
    """The clients give replies and their blocks as pydantic models."""
    return value.model_dump() if hasattr(value, "model_dump") else value


def _words(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list | tuple):
        raise InvalidInput('A message\'s "content" must be text, or a list of blocks.')
    blocks = [{"type": "text", "text": b} if isinstance(b, str) else plain(b) for b in content]
    if not all(isinstance(block, Mapping) for block in blocks):
        raise InvalidInput('Each block of a "content" must be an object with a "type".')
    texts: list[Any] = [block.get("text") for block in blocks if block.get("type") in _TEXT_BLOCKS]
    if not all(isinstance(each, str) for each in texts):
        raise InvalidInput('A text block needs a "text".')
    return "\n\n".join(texts)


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
