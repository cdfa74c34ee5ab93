"""Files to conversations. A format is one module here, or another package's entry point."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from anamnesis.errors import AnamnesisError, UnreadableHistory
from anamnesis.sources import (
    belief_graph,
    chatgpt,
    claude_ai,
    claude_ai_notes,
    claude_code,
    codex,
    gemini,
    gemini_workspace,
    json_lines,
    other_memories,
    specstory,
)
from anamnesis.sources.archives import documents
from anamnesis.sources.documents import Document, explained
from anamnesis.sources.items import (
    Conversation,
    Item,
    Note,
    Notice,
    Source,
    Unreadable,
    Utterance,
    text_of,
)
from anamnesis.times import in_utc
from anamnesis.vocabulary import DUMP_FORMAT

__all__ = ["Conversation", "Document", "Utterance"]

_BUILT_IN: list[Source] = [
    specstory, claude_ai, claude_ai_notes, chatgpt, gemini, gemini_workspace, claude_code, codex,
    belief_graph, json_lines, other_memories,
]  # fmt: skip


def read_history(path: Path) -> Iterator[Item]:
    """All that the file, folder or archive at `path` holds, without loading it whole."""
    is_recognised, is_takeout, errors, causes = False, False, [], []
    for document in documents(path):
        if isinstance(document, UnreadableHistory):
            errors.append(str(document))
            continue
        is_takeout |= any(each in document.name for each in ("Takeout/", "gemini_gems_data"))
        source = None
        try:
            if document.is_expected and (kind := _other_kind(document)):
                causes.append(f"{document.name} is {kind}.")
                continue
            source = next((each for each in _sources() if each.recognises(document)), None)
            is_recognised |= source is not None
            if source is None and document.is_expected and (cause := _why_unknown(document)):
                causes.append(f"{document.name} {cause}.")
            for item in source.read(document) if source else ():
                yield replace(item, saved_at=document.saved_at) if isinstance(item, Note) else item
        except UnreadableHistory as error:
            if document.is_expected:
                raise
            if source:
                yield Unreadable(document.name, str(error).removeprefix(f"{document.name} "))
    if not is_recognised:
        advice = gemini.HOW_TO_EXPORT if is_takeout or "takeout" in path.name.lower() else _GIVE
        unknown = f"{path} holds no conversations in a known format."
        raise UnreadableHistory(" ".join([unknown, *(errors + causes)[:1], advice]))
    yield from map(Notice, errors)


_OTHER_KINDS = {b"%PDF-": "a PDF", b"\x89PNG": "an image", b"\xff\xd8\xff": "an image"}


def _other_kind(document: Document) -> str | None:
    """Read as text, these would pass for a damaged export."""
    with explained(document.name), document.open() as raw:
        start = raw.read(8)
    return next((kind for magic, kind in _OTHER_KINDS.items() if start.startswith(magic)), None)


def _why_unknown(document: Document) -> str | None:
    if not (first := document.opening.lstrip()[:1]):
        return "is empty"
    if any(record.get("format") == DUMP_FORMAT for record in document.head[:1]):
        return (
            "is a dump. To restore it, run `anamnesis import FILE` on it alone, where the store is"
        )
    return None if first in "[{<" else "does not begin as JSON does"


_GIVE = (
    "Give an export from Claude.ai, ChatGPT or Gemini, transcripts from Claude Code, Codex or "
    "SpecStory, "
    "or JSON Lines with one message a line."
)


@cache
def _sources() -> list[Source]:
    return [*_BUILT_IN, *(_Plugin(each.name) for each in entry_points(group="anamnesis.sources"))]


class _Plugin:
    """Another package's source, whose text is made safe and whose faults are named as its own."""

    def __init__(self, name: str) -> None:
        self._entry = entry_points(group="anamnesis.sources")[name]

    def recognises(self, document: Document) -> bool:
        try:
            return bool(self._entry.load().recognises(document))
        except Exception as error:
            raise self._blamed(error) from error

    def read(self, document: Document) -> Iterator[Item]:
        try:
            for each in self._entry.load().read(document):
                said = [replace(m, text=text_of(m.text), at=in_utc(m.at)) for m in each.messages]
                spoken = [message for message in said if message.text.strip()]
                yield replace(each, title=text_of(each.title), messages=spoken)
        except Exception as error:
            raise self._blamed(error) from error

    def _blamed(self, error: Exception) -> AnamnesisError:
        if isinstance(error, AnamnesisError):
            return error
        return UnreadableHistory(
            f"The source {self._entry.name} ({self._entry.value}) failed with "
            f"{type(error).__name__}. Upgrade or uninstall its package."
        )
