"""Claude.ai exports, from 2024 on: chats, design chats and the download list."""

import re
from collections.abc import Iterator
from pathlib import Path

from anamnesis.ids import digest
from anamnesis.sources.documents import Document, Record
from anamnesis.sources.items import (
    EARLIEST,
    Broken,
    Conversation,
    Item,
    Notice,
    Unreadable,
    Utterance,
    name_of,
    object_in,
    objects_in,
    text_of,
    time_of,
)
from anamnesis.sources.trees import active_branch
from anamnesis.vocabulary import Role

NAME = "claude-ai"
_ROOT = "00000000-0000-4000-8000-000000000000"
_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "assistant"}
_SPOKEN = {"text", "voice_note"}
_NOT_SPOKEN = {
    "thinking", "tool_use", "tool_result", "injected_prompt_block", "document", "image",
    "token_budget", "flag",
}  # fmt: skip
_NOT_THE_ANSWER = re.compile(
    r"<antThinking>.*?(?:</antThinking>|\Z)|</?antArtifact\b[^<>]*>"
    r"|```\s*This block is not supported on your current device yet\.\s*```",
    re.DOTALL,
)


def recognises(document: Document) -> bool:
    return any(
        {"chat_messages", "data_files"} & each.keys() or _is_design(each) for each in document.head
    )


def _is_design(record: Record) -> bool:
    return "uuid" in record and "project" in record and "messages" in record


def read(document: Document) -> Iterator[Item]:
    for number, record in enumerate(document.values(), 1):
        try:
            if not isinstance(record, dict):
                raise Broken("it is not a JSON object")
            if "data_files" in record:
                yield from _missing_downloads(record, document)
            else:
                yield _conversation(record)
        except Broken as error:
            yield Unreadable(f"{document.name}, conversation {number}", str(error))


def _missing_downloads(manifest: Record, document: Document) -> Iterator[Notice]:
    names = [
        Path(text_of(each.get("filename"))).name for each in objects_in(manifest["data_files"])
    ]
    present = document.neighbours()
    if missing := [name for name in names if name not in present]:
        yield Notice(f"The download list names ZIPs to fetch from Claude.ai: {', '.join(missing)}.")
    elif names:
        yield Notice("The download list holds no chats itself; they are in the ZIPs beside it.")


def _conversation(record: Record) -> Conversation:
    listed = record.get("messages" if _is_design(record) else "chat_messages") or []
    nodes = objects_in(listed)
    if not isinstance(listed, list) or (listed and not nodes):
        raise Broken("its messages are not a list of objects")
    branch = _active_branch(nodes, text_of(record.get("current_leaf_message_uuid")))
    times = (time_of(each.get("created_at")) for each in (record, *branch))
    at = next(filter(None, times), None)
    name = name_of(record.get("uuid")) or digest(at, *(node.get("uuid") for node in nodes[:1]))
    messages: list[Utterance] = []
    skipped: list[str] = []
    for position, node in enumerate(branch):
        at = time_of(node.get("created_at")) or at
        role = _ROLES.get(text_of(node.get("sender") or node.get("role")))
        if role is None:
            skipped.append("message from an unknown sender")
            continue
        text, attachments = _words(node, role, skipped), _attachments(node)
        if text or attachments:
            if at is None:
                raise Broken("it has no readable time")
            key = name_of(node.get("uuid")) or digest(position, at, role)
            messages.append(
                Utterance(f"{name} {key}", key, role, text, at, position, None, attachments)
            )
    title = text_of(record.get("name") or record.get("title"))
    return Conversation(NAME, name, title, messages, skipped, _project(record))


def _project(record: Record) -> str | None:
    """Most exports do not link a chat to its project."""
    project = object_in(record.get("project"))
    key = name_of(project.get("uuid") or record.get("project_uuid"))
    return f"{NAME}/{key[:100]}" if key else None


def _active_branch(nodes: list[Record], leaf: str) -> list[Record]:
    if not any(node.get("parent_message_uuid") for node in nodes):
        return nodes
    places = {text_of(node.get("uuid")): place for place, node in enumerate(nodes)}
    places.pop("", None)

    def parent(place: int) -> int:
        named = text_of(nodes[place].get("parent_message_uuid", "absent"))
        # A parent that the file lacks must not cut off all that came before it.
        return -1 if named in (_ROOT, "") else places.get(named, place - 1)

    branch = active_branch(
        {place: parent(place) for place in range(len(nodes))},
        places.get(leaf),
        lambda place: time_of(nodes[place].get("created_at")) or EARLIEST,
    )
    return [nodes[place] for place in branch]


def _words(node: Record, role: Role, skipped: list[str]) -> str:
    content = node.get("content")
    if blocks := objects_in(content):
        # The flat text of such a message runs thinking and tool calls together with the answer.
        kinds = [text_of(block.get("type")) for block in blocks]
        skipped += [f"{kind[:40]} block" for kind in kinds if kind not in _SPOKEN | _NOT_SPOKEN]
        spoken = (block for block, kind in zip(blocks, kinds, strict=True) if kind in _SPOKEN)
        text = "\n\n".join(filter(None, (text_of(block.get("text")).strip() for block in spoken)))
    else:
        text = text_of(content.get("content") if isinstance(content, dict) else node.get("text"))
    return (_NOT_THE_ANSWER.sub("", text) if role == "assistant" else text).strip()


def _attachments(node: Record) -> str:
    return "\n\n".join(
        f"{text_of(each.get('file_name'))}\n{content}".strip()
        for each in objects_in(node.get("attachments"))
        if (content := text_of(each.get("extracted_content")).strip())
    )
