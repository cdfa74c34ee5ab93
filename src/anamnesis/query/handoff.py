"""Words the report on a coding session: what was asked, what was done, and what is left."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from anamnesis.records import Message
from anamnesis.text import whole_sentences

ASKED_CHARACTERS = 240
SUMMARY_CHARACTERS = 700
LEAST_REQUEST = 25
"""A shorter prompt, such as "yes" or "go on", tells a stranger nothing."""
LEAST_SUMMARY = 120
CLOSING_REPLIES = 4
LISTED = 12
_NARRATION = re.compile(r"(?:[\w ]{1,12}[.,!] )?(?:Now|Let me|Next,? I|I'll)\b")


@dataclass(frozen=True)
class Done:
    branch: str = ""
    files: Sequence[str] = ()
    commits: Sequence[str] = ()
    todos: Sequence[str] = ()


def handoff_text(said: Sequence[Message], done: Done) -> str:
    """From the stored messages, so that it never repeats what has been erased from them."""
    prompts = [each.text for each in said if each.role == "user"]
    requests = [each for each in prompts if len(each) >= LEAST_REQUEST] or prompts[:1]
    lines = {
        "Asked": _short("".join(requests[:1]), ASKED_CHARACTERS),
        "Last asked": _short("".join(requests[1:][-1:]), ASKED_CHARACTERS),
        "Branch": _short(done.branch, ASKED_CHARACTERS),
        "Changed": _listed(done.files, ", "),
        "Committed": _listed(done.commits, "; "),
        "Still to do": _listed(done.todos, "; "),
        "Summary": _short(_closing(said), SUMMARY_CHARACTERS),
    }
    return "\n".join(f"{label}: {text}" for label, text in lines.items() if text)


def _closing(said: Sequence[Message]) -> str:
    """A session often ends on a short acknowledgement, a little after its real summary."""
    replies = [_prose(each.text) for each in said if each.role == "assistant"][-CLOSING_REPLIES:]
    substantial = [each for each in replies if len(each) >= LEAST_SUMMARY]
    paragraphs = "".join((substantial or replies)[-1:]).split("\n\n")
    return "\n\n".join([each for each in paragraphs if not _NARRATION.match(each)] or paragraphs)


def _short(text: str, limit: int) -> str:
    return whole_sentences(re.sub(r"(?m)^#+ |\*\*", "", _prose(text[: 20 * limit])), limit)


def _prose(text: str) -> str:
    return " ".join(text.split("```")[::2]).strip()


def _listed(items: Iterable[str], between: str) -> str:
    distinct = [_short(each, 120) for each in dict.fromkeys(items)]
    more = f" and {len(distinct) - LISTED} more" if len(distinct) > LISTED else ""
    return between.join(distinct[:LISTED]) + more
