"""One file of a history, wherever it lies, and the errors that reading it can give."""

import io
import json
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import PurePath
from typing import IO, Any, TextIO

from zstandard import ZstdError

from anamnesis.errors import UnreadableHistory
from anamnesis.sources.json_stream import Malformed, json_values

Record = dict[str, Any]
HEAD_RECORDS = 20
OPENING_CHARACTERS = 2**19
"""Google puts 140 KB of CSS before its first card."""


@dataclass(frozen=True)
class Document:
    name: str
    open: Callable[[], IO[bytes]]
    saved_at: datetime
    is_expected: bool
    """Whether it was asked for or is named like a history, so that damage to it is an error."""
    neighbours: Callable[[], Collection[str]]
    """The names of the files in its folder."""

    @property
    def base_name(self) -> str:
        return PurePath(self.name).name

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        with explained(self.name):
            with self.open() as raw:
                encoding = json.detect_encoding(raw.read(4))
            with self.open() as raw:
                yield io.TextIOWrapper(raw, encoding, "surrogatepass")

    def values(self) -> Iterator[Any]:
        """The items of a JSON array, the lines of JSON Lines, or a single object."""
        opening = self.opening
        with self.text() as stream:
            yield from json_values(stream, opening)

    @cached_property
    def opening(self) -> str:
        with self.text() as stream:
            start = stream.read(4096)
            return start + stream.read(OPENING_CHARACTERS) if "<" in start[:20] else start

    @cached_property
    def head(self) -> list[Record]:
        """The first few JSON objects, by which most sources know their format."""
        head: list[Record] = []
        if self.opening.lstrip().startswith("<"):
            return head
        try:
            head.extend(v for v in islice(self.values(), HEAD_RECORDS) if isinstance(v, dict))
        except UnreadableHistory:
            if not head:
                raise
        return head


@contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise UnreadableHistory(f"{name} does not exist. Check the path.") from None
    except OSError as error:
        cause = error.strerror or "it is damaged"
        raise UnreadableHistory(f"Cannot read {name}: {cause}.") from error
    except UnicodeError:
        raise UnreadableHistory(
            f"{name} is truncated or is not UTF-8 text. Download it again, or save it as UTF-8."
        ) from None
    except Malformed as error:
        raise UnreadableHistory(f"{name} {error}. Download or export it again.") from None
    except (zipfile.BadZipFile, tarfile.TarError, ZstdError, zlib.error, EOFError):
        raise UnreadableHistory(
            f"{name} is a truncated or damaged ZIP or archive. Download it again."
        ) from None
    except RuntimeError:  # How zipfile reports a password or a compression method that it lacks.
        raise UnreadableHistory(
            f"{name} is encrypted or unusually compressed. Unpack it and import the folder."
        ) from None
