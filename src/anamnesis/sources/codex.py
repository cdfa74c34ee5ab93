"""Codex rollouts. Most write each message twice: as an event, and as the model saw it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from anamnesis.ids import digest
from anamnesis.sources.documents import Document, Record
from anamnesis.sources.injected import without_tags
from anamnesis.sources.items import (
    Conversation,
    Item,
    Skipped,
    Unreadable,
    Utterance,
    object_in,
    objects_in,
    records_of,
    text_of,
    time_of,
    values_in,
)
from anamnesis.sources.work import Work
from anamnesis.vocabulary import Role

NAME = "codex"
_KNOWN = {
    "session_meta", "turn_context", "response_item", "event_msg", "compacted", "world_state",
    "inter_agent_communication", "message", "reasoning", "function_call", "function_call_output",
    "local_shell_call", "",
}  # fmt: skip
_ROLES: dict[str, Role] = {
    "user_message": "user", "UserMessage": "user", "user": "user",
    "agent_message": "assistant", "AgentMessage": "assistant", "assistant": "assistant",
}  # fmt: skip
_MACHINE_TAGS = (
    r"environment_context|user_(?:instructions|shell_command|action)|skill|turn_aborted"
    r"|subagent_notification|recommended_plugins|goal_context|hook_prompt|codex_\w+|external_\w+"
    r"|in-app-browser-context|image"
)
_AGENTS_FILE = re.compile(r"(?s)# AGENTS\.md instructions.*?(?:</INSTRUCTIONS>|\Z)")
_REQUEST = re.compile(r"## My request(?: for Codex)?:")
_MACHINE_OPENINGS = (
    "Warning: apply_patch was requested", "# Context from my IDE setup:",
    "# Files mentioned by the user:", "</image>",
)  # fmt: skip
_IMPORTED = "<EXTERNAL SESSION IMPORTED>"


def recognises(document: Document) -> bool:
    return any(
        {"type", "payload", "timestamp"} <= each.keys()
        or {"session", "items"} <= each.keys()
        or {"id", "timestamp", "instructions"} <= each.keys()
        or each.get("record_type") == "state"
        or each.get("type") in ("session_meta", "response_item", "event_msg")
        for each in document.head
    )


@dataclass(frozen=True)
class _Said:
    role: Role
    text: str
    at: datetime | None
    turn_id: str


@dataclass
class _Task:
    """From one `task_started` to the next."""

    events: list[_Said] = field(default_factory=list)
    items: list[_Said] = field(default_factory=list)
    rolled_back: int = 0
    """The person's turns that are withdrawn when it ends."""


def read(document: Document) -> Iterator[Item]:
    meta: Record = {}
    tasks, at, turn_id = [_Task()], None, ""
    work, unknown = Work(), 0
    for record in _unwrapped(document):
        if isinstance(record, Skipped):
            yield record
            continue
        kind, payload = text_of(record.get("type")), object_in(record.get("payload")) or record
        at = time_of(record.get("timestamp")) or at
        _note_work(work, payload)
        if kind not in _KNOWN:
            yield Skipped(f"{kind[:40]} record")
        elif not meta and kind in ("session_meta", "") and "id" in payload:
            meta = payload
            if (
                "subagent" in object_in(meta.get("source"))
                or meta.get("thread_source") == "subagent"
            ):
                yield Skipped("sub-agent's transcript")
                return
        elif kind == "turn_context" or payload.get("type") == "task_started":
            turn_id = text_of(payload.get("turn_id")) or turn_id
            if kind != "turn_context":
                tasks.append(_Task())
        elif payload.get("type") == "thread_rolled_back":
            count = payload.get("num_turns")
            tasks[-1].rolled_back = count if isinstance(count, int) else 0
            tasks.append(_Task())
        elif (spoken := _spoken(payload)) and kind != "inter_agent_communication":
            copies = tasks[-1].events if kind == "event_msg" else tasks[-1].items
            copies.append(_Said(*spoken, at, turn_id))
            if not spoken[1] and _hides_its_text(payload):
                unknown += 1
                yield Skipped("message with its text under an unknown key")
    if unknown and not _dialogue(tasks):
        reason = "its messages keep their text under a key that this release does not know"
        yield Unreadable(document.name, reason, text_of(meta.get("id"))[:100] or None)
        return
    yield from _conversation(document, meta, _dialogue(tasks), work)


