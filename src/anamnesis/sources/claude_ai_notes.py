"""The side files of a Claude.ai export: Claude's memory, and the person's projects."""

from collections.abc import Iterator

from anamnesis.sources.claude_ai import NAME
from anamnesis.sources.documents import Document, Record
from anamnesis.sources.items import Item, Note, object_in, objects_in, text_of, time_of

_MEMORY = {"conversations_memory", "project_memories", "memory_files"}
DESCRIPTION_CHARACTERS = 400


def recognises(document: Document) -> bool:
    return any(_MEMORY & each.keys() or _is_project(each) for each in document.head)


def _is_project(record: Record) -> bool:
    own = {"prompt_template", "is_starter_project", "docs"}
    return {"uuid", "name"} <= record.keys() and bool(own & record.keys())


def read(document: Document) -> Iterator[Item]:
    for record in map(object_in, document.values()):
        notes = _project(record) if _is_project(record) else _memories(record)
        yield from (note for note in notes if note.text.strip())


def _memories(record: Record) -> Iterator[Note]:
    for text in (
        record.get("conversations_memory"),
        *object_in(record.get("project_memories")).values(),
    ):
        yield Note(NAME, "memory", "vendor", text_of(text))
    for file in objects_in(record.get("memory_files")):
        yield Note(
            NAME, "memory", "vendor", text_of(file.get("content")), time_of(file.get("updated_at"))
        )


def _project(record: Record) -> Iterator[Note]:
    if record.get("is_starter_project"):
        return
    at = time_of(record.get("created_at"))
    name, about = (text_of(record.get(each)).strip() for each in ("name", "description"))
    if about:
        is_brief = len(name + about) <= DESCRIPTION_CHARACTERS
        labels = {"dimension": "projects", "project": name or None} if is_brief else None
        yield Note(NAME, "projects", "person", f"{name}: {about}" if name else about, at, labels)
    yield Note(NAME, "instructions", "person", text_of(record.get("prompt_template")), at)
