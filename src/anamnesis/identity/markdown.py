"""The three Markdown files, and the text that memory-mcp's users and scripts expect."""

import re
from collections.abc import Sequence
from datetime import date

from anamnesis.identity.concepts import THRESHOLD, key_of
from anamnesis.records import Concept
from anamnesis.vocabulary import Target

FILE_NAMES: dict[Target, str] = {
    "soul": "soul.md",
    "self-state": "self-state.md",
    "anchors": "identity-anchors.md",
}
ENTRIES = 5
"""The self-state keeps this many summaries, as memory-mcp did."""
PATTERNS = 10
"""A portrait shows this many concepts."""
_ANCHORS = """\
# Identity Anchors

Patterns that have been observed consistently enough to become part of identity.
Grown automatically from the observation store when concepts cross the promotion threshold.
"""
_TEMPLATES = re.compile(r"Core truths .* carved.{,60}|Current state\b.{,40} Updated each session\.")
_DATED = re.compile(r"^(?=## \d{4}-\d\d-\d\d[ \t]*$)", re.MULTILINE)
_ITEM = re.compile(r"(?:^\n)?^[-*] +(.*)\n?", re.MULTILINE)


def is_template(target: Target, text: str) -> bool:
    """Whether memory-mcp made the file and nobody has written to it."""
    if target == "anchors" and text.split() == _ANCHORS.split():
        return True
    body = re.sub(r"(?m)^# .*", "", text).strip()
    return not body or bool(_TEMPLATES.fullmatch(body))


def with_summary(state: str, written: date, summary: str, today: date) -> str:
    """`written` dates whatever the state holds under no date."""
    undated, *entries = _DATED.split(state)
    if undated := undated.strip().removeprefix("# Self-State").strip():
        entries.insert(0, f"## {written}\n\n{undated}")
    newest = f"## {today}\n\n{_DATED.sub('#', summary.strip())}"
    return "\n\n".join(["# Self-State", *map(str.strip, [newest, *entries][:ENTRIES])]) + "\n"


def with_anchor(anchors: str, text: str) -> str:
    if _plain(text) in map(_plain, _ITEM.findall(anchors)):
        return anchors
    return f"{(anchors or _ANCHORS).rstrip()}\n\n- {text}\n"


def without_anchor(anchors: str, text: str) -> str:
    return _ITEM.sub(lambda item: "" if _plain(item[1]) == _plain(text) else item[0], anchors)


def _plain(anchor: str) -> str:
    """As a concept's key, but 1.5 is not 15."""
    return key_of(re.sub(r"(?<=\d)\D(?=\d)", ":", anchor))


def portrait(files: Sequence[str], concepts: Sequence[Concept]) -> str:
    parts = [text for text in files if text]
    if concepts:
        parts.append("## Observed Patterns\n")
    parts += [
        f"- **{c.name}** (score: {c.score:.1f}, "
        f"recalls: {c.total_recalls}, days: {c.distinct_days})"
        for c in concepts[:PATTERNS]
    ]
    if len(concepts) > PATTERNS:
        parts.append(f"_...and {len(concepts) - PATTERNS} more observed patterns not shown_")
    return "\n\n".join(parts)


def recorded(new: Sequence[Concept], updated: Sequence[Concept]) -> list[str]:
    counts = [f"{len(each)} {kind}" for kind, each in (("new", new), ("updated", updated)) if each]
    first = f"Recorded {', '.join(counts)} concept(s)." if counts else "Recorded 0 concepts."
    return [first, *(f"  {each.name}: {each.score:.1f}" for each in (*new, *updated))]


def promotion(due: Sequence[Concept], auto_promote: bool) -> str:
    if due and auto_promote:
        return f"Promoted {len(due)}: {', '.join(each.name for each in due)}"
    if due:
        return (
            f"Promotable (>={THRESHOLD:g}): {', '.join(f'{c.name} ({c.score:.1f})' for c in due)}"
        )
    if not auto_promote:
        return ""
    return (
        f"No concepts crossed promotion threshold ({THRESHOLD}). "
        "Concepts need more observations across multiple days to promote."
    )