def _hides_its_text(payload: Record) -> bool:
    item = object_in(payload.get("item")) or payload
    parts = objects_in(item.get("content"))
    if any("image" not in text_of(p.get("type")).lower() and "text" not in p for p in parts):
        return True
    has_lists_of_parts = isinstance(item.get("content"), list) and (parts or not item["content"])
    known = (item.get("message"), item.get("content"))
    return not has_lists_of_parts and not any(isinstance(each, str) for each in known)


def _note_work(work: Work, payload: Record) -> None:
    work.folder = work.folder or text_of(payload.get("cwd"))
    git = object_in(payload.get("git"))
    work.remote = work.remote or text_of(git.get("repository_url"))
    work.branch = text_of(git.get("branch")) or work.branch
    call, item = text_of(payload.get("call_id")), object_in(payload.get("item")) or payload
    if item.get("success") is False or item.get("exit_code") not in (None, 0):
        work.failed(call)
    elif changes := object_in(item.get("changes")):
        work.files[call or text_of(item.get("id"))] = list(map(text_of, changes))
    elif written := text_of(payload.get("arguments") or payload.get("input")):
        given: Record = {"cmd": written}
        with suppress(ValueError, RecursionError):
            given = object_in(json.loads(written))
        if payload.get("name") == "update_plan":
            work.planned(objects_in(given.get("plan")), "step")
        else:
            command = given.get("cmd") or given.get("command")
            work.ran(call, text_of(command) or " ".join(map(text_of, values_in(command))))


def _unwrapped(document: Document) -> Iterator[Record | Skipped]:
    for record in records_of(document):
        if isinstance(record, dict) and "session" in record and "items" in record:
            yield from objects_in([record["session"], *values_in(record["items"])])
        else:
            yield record


def _spoken(payload: Record) -> tuple[Role, str] | None:
    item = object_in(payload.get("item")) if payload.get("type") == "item_completed" else payload
    role = _ROLES.get(text_of(item.get("role" if item.get("type") == "message" else "type")))
    if role is None:
        return None
    texts = [text_of(object_in(each).get("text")) for each in values_in(item.get("content"))]
    labels = object_in(item.get("internal_chat_message_metadata_passthrough"))
    if role == "user" and (kinds := values_in(labels.get("content_item_kinds"))):
        texts = [text for text, kind in zip(texts, kinds, strict=False) if kind == "user.text"]
    texts += [text_of(item.get("message")), text_of(item.get("content"))]
    words = map(_typed if role == "user" else str.strip, texts)
    return role, "\n\n".join(filter(None, words))


def _typed(text: str) -> str:
    own = without_tags(_AGENTS_FILE.sub("", _REQUEST.split(text)[-1]), _MACHINE_TAGS)
    return "" if own.startswith(_MACHINE_OPENINGS) else own


def _dialogue(tasks: list[_Task]) -> list[_Said]:
    """Events are preferred, since nothing is injected into them."""
    said: list[_Said] = []
    logged = {each.role for task in tasks for each in task.events}
    for task in tasks:
        # One rollout can be resumed by a version that writes no events.
        is_unlogged = not task.events and any(each.role == "assistant" for each in task.items)
        items = [each for each in task.items if is_unlogged or each.role not in logged]
        both = [each for each in (*items, *task.events) if each.text]
        said += sorted(both, key=lambda each: each.at.timestamp() if each.at else 0)
        prompts = (
            [place for place, each in enumerate(said) if each.role == "user"]
            if task.rolled_back > 0
            else []
        )
        if withdrawn := prompts[-task.rolled_back :]:
            del said[withdrawn[0] :]
    return said


def _conversation(
    document: Document, meta: Record, said: list[_Said], work: Work
) -> Iterator[Item]:
    # The marker follows what Codex copied from Claude Code, whose own transcript has those words.
    marks = [place for place, each in enumerate(said) if _IMPORTED in each.text]
    if marks:
        yield Skipped("transcript that Codex imported")
        said = said[marks[-1] + 1 :] if marks[-1] else []
    name = text_of(meta.get("id"))[:100] or digest(document.base_name.partition(".")[0])
    # A fork's copies have new times, but the same turn ids or, before those, the same past.
    past, repeats = text_of(meta.get("forked_from_id")) or name, Counter[str]()
    messages = []
    for position, each in enumerate(said):
        if each.at is None:
            yield Unreadable(document.name, "it has no readable time", name)
            return
        past = digest(past, each.role, each.text)
        key = digest(each.turn_id, each.role, each.text) if each.turn_id else past
        repeats[key] += 1
        key = f"{key}-{repeats[key]}"
        messages.append(Utterance(key, key, each.role, each.text, each.at, position))
    yield Conversation(NAME, name, "", messages, work=work)
