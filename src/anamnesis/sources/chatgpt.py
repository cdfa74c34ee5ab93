"""ChatGPT exports, classic and slim, whole or in shards."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath

from anamnesis.ids import digest
from anamnesis.sources.documents import Document, Record
from anamnesis.sources.items import (
    EARLIEST,
    Broken,
    Conversation,
    Item,
    Note,
    Notice,
    Skipped,
    Unreadable,
    Utterance,
    name_of,
    object_in,
    text_of,
    time_of,
    values_in,
)
from anamnesis.sources.trees import active_branch
from anamnesis.vocabulary import Role

NAME = "chatgpt"
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_SPOKEN = {"text", "multimodal_text"}
_NOT_SPOKEN = {
    "user_editable_context", "model_editable_context", "thoughts", "reasoning_recap", "code",
    "execution_output", "tether_quote", "tether_browsing_display", "sonic_webpage", "system_error",
}  # fmt: skip
_SPAN = re.compile("\ue200([^\ue200-\ue202]*)(?:\ue202([^\ue200\ue201]*))?\ue201")
_MARKS = "\ue200\ue201\ue202\ue203\ue204\ue205\ue206†"
_MARKERS = re.compile("[\ue200-\ue206]|【\\d+(?::\\d+)?†[^【】]*】")
_LAYOUT = re.compile(r"</?(?:box|row|col|text|icon|divider|WritingBlock)(?:\s[^<>]*)?/?>")


def recognises(document: Document) -> bool:
    return document.base_name == "conversation_summaries.json" or any(
        "mapping" in each or "logical_files" in each for each in document.head
    )


def read(document: Document) -> Iterator[Item]:
    for number, record in enumerate(document.values(), 1):
        try:
            if document.base_name == "conversation_summaries.json":
                yield from (Note(NAME, "memory", "vendor", each) for each in _memories_in(record))
            elif not isinstance(record, dict):
                raise Broken("it is not a JSON object")
            elif "logical_files" in record:
                yield from _missing_shards(record, document)
            elif record.get("is_do_not_remember") is True:
                yield Skipped("conversation marked 'do not remember'")
            else:
                yield from _conversation(record)
        except Broken as error:
            yield Unreadable(f"{document.name}, conversation {number}", str(error))


def _missing_shards(manifest: Record, document: Document) -> Iterator[Notice]:
    listed = object_in(object_in(manifest["logical_files"]).get("conversations.json")).get("files")
    names = {PurePosixPath(text_of(each)).name for each in values_in(listed)}
    if (present := document.neighbours()) and (missing := sorted(names - set(present))):
        yield Notice(f"The export lacks files that it lists: {', '.join(missing)}.")


def _memories_in(record: object) -> Iterator[str]:
    """The file's outer shape is unknown; each memory lies in a field or a string of its own."""
    pending = [record]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            with suppress(ValueError, RecursionError):
                pending.append(json.loads(value))
        elif memory := text_of(object_in(value).get("memory")).strip():
            yield memory
        else:
            pending += [*object_in(value).values(), *values_in(value)]


def _conversation(record: Record) -> Iterator[Conversation | Note]:
    if not isinstance(record.get("mapping"), dict | None):
        raise Broken("its mapping is not an object")
    nodes = {key: object_in(node) for key, node in object_in(record.get("mapping")).items()}
    said = {key: object_in(node.get("message")) for key, node in nodes.items()}
    branch = active_branch(
        {key: text_of(node.get("parent")) for key, node in nodes.items()},
        text_of(record.get("current_node")),
        lambda key: time_of(said[key].get("create_time")) or EARLIEST,
    )
    own_times = [time_of(said[key].get("create_time")) for key in branch]
    dates = (*own_times, *(time_of(record.get(each)) for each in ("create_time", "update_time")))
    at = next(filter(None, dates), None)
    messages: list[Utterance] = []
    skipped: list[str] = []
    for position, (key, own_time) in enumerate(zip(branch, own_times, strict=True)):
        message = said[key]
        author = text_of(object_in(message.get("author")).get("role"))
        if message and author not in (*_ROLES, "system", "tool"):
            skipped.append("message from an unknown sender")
        role = _ROLES.get(author)
        yield from _notes(message, own_time or at)
        if not (role and (text := _words(message, role, skipped))):
            continue
        if at is None:
            raise Broken("it has no readable time")
        # A reply is often stamped a moment before its prompt.
        at = max(own_time or at, messages[-1].at if messages else EARLIEST)
        source_id = name_of(message.get("id")) or name_of(key)
        # A chat that was branched into a new one repeats its turns there.
        same = digest(source_id, own_time or at, text)
        messages.append(Utterance(same, source_id, role, text, at, position))
    name = name_of(record.get("conversation_id") or record.get("id"))
    name = name or digest(record.get("create_time"), *(each.key for each in messages[:1]))
    title = text_of(record.get("title")) or "Untitled"
    yield Conversation(NAME, name, title, messages, skipped, _project(record))


def _project(record: Record) -> str | None:
    """An export gives a project's id, and not its name. A custom GPT's id has no "p"."""
    ids = (name_of(record.get(each)) for each in ("conversation_template_id", "gizmo_id"))
    return next((f"{NAME}/{each[:100]}" for each in ids if each.startswith("g-p-")), None)


def _words(message: Record, role: Role, skipped: list[str]) -> str:
    content = object_in(message.get("content"))
    kind = text_of(content.get("content_type"))
    if kind and kind not in _SPOKEN | _NOT_SPOKEN:
        skipped.append(f"{kind[:40]} content")
    is_hidden = object_in(message.get("metadata")).get("is_visually_hidden_from_conversation")
    if kind not in _SPOKEN or is_hidden or message.get("recipient") not in ("all", None):
        return ""
    return _as_shown(_parts(content)) if role == "assistant" else _parts(content)


def _parts(content: Record) -> str:
    def words(part: object) -> str:
        is_voice = object_in(part).get("content_type") == "audio_transcription"
        return text_of(object_in(part).get("text") if is_voice else part).strip()

    return "\n".join(filter(None, map(words, values_in(content.get("parts")))))


def _as_shown(text: str) -> str:
    if any(mark in text for mark in _MARKS):  # The pattern's own scan would be most of a parse.
        text = _MARKERS.sub("", _SPAN.sub(_visible, text))
    pieces = text.split("```")
    pieces[::2] = [_LAYOUT.sub("", prose) for prose in pieces[::2]]
    return "```".join(pieces).strip()


def _visible(span: re.Match[str]) -> str:
    if span[1].endswith("entity"):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return text_of(json.loads(span[2])[1])
    return ""


def _notes(message: Record, at: datetime | None) -> Iterator[Note]:
    content = object_in(message.get("content"))
    context = object_in(object_in(message.get("metadata")).get("user_context_message_data"))
    for field, copy in (
        ("user_profile", "about_user_message"),
        ("user_instructions", "about_model_message"),
    ):
        # The person's words are fenced, after a lead-in that they did not write.
        fenced = text_of(content.get(field)).partition("```")[2].rpartition("```")[0]
        if text := (text_of(context.get(copy)) or fenced).strip():
            yield Note(NAME, "instructions", "person", text, at)
    written = _parts(content) if message.get("recipient") == "bio" else ""
    for line in (written or text_of(content.get("model_set_context"))).split("\n"):
        if memory := re.sub(r"^\d+\. (\[[\d-]+\]\. )?", "", line.strip()):
            yield Note(NAME, "memory", "vendor", memory, at)
