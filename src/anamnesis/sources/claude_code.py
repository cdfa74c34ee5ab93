"""Claude Code transcripts. Few of their `user` records are the person's words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from anamnesis.ids import digest
from anamnesis.sources.documents import Document, Record
from anamnesis.sources.injected import without_tags
from anamnesis.sources.items import (
    Conversation,
    Item,
    Skipped,
    Utterance,
    object_in,
    objects_in,
    records_of,
    text_of,
    time_of,
)
from anamnesis.sources.work import Work
from anamnesis.vocabulary import Role

NAME = "claude-code"
_KNOWN = {
    "user", "assistant", "attachment", "queue-operation", "system", "progress", "summary",
    "file-history-snapshot", "pr-link", "ai-title", "custom-title", "last-prompt",
    "permission-mode", "mode", "agent-name",
}  # fmt: skip
_MACHINE_TAGS = (
    r"system-reminder|ide_\w+|command-(?:name|message|contents)|local-command-\w+|bash-\w+"
    r"|task-notification|(?:cross-session|teammate)-message|[\w-]+-hook"
)
_MACHINE_OPENINGS = (
    "[Request interrupted by user", "Implement the following plan", "Stop hook feedback:",
    "This session is being continued from a previous conversation", "Caveat: The messages below",
    "Another Claude session sent a message",
)  # fmt: skip
_MACHINE_FLAGS = ("isMeta", "isCompactSummary", "planContent", "isApiErrorMessage")
_KNOWN_BLOCKS = {
    "text", "thinking", "redacted_thinking", "tool_use", "tool_result", "image", "document",
}  # fmt: skip
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_TASK_MADE = re.compile(r"Task #(\w+) created successfully: (.+)")
_REFUSAL = "The user doesn't want to proceed with this tool use."


def recognises(document: Document) -> bool:
    own = {"sessionId", "leafUuid", "isSnapshotUpdate"}
    return any("type" in each and own & each.keys() for each in document.head)


@dataclass
class _Transcript:
    """Read in file order, since compaction breaks the chain of parents."""

    said: dict[str, list[Utterance]] = field(default_factory=lambda: defaultdict(list))
    title: str = ""
    name: str = ""
    entrypoint: object = None
    queued: list[Utterance] = field(default_factory=list)
    taken: list[Utterance] = field(default_factory=list)
    """Left the queue during a turn. Older versions record such words nowhere else."""
    work: dict[str, Work] = field(default_factory=lambda: defaultdict(Work))

    def add(self, record: Record, position: int) -> None:
        self.entrypoint = record.get("entrypoint") or self.entrypoint
        record = {"entrypoint": self.entrypoint} | record  # A queued prompt does not name it.
        if record.get("operation") == "remove":
            self.taken += self.queued[:1]
        if record.get("operation") in ("remove", "dequeue", "popAll"):
            del self.queued[: None if record["operation"] == "popAll" else 1]
        role: Role = "assistant" if record.get("type") == "assistant" else "user"
        if role == "assistant":
            self.said[self.name] += self.taken
            self.taken = []
        text, at = _words(record), time_of(record.get("timestamp"))
        if record.get("operation") == "enqueue" and at:
            self.queued.append(Utterance(digest(at, text), digest(at), role, text, at, position))
        elif text and (at := at or next((e.at for e in self.said[self.name][-1:]), None)):
            self.taken = [each for each in self.taken if each.text != text]
            self.queued = [each for each in self.queued if each.text != text]
            source_id = text_of(record.get("uuid"))[:100] or digest(at, text)
            # A fork copies records into another file, where they keep their uuid.
            self.said[self.name].append(
                Utterance(digest(source_id, text), source_id, role, text, at, position)
            )


def read(document: Document) -> Iterator[Item]:
    transcript, is_side_chain = _Transcript(), False
    for position, record in enumerate(records_of(document)):
        if isinstance(record, Skipped):
            yield record
        elif (kind := text_of(record.get("type"))) not in _KNOWN:
            yield Skipped(f"{kind[:40] or 'untyped'} record")
        elif record.get("isSidechain"):
            is_side_chain = True
        else:
            transcript.name = text_of(record.get("sessionId"))[:100] or transcript.name
            titles = (text_of(record.get(each)) for each in ("customTitle", "aiTitle", "summary"))
            transcript.title = next(filter(None, titles), transcript.title)
            transcript.add(record, position)
            blocks = objects_in(object_in(record.get("message")).get("content"))
            _note_work(transcript.work[transcript.name], record, blocks)
            kinds = (text_of(block.get("type")) or "untyped" for block in blocks)
            yield from (Skipped(f"{k[:40]} block") for k in kinds if k not in _KNOWN_BLOCKS)
    said = {name: [e for e in each if e.text] for name, each in transcript.said.items()}
    for name, messages in said.items():
        if messages:
            work = transcript.work[name]
            yield Conversation(NAME, name or messages[0].key, transcript.title, messages, work=work)
    if is_side_chain and not any(said.values()):
        yield Skipped("sub-agent's transcript")
    elif not any(said.values()):
        yield Conversation(NAME, transcript.name or digest(document.base_name), "", [])


def _note_work(work: Work, record: Record, blocks: list[Record]) -> None:
    work.folder = work.folder or text_of(record.get("cwd"))
    work.branch = text_of(record.get("gitBranch")) or work.branch
    for block in blocks:
        call, given = text_of(block.get("id")), object_in(block.get("input"))
        tool = text_of(block.get("name"))
        if block.get("is_error"):
            work.failed(text_of(block.get("tool_use_id")))
        elif made := _TASK_MADE.match("".join(_texts(block.get("content"))[:1])):
            work.todos[made[1]] = made[2]
        elif tool in _EDITORS:
            work.files[call] = [text_of(given.get("file_path") or given.get("notebook_path"))]
        elif tool == "Bash":
            work.ran(call, text_of(given.get("command")))
        elif tool == "TodoWrite":
            work.planned(objects_in(given.get("todos")), "content")
        elif tool == "TaskUpdate" and given.get("status") in ("completed", "deleted"):
            work.todos.pop(str(given.get("taskId")), None)


def _words(record: Record) -> str:
    message, attachment = object_in(record.get("message")), object_in(record.get("attachment"))
    if any(record.get(each) for each in _MACHINE_FLAGS) or not _is_human(attachment or record):
        return ""
    match record.get("type"):
        case "assistant" if message.get("model") != "<synthetic>":
            return "\n\n".join(_texts(message.get("content"))).strip()
        case "user":
            return typed(message.get("content")) or _reason_for_refusing(message.get("content"))
        case "queue-operation":
            return typed(record.get("content"))
        case "attachment" if attachment.get("type") == "queued_command":
            is_prompt = attachment.get("commandMode") in ("prompt", None)
            return typed(attachment.get("prompt")) if is_prompt else ""
    return ""


def _is_human(record: Record) -> bool:
    origins = (object_in(record.get("origin")).get("kind"), record.get("turnOrigin"))
    # The editors' extensions send a person's prompts through the SDK, and mark them as human.
    if "human" in origins:
        return True
    source, is_reply = record.get("promptSource"), record.get("type") == "assistant"
    if not (source or is_reply) and text_of(record.get("entrypoint")).startswith("sdk"):
        return False
    return not any(origins) and source not in ("system", "sdk")


def _texts(content: object) -> list[str]:
    blocks = (each.get("text") for each in objects_in(content) if each.get("type") == "text")
    return [text for each in (content, *blocks) if (text := text_of(each))]


def typed(content: object) -> str:
    """Without what the program put into the person's turn."""
    bare = (without_tags(text, _MACHINE_TAGS) for text in _texts(content))
    own = (re.sub("</?command-args>", "", text).strip() for text in bare)
    return "\n\n".join(text for text in own if text and not text.startswith(_MACHINE_OPENINGS))


def _reason_for_refusing(content: object) -> str:
    for block in objects_in(content):
        text = "\n".join(_texts(block.get("content")))
        if block.get("is_error") and text.startswith(_REFUSAL):
            reason = text.partition("the user said:\n")[2].partition("\n\nNote: The user's next")[0]
            return typed(reason)
    return ""
