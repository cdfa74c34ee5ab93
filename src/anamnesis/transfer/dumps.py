"""Writes exports and dumps, and imports dumps."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from anamnesis.errors import InvalidInput
from anamnesis.files import replacing
from anamnesis.records import ImportReport
from anamnesis.sources.archives import single_document
from anamnesis.sources.documents import Document
from anamnesis.store import dump
from anamnesis.store.database import Store


def write_dump(store: Store, path: Path, *, all_users: bool) -> int:
    if path.resolve() == Path(store.database.backend.location).resolve():
        raise InvalidInput(f"{path} is the store itself. Name another file for the dump.")
    with replacing(path) as file:
        return dump.write_dump(store, file, all_users=all_users)


def dump_among(paths: Sequence[Path]) -> Document | None:
    """A dump is restored only if it is given alone."""
    document = single_document(paths[0]) if len(paths) == 1 else None
    return document if document and any(map(dump.is_dump, document.head[:1])) else None


def import_dump(store: Store, document: Document, *, dry_run: bool) -> ImportReport:
    counts = Counter(table for table, _ in dump.rows_of(document.values()))
    is_new = dump.restore(store, document.values, dry_run=dry_run)
    return ImportReport(
        found=counts["conversations"],
        conversations=counts["conversations"],
        messages=counts["messages"],
        new_messages=counts["messages"] if is_new else 0,
        known_messages=0 if is_new else counts["messages"],
    )
