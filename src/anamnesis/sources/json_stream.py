"""JSON values from a stream of any size.

The standard decoder reads each value, since streaming parsers give up on the lone surrogates that
real exports hold.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TextIO

RECORD_LIMIT = 256 * 2**20
VALUE_LIMIT = 5_000_000
"""In one record. Decoded, an empty object takes thirty times the room that its text does."""
CHUNK = 2**20

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[\s,\ufeff]*")


class Malformed(ValueError):
    """The rest of the stream cannot be read. The message completes "The file ..."."""


@dataclass(frozen=True)
class BadLine:
    number: int


def json_values(stream: TextIO, opening: str) -> Iterator[Any]:
    """`opening` is how the stream begins; a compressed one cannot be wound back."""
    if opening.lstrip().startswith("["):
        stream.read(opening.index("[") + 1)
        return _values(stream, closing="]")
    is_indented = re.match(r"\s*\{[ \t]*\n", opening)
    return _values(stream, closing=None) if is_indented else _lines(stream)


def _lines(stream: TextIO) -> Iterator[Any]:
    for number, line in enumerate(iter(lambda: stream.readline(RECORD_LIMIT), ""), 1):
        if len(line) == RECORD_LIMIT:
            raise too_large()
        _check_values(line)
        # Joining files leaves a byte-order mark at the start of each.
        if line := line.strip().lstrip("\ufeff"):
            try:
                yield _DECODER.decode(line)
            except (ValueError, RecursionError):
                yield BadLine(number)


def _values(stream: TextIO, closing: str | None) -> Iterator[Any]:
    buffer, at, count = "", 0, 0
    while True:
        at = _BETWEEN.match(buffer, at).end()  # type: ignore[union-attr]
        if buffer[at : at + 1] == closing:
            return
        try:
            value, at = _DECODER.raw_decode(buffer, at)
        except json.JSONDecodeError as error:
            # An error well before the buffer's end is not cured by reading on.
            if error.pos < len(buffer) - 16 and not error.msg.startswith("Unterminated"):
                raise Malformed(f"is not valid JSON in record {count + 1}") from None
            if len(buffer) - at >= RECORD_LIMIT:
                raise too_large() from None
            more = stream.read(max(CHUNK, len(buffer) - at))
            if not more and closing is None and at == len(buffer):
                return
            if not more and _is_closed(buffer, error):
                raise Malformed(f"is not valid JSON in record {count + 1}") from None
            if not more:
                raise Malformed(f"is truncated: it ends in record {count + 1}") from None
            buffer, at = buffer[at:] + more, 0
            _check_values(buffer)
        except (ValueError, RecursionError):
            raise Malformed(f"is nested too deeply or damaged in record {count + 1}") from None
        else:
            count += 1
            yield value


def _check_values(text: str) -> None:
    """Every value follows one of these marks. Counting those in strings too errs a little high."""
    if len(text) > VALUE_LIMIT and sum(map(text.count, ",[{")) > VALUE_LIMIT:
        raise Malformed(f"holds a record with more than the limit of {VALUE_LIMIT:,} values")


def _is_closed(buffer: str, error: json.JSONDecodeError) -> bool:
    """Whether a bracket follows the error, as it does a stray comma and never a cut."""
    rest = buffer[error.pos :].strip()
    return rest.endswith(("]", "}")) and not error.msg.startswith("Unterminated")


def too_large() -> Malformed:
    return Malformed(f"holds a record larger than the limit of {RECORD_LIMIT // 2**20} MB")
