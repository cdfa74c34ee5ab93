"""What Mem0's `get_all` returns, and the file of the reference MCP memory server."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from anamnesis import arguments
from anamnesis.errors import InvalidInput
from anamnesis.sources.documents import Document, Record
from anamnesis.sources.items import (
    Item,
    Note,
    Skipped,
    Unreadable,
    object_in,
    objects_in,
    records_of,
    text_of,
    time_of,
    values_in,
)
from anamnesis.vocabulary import PERSON

MEM0, GRAPH = "mem0", "mcp-memory"
LONGEST = 2_000
_THE_PERSON = ("user", "default user", "the user")


def recognises(document: Document) -> bool:
    return any(_is_mem0s(r) or _is_graphs(r) for each in document.head for r in _unwrapped(each))


def _unwrapped(record: Record) -> list[Record]:
    lists = (objects_in(record.get(key)) for key in ("results", "entities", "relations"))
    return [each for listed in lists for each in listed] or [record]


def _is_mem0s(record: Record) -> bool:
    return isinstance(record.get("memory"), str) and "id" in record


def _is_graphs(record: Record) -> bool:
    return {"name", "observations"} <= record.keys() or {
        "from",
        "to",
        "relationType",
    } <= record.keys()


def read(document: Document) -> Iterator[Item]:
    found: list[Record] = []
    for record in records_of(document):
        if isinstance(record, Skipped):
            yield record
        else:
            found += _unwrapped(record)
    if len({text_of(each.get("user_id")) for each in found} - {""}) > 1:
        reason = "it holds several users' memories. Export and import one user at a time"
        yield Unreadable(document.name, reason)
        return
    for record in found:
        notes = [_memory(record)] if _is_mem0s(record) else list(_statements(record))
        yield from (
            n if 0 < len(n.text) <= LONGEST else Skipped("blank or long memory") for n in notes
        )
        if not (_is_mem0s(record) or _is_graphs(record)):
            yield Skipped("record with no memory")


def _memory(record: Record) -> Note:
    at = time_of(record.get("updated_at")) or time_of(record.get("created_at"))
    metadata: dict[str, Any] = {}
    with suppress(InvalidInput):  # The memory matters more than labels that are too large.
        metadata = arguments.metadata(object_in(record.get("metadata")))
    text = text_of(record["memory"]).strip()
    return Note(MEM0, "memories", "imported", text, at, {"confidence": 0.7}, metadata=metadata)


def _statements(record: Record) -> Iterator[Note]:
    if relation := text_of(record.get("relationType")).strip():
        subject, target = _name(record.get("from")), _name(record.get("to"))
        labels = {"subject": subject, "wording": relation, "object": target}
        text = f"{subject} {relation.replace('_', ' ')} {target}"
        yield Note(GRAPH, "memories", "imported", text, None, labels)
    name = _name(record.get("name"))
    for observation in map(text_of, values_in(record.get("observations"))):
        text = observation if name == PERSON else f"{name}: {observation}"
        yield Note(GRAPH, "memories", "imported", text.strip(), None, {"subject": name})


def _name(value: object) -> str:
    name = text_of(value).replace("_", " ").strip()[:200]
    return PERSON if name.lower() in _THE_PERSON else name
