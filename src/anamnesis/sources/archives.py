"""Finds the documents in a file, a folder or an archive. Nothing is unpacked to disk."""

import gzip
import io
import re
import tarfile
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

import zstandard

from anamnesis.errors import UnreadableHistory
from anamnesis.sources.documents import Document, explained

DEPTH = 4
EXPANSION = 300
"""A file may unpack to this many times its size. Chats reach about ten."""
LEAST_ALLOWANCE = 100 * 2**20
"""However small it is, it may unpack to this many bytes."""
BUFFERED_BYTES = 32 * 2**20
"""A smaller member is read once, since going back in a compressed stream means starting again."""

Opener = Callable[[], IO[bytes]]
Found = Document | UnreadableHistory

_WORTH_OPENING = re.compile(
    r"(?i)\.(jsonl?|ndjson|html?|zip|tgz|tar|gz|zst)$|^conversation_.*\.txt$"
)
_LEFT_UNREAD = re.compile(
    r"""^\.  # Hidden, as are macOS's extra entries.
    | ^(auth|login_history)\.json$  # Credentials, and IP addresses.
    | ^(shared|sectioned)_conversations\.json$ | ^chat\.html$  # ChatGPT's look-alikes.
    | ^file[-_][A-Za-z0-9]{8} | ^Files_.*-files-\d+\.zip$ | -[0-9a-f]{16}\.\w+$  # Uploads.
    """,
    re.VERBOSE,
)
_EXPECTED = re.compile(r"(?i)^conversations(-\d+)?\.(json|zip)$|(batch|chatgpt)-\d+\.zip$")


@dataclass
class _Allowance:
    """The bytes to which one file on disk may still unpack."""

    name: str
    left: int

    def check(self, size: int) -> None:
        if size > self.left:
            raise UnreadableHistory(
                f"{self.name} unpacks to more than {EXPANSION} times its size, which is the "
                "limit. If it is a real export, unpack it and import the folder."
            )

    def spend(self, size: int) -> None:
        self.check(size)
        self.left -= size


def documents(path: Path) -> Iterator[Found]:
    """An error stands for a damaged file that may be no history at all."""
    with explained(str(path)):
        if not path.is_dir():
            if path.exists() and not path.is_file():
                raise UnreadableHistory(f"{path} is a pipe. Save it to a file and import that.")
            yield from _on_disk(path, is_expected=True)
            return
        for file in history_files(path):
            yield from _on_disk(file, is_expected=bool(_EXPECTED.search(file.name)))


def history_files(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.rglob("*")):
        is_wanted = _is_worth_opening(file.relative_to(folder)) or _is_session(file.absolute())
        if is_wanted and file.is_file():
            yield file


def single_document(path: Path) -> Document | None:
    """The file itself, unless it is a folder or an archive."""
    first = None if path.is_dir() else next(documents(path), None)
    return first if isinstance(first, Document) and first.name == str(path) else None


def _is_session(path: PurePath) -> bool:
    """SpecStory's. No other Markdown is opened, unless it is named."""
    return path.suffix == ".md" and path.parts[-3:-1] == (".specstory", "history")


def _is_worth_opening(path: PurePath) -> bool:
    in_takeout = re.search("Gemini|Bard", path.parent.name) and path.parent.parent.name
    is_upload = in_takeout and path.suffix == ".zip" and not path.name.startswith("takeout")
    return bool(_WORTH_OPENING.search(path.name) or _is_session(path)) and not (
        _LEFT_UNREAD.search(path.name) or "__MACOSX" in path.parts or is_upload
    )


def _on_disk(path: Path, *, is_expected: bool) -> Iterator[Found]:
    status = path.stat()
    document = Document(
        str(path),
        lambda: path.open("rb"),
        datetime.fromtimestamp(status.st_mtime, UTC),
        is_expected,
        lambda: {each.name for each in path.parent.glob("*")},
    )
    allowance = _Allowance(str(path), max(EXPANSION * status.st_size, LEAST_ALLOWANCE))
    return _within(document, allowance, 0)


def _within(document: Document, allowance: _Allowance, depth: int) -> Iterator[Found]:
    try:
        with explained(document.name):
            with document.open() as raw:
                unpack = _unpacker(raw.read(262))
            if unpack is None:
                yield document
                return
            if depth == DEPTH:
                raise UnreadableHistory(
                    f"{document.name} is inside {DEPTH} archives, which is the limit. Unpack it."
                )
            for inner in unpack(document, allowance):
                yield from _within(inner, allowance, depth + 1)
    except UnreadableHistory as error:
        if document.is_expected:
            raise
        yield error


def _unpacker(start: bytes) -> Callable[[Document, _Allowance], Iterable[Document]] | None:
    if start.startswith(b"PK"):
        return _zip_members
    if start.startswith(b"\x1f\x8b"):
        return partial(_decompressed, gzip.open)
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        decompressor = zstandard.ZstdDecompressor
        return partial(
            _decompressed, lambda raw: decompressor().stream_reader(raw, read_across_frames=True)
        )
    return _tar_members if start[257:] == b"ustar" else None


def _zip_members(outer: Document, allowance: _Allowance) -> Iterator[Document]:
    with outer.open() as raw, zipfile.ZipFile(raw) as archive:
        named = {info.filename.replace("\\", "/"): info for info in archive.infolist()}
        wanted = {k: v for k, v in named.items() if _is_worth_opening(PurePosixPath(k))}
        allowance.spend(sum(info.file_size for info in wanted.values()))
        for name, info in sorted(wanted.items(), key=lambda pair: pair[1].header_offset):
            member = _member(outer, name, partial(archive.open, info), info.file_size, named)
            with suppress(ValueError):
                member = replace(member, saved_at=datetime(*info.date_time, tzinfo=UTC))
            yield member


def _tar_members(outer: Document, allowance: _Allowance) -> Iterator[Document]:
    with outer.open() as raw, tarfile.open(fileobj=raw, mode="r:") as archive:
        for info in archive:
            allowance.spend(info.size)
            if info.isfile() and _is_worth_opening(PurePosixPath(info.name)):
                opener: Any = partial(archive.extractfile, info)
                yield _member(outer, info.name, opener, info.size, ())


def _member(
    outer: Document, name: str, opener: Opener, size: int, names: Collection[str]
) -> Document:
    @cache
    def content() -> bytes:
        with opener() as raw:
            return raw.read()

    path = PurePosixPath(name)
    return Document(
        f"{outer.name}/{name}",
        opener if size > BUFFERED_BYTES else lambda: io.BytesIO(content()),
        outer.saved_at,
        bool(_EXPECTED.search(path.name)),
        lambda: {each.name for each in map(PurePosixPath, names) if each.parent == path.parent},
    )


def _decompressed(
    decompress: Callable[[IO[bytes]], Any], outer: Document, allowance: _Allowance
) -> list[Document]:
    @contextmanager
    def opened() -> Iterator[IO[bytes]]:
        with outer.open() as raw, decompress(raw) as stream:
            yield io.BufferedReader(_Bounded(stream, allowance))

    opener: Any = opened
    return [replace(outer, open=opener)]


class _Bounded(io.RawIOBase):
    """A compressed stream does not declare its size, so it is checked as it is read."""

    def __init__(self, stream: Any, allowance: _Allowance) -> None:
        self._stream, self._allowance = stream, allowance

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._allowance.check(offset)
        return int(self._stream.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        self._allowance.check(self._stream.tell())
        return int(self._stream.readinto(buffer))
