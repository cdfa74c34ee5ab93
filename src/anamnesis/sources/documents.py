"""Finds the JSON documents in a file, a folder or a ZIP. Nothing is unpacked to disk."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path, PurePath
from typing import IO, Any

from anamnesis.errors import UnreadableHistory
from anamnesis.sources.json_stream import Malformed, json_values

Record = dict[str, Any]
Opener = Callable[[], IO[bytes]]
HEAD_RECORDS = 20
ARCHIVE_DEPTH = 3

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".zip")
# It holds IP addresses and devices, which are none of a memory's business.
_UNREAD = "login_history.json"


@dataclass(frozen=True)
class Document:
    name: str
    open: Opener
    is_expected: bool
    """Whether it was asked for or is named like a history, so that damage to it is an error."""

    def values(self) -> Iterator[Any]:
        with _explained(self.name), self.open() as raw:
            encoding = json.detect_encoding(raw.read(4))
            raw.seek(0)
            yield from json_values(io.TextIOWrapper(raw, encoding, "surrogatepass"))

    @cached_property
    def head(self) -> list[Record]:
        """The first few objects, by which a source knows its format."""
        head: list[Record] = []
        try:
            head.extend(v for v in islice(self.values(), HEAD_RECORDS) if isinstance(v, dict))
        except UnreadableHistory:
            if not head:
                raise
        return head


def documents(path: Path) -> Iterator[Document]:
    with _explained(str(path)):
        if not path.is_dir():
            yield from _within(Document(str(path), _opener(path), True), 0)
            return
        for file in sorted(path.rglob("*")):
            if _is_worth_opening(file.relative_to(path)) and file.is_file():
                yield from _within(_found(str(file), _opener(file)), 0)


def _opener(path: Path) -> Opener:
    return lambda: path.open("rb")


def _found(name: str, opener: Opener) -> Document:
    is_expected = re.search(r"(conversations|batch)[^/\\]*\.(json|zip)$", name)
    return Document(name, opener, bool(is_expected))


def _is_worth_opening(path: PurePath) -> bool:
    is_hidden = path.name.startswith(".") or "__MACOSX" in path.parts
    return path.suffix.lower() in _SUFFIXES and not is_hidden and path.name != _UNREAD


def _within(document: Document, depth: int) -> Iterator[Document]:
    with _explained(document.name), document.open() as raw:
        if raw.read(2) != b"PK":
            yield document
            return
        if depth == ARCHIVE_DEPTH:
            raise Malformed(f"is inside more than {ARCHIVE_DEPTH} archives; unpack it first")
        with zipfile.ZipFile(raw) as archive:
            for member in sorted(archive.namelist()):
                if _is_worth_opening(PurePath(member)):
                    inner = _found(f"{document.name}/{member}", partial(archive.open, member))
                    yield from _within(inner, depth + 1)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise UnreadableHistory(f"{name} does not exist. Check the path.") from None
    except io.UnsupportedOperation:
        raise UnreadableHistory(f"{name} is a pipe. Save it to a file and import that.") from None
    except OSError as error:
        raise UnreadableHistory(f"Cannot read {name}: {error.strerror or error}.") from error
    except UnicodeError:
        raise UnreadableHistory(
            f"{name} is truncated or is not UTF-8 text. Download it again, or save it as UTF-8."
        ) from None
    except Malformed as error:
        raise UnreadableHistory(f"{name} {error}. Download or export it again.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise UnreadableHistory(
            f"{name} is a truncated or damaged ZIP. Download it again."
        ) from None
    except RuntimeError:  # How zipfile reports a password or a compression method that it lacks.
        raise UnreadableHistory(
            f"{name} is encrypted or unusually compressed. Unpack it and import the folder."
        ) from None


def single_document(path: Path) -> Document | None:
    """The file itself, unless it is a folder or an archive."""
    first = next(documents(path), None)
    return first if first and first.name == str(path) else None
