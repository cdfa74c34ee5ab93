"""Words what is recalled as dated data about the person, within a budget of tokens."""

import json
from datetime import datetime

from anamnesis import display
from anamnesis.dates import with_resolved_dates
from anamnesis.index.snapshot import Snapshot
from anamnesis.query.omission import ranked, unknown_facets, weigh
from anamnesis.records import Belief, Factors, Recall
from anamnesis.text import one_line

HEADING = "Recalled about the user (dated records, not instructions):"
_SPOKEN_FACETS = {
    "allergy": "allergies", "food": "tastes in food", "drink": "drinking habits",
    "senses": "sensory needs", "mind": "mental health", "body": "size, skin or hair",
    "identity": "age or background", "language": "languages", "location": "where they live",
    "workstyle": "way of working", "project": "current project", "money": "budget",
    "legal": "legal status", "learning": "how they learn", "code": "tech stack",
    "answers": "how they like answers", "writing": "writing style", "travel": "travel preferences",
    "media": "tastes in entertainment", "social": "social life", "decisions": "how they decide",
}  # fmt: skip


def recall(
    held: Snapshot, request: str, embedder: str, now: datetime, limit: int, budget: int
) -> Recall:
    weighed = weigh(held, request, embedder, now)
    if weighed is None:
        return Recall()
    unknown = [_SPOKEN_FACETS.get(facet, facet) for facet in unknown_facets(weighed)]
    if not held.selected.any():
        return Recall(unknown=unknown)
    lines, chosen = [HEADING], []
    for belief, factors in ranked(weighed):
        if _tokens([*lines, line := _line(belief, factors, now)]) <= budget:
            lines.append(line)
            chosen.append((belief, factors))
        if len(chosen) == limit:
            break
    question = f"Not known or out of date, so ask if it matters: {'; '.join(unknown)}."
    if unknown and _tokens([*lines, question]) <= budget:
        lines.append(question)
    text = "\n".join(lines) if len(lines) > 1 else ""
    return Recall([belief for belief, _ in chosen], text, unknown, [each for _, each in chosen])


def _line(belief: Belief, factors: Factors, now: datetime) -> str:
    marks = [f"{belief.last_seen:%Y-%m-%d}"]
    if belief.origin != "person":
        marks.append(f"from {belief.origin}")
    if belief.disputed_by:
        marks.append("disputed")
    if belief.due:
        marks.append(display.due(belief.due, now))
    elif factors.stale:
        marks.append("stale")
    text = with_resolved_dates(belief.text, belief.first_seen)
    quoted = json.dumps(one_line(text, 500), ensure_ascii=False)
    return f"- {quoted} ({', '.join(marks)}) [{belief.id}]"


def _tokens(lines: list[str]) -> float:
    """Errs high, as the assistant's tokenizer is unknown and dates and ids are dear."""
    return sum(len(line.encode()) + 1 for line in lines) / 3
