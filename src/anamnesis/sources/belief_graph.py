"""A `belief_graph.json`, this project's own or an earlier tool's. It holds no quotes."""

import json
from collections.abc import Iterator
from typing import Any

from anamnesis.arguments import NAME_LIMIT
from anamnesis.sources.documents import Document, Record
from anamnesis.sources.items import (
    Item,
    Note,
    Notice,
    Skipped,
    object_in,
    objects_in,
    text_of,
    time_of,
)
from anamnesis.text import counted
from anamnesis.vocabulary import DIMENSIONS, PERSON

NAME = "belief-graph"
LONGEST = 2_000
_TEXT = ("content", "text", "statement", "description", "name")
_TRIPLE = ("subject", "relation", "object")


def recognises(document: Document) -> bool:
    return any(_is_graph(each) or "conv_uuid" in each for each in document.head)


def _is_graph(record: Record) -> bool:
    return any(isinstance(record.get(each), list) for each in ("beliefs", "knowledge_graph"))


def read(document: Document) -> Iterator[Item]:
    graphs = list(filter(_is_graph, document.head))
    if not graphs and "belief_graph.json" not in document.neighbours():
        yield Notice(f"{document.name} only lists conversations. Import belief_graph.json.")
    for graph in graphs:
        triples = [
            each for record in objects_in(graph.get("knowledge_graph")) if (each := _triple(record))
        ]
        extracted = object_in(graph.get("meta")).get("extracted_at")
        if unreadable := sum(map(_is_unreadable, _dates(graph))):
            yield Notice(
                f"{document.name} has {counted(unreadable, 'date')} that cannot be read. Such a "
                "belief takes its other dates, or else the date of the export."
            )
        for section, entries in graph.items():
            for entry in objects_in(entries) if section != "knowledge_graph" else ():
                text = next((t for each in _TEXT if (t := text_of(entry.get(each)).strip())), "")
                if 0 < len(text) <= LONGEST:
                    yield from _notes(
                        entry, text, _labels(section, entry, text, triples), extracted
                    )
                else:
                    yield Skipped(f"{text_of(section)[:40]} entry with no statement")
        for each in triples:
            text = f"{each['subject']} {each['wording'].replace('_', ' ')} {each['object']}"
            yield Note(NAME, "beliefs", "imported", text, time_of(extracted), each)


def _dates(graph: Record) -> Iterator[object]:
    yield object_in(graph.get("meta")).get("extracted_at")
    for entries in graph.values():
        for entry in objects_in(entries):
            yield from (entry.get("first_seen"), entry.get("last_seen"))
            yield from (each.get("timestamp") for each in objects_in(entry.get("source_messages")))


def _is_unreadable(date: object) -> bool:
    return date not in (None, "") and time_of(date) is None


def _triple(record: Record) -> dict[str, Any] | None:
    subject, wording, target = (text_of(record.get(each)).strip()[:200] for each in _TRIPLE)
    subject = PERSON if subject.lower() == PERSON else subject
    return (
        {"subject": subject, "wording": wording, "object": target}
        if subject and wording and target
        else None
    )


def _labels(
    section: str, entry: Record, text: str, triples: list[dict[str, Any]]
) -> dict[str, Any]:
    """Takes from `triples` one that the text states, so that it is no second belief."""
    labels: dict[str, Any] = {"dimension": section} if section in DIMENSIONS else {}
    if isinstance(confidence := entry.get("confidence"), int | float) and 0 <= confidence <= 1:
        labels["confidence"] = float(confidence)
    lowered = text.lower()
    for each in triples:
        if each["object"].lower() in lowered and (
            each["subject"] == PERSON or each["subject"].lower() in lowered
        ):
            triples.remove(each)
            return labels | each
    return labels


def _notes(entry: Record, text: str, labels: dict[str, Any], extracted: object) -> Iterator[Note]:
    """One for each time that it was said."""
    cited = {
        at
        for each in objects_in(entry.get("source_messages"))
        if (at := time_of(each.get("timestamp")))
    }
    ends = (time_of(entry.get(each)) for each in ("first_seen", "last_seen"))
    times = cited | {at for at in ends if at and at.date() not in {each.date() for each in cited}}
    rest = {key: value for key, value in entry.items() if value != text}
    kept = text_of(json.dumps(rest, ensure_ascii=False))
    space = text_of(entry.get("space")).strip()[:NAME_LIMIT] or None
    for number, at in enumerate(sorted(times) or [time_of(extracted)]):
        attached = "" if number else kept
        yield Note(NAME, "beliefs", "imported", text, at, labels, number, attached, space=space)
