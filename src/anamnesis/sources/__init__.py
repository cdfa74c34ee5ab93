"""Files to conversations. A format is one module here and one entry in `SOURCES`."""

from collections.abc import Iterator
from pathlib import Path

from anamnesis.errors import UnreadableHistory
from anamnesis.sources import claude_ai, json_lines
from anamnesis.sources.documents import Document, documents
from anamnesis.sources.items import Item, Source

SOURCES: list[Source] = [claude_ai, json_lines]


def read_history(path: Path) -> Iterator[Item]:
    """All that the file, folder or archive at `path` holds, without loading it whole."""
    recognised = False
    for document in documents(path):
        if source := _source_of(document):
            recognised = True
            yield from source.read(document)
    if not recognised:
        raise UnreadableHistory(
            f"{path} holds no conversations in a known format. Give a Claude.ai export (the ZIP, "
            "its folder or conversations.json), or JSON Lines with one message a line."
        )


def _source_of(document: Document) -> Source | None:
    try:
        return next((source for source in SOURCES if source.recognises(document.head)), None)
    except UnreadableHistory:
        if document.is_expected:
            raise
        return None
