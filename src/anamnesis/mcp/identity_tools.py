"""The assistant's own identity, under the names and arguments that memory-mcp gave it."""

from typing_extensions import TypedDict

from anamnesis.mcp.tools import ADDS, READS, ToolGroup
from anamnesis.memory import Memory
from anamnesis.records import Portrait
from anamnesis.vocabulary import Target

FILES_BYTES = 54_000
"""Claude Code takes 25,000 tokens in a result. Bytes track tokens better than characters do."""
LEFT_OUT = "(The rest is left out for length. `anamnesis self` prints it.)"

group = ToolGroup(
    "Your own identity: call `self` as a conversation starts, and `reflect` as it ends.",
    limit=65_000,
)


class Observation(TypedDict):
    name: str
    context: str


@group.tool(ADDS)
def reflect(
    memory: Memory,
    concepts: list[Observation],
    session_summary: str = "",
    auto_promote: bool = False,
) -> str:
    """As a conversation ends, record patterns in how you worked. Recurring ones become anchors."""
    return memory.reflect(concepts, session_summary, auto_promote)


@group.tool(ADDS)
def anchor(memory: Memory, target: Target, content: str) -> str:
    """Rewrite your soul or self-state (history is kept), or add one anchor."""
    return memory.anchor(target, content)


@group.tool(READS)
def self(memory: Memory) -> str:
    """Who you are: your soul, self-state, anchors and observed patterns."""
    found = memory.self(masked=True)
    return _fitted(found.text, found)


@group.prompt
def identity(memory: Memory) -> str:
    """Load the assistant's identity at the start of a conversation."""
    found = memory.self(masked=True)
    sections = {
        "Soul": found.soul,
        "Self-State": found.self_state,
        "Identity Anchors": found.anchors,
        "Observed Patterns": "\n".join(
            f"- {c.name} (score: {c.score:.1f})" for c in found.concepts[:10]
        ),
        "Instructions": "This is who you have been in earlier conversations. Carry on from it. "
        "Call `reflect` as this one ends, and `anchor` when something lasting changes.",
    }
    parts = (f"## {heading}\n\n{text.strip()}" for heading, text in sections.items() if text)
    return _fitted("\n\n".join(["# Identity Context", *parts]), found)


def _fitted(text: str, found: Portrait) -> str:
    """The files share the room, so that a long soul does not push out the anchors."""
    files = [each.strip().encode() for each in (found.soul, found.self_state, found.anchors)]
    room = FILES_BYTES
    for done, file in enumerate(sorted(files, key=len)):
        kept = file[: room // (len(files) - done)]
        room -= len(kept)
        if kept != file:
            text = text.replace(file.decode(), f"{kept.decode(errors='ignore')}\n{LEFT_OUT}", 1)
    return text
