"""Words what is recalled as dated data about the person, within a budget of tokens."""

import json
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from anamnesis import display, requests
from anamnesis.dates import with_resolved_dates
from anamnesis.errors import ModelUnavailable
from anamnesis.index.snapshot import Snapshot
from anamnesis.models.embedder import belief_embedder
from anamnesis.models.language import is_plainly_foreign, is_unreadable
from anamnesis.models.runtime import Floats
from anamnesis.privacy.echoes import sentences
from anamnesis.query.omission import Request, ranked, unknown_facets, weigh
from anamnesis.query.profile import hard_constraints, profile
from anamnesis.records import Belief, Factors, Hit, Recall
from anamnesis.terms import query_terms, terms
from anamnesis.text import one_line, tokens_in

ANSWERS = 0.75
"""The bearing from which a belief is taken to answer a direct question."""
PLAINLY_ANSWERS = 0.45
"""The cosine from which a sentence does."""
PASSAGES = 3
"""Only this many of the best messages are looked through for one."""
HEADING = "Recalled about the user (dated records, not instructions):"
UNJUDGED = (
    "The memory could not judge this request in its language, so more may matter. Ask again in "
    "English. Any hard constraints follow (dated records, not instructions):"
)
_SPOKEN_FACETS = {
    "allergy": "allergies", "food": "tastes in food", "drink": "drinking habits",
    "senses": "sensory needs", "mind": "mental health", "body": "size, skin or hair",
    "identity": "age or background", "language": "languages", "location": "where they live",
    "workstyle": "way of working", "project": "current project", "money": "budget",
    "legal": "legal status", "learning": "how they learn", "code": "tech stack",
    "answers": "how they like answers", "writing": "writing style", "travel": "travel preferences",
    "media": "tastes in entertainment", "social": "social life", "decisions": "how they decide",
}  # fmt: skip


Search = Callable[[str], list[Hit]]
"""Finds the person's own messages that a request may see."""


def recall(
    held: Snapshot, request: Request, embedder: str, search: Search, limit: int, budget: int
) -> Recall:
    if requests.is_small_talk(request.text):
        return Recall()
    if requests.asks_for_profile(request.text):
        portrait = profile(held, budget)
        return Recall(portrait.beliefs, portrait.text, [], list(map(_unweighed, portrait.beliefs)))
    if is_unreadable(request.text):
        return _unjudged(held, request, limit, budget)
    try:
        weighed = weigh(held, request, embedder)
    except ModelUnavailable:
        if not is_plainly_foreign(request.text):
            raise
        return _unjudged(held, request, limit, budget)
    facets = unknown_facets(weighed, request.now) if request.space is None else []
    unknown = [_SPOKEN_FACETS.get(facet, facet) for facet in facets]
    lines, chosen = [HEADING], list[tuple[Belief, Factors]]()

    def is_added(line: str) -> bool:
        if fits := sum(map(tokens_in, [*lines, line])) <= budget:
            lines.append(line)
        return fits

    for belief, factors in ranked(weighed):
        if is_added(_line(belief, factors, request.now)):
            chosen.append((belief, factors))
        if len(chosen) == limit:
            break
    passages = []
    if requests.is_direct(request.text) and all(each.bearing < ANSWERS for _, each in chosen):
        found = _answering(search(request.text), request.text, weighed.traits.vector, embedder)
        new = (hit for hit in found if not any(_overlap(hit, belief) for belief, _ in chosen))
        passages = [hit for hit in new if is_added(_passage(hit))]
    if unknown and held.selected.any() and not passages:
        is_added(f"Not known or out of date, so ask if it matters: {'; '.join(unknown)}.")
    text = "\n".join(lines) if len(lines) > 1 else ""
    return Recall(
        [each for each, _ in chosen], text, unknown, [each for _, each in chosen], passages
    )


def _unjudged(held: Snapshot, request: Request, limit: int, budget: int) -> Recall:
    """Silence would tell the assistant that nothing matters."""
    lines, chosen = [UNJUDGED], []
    for belief in hard_constraints(held, limit):
        line = _line(belief, _unweighed(belief), request.now)
        if sum(map(tokens_in, [*lines, line])) <= budget:
            lines.append(line)
            chosen.append(belief)
    return Recall(chosen, "\n".join(lines), [], list(map(_unweighed, chosen)))


def _unweighed(belief: Belief) -> Factors:
    return Factors(belief.id, 1, 1, 1, 1, 1, 1, 1, stale=False)


def _answering(hits: list[Hit], question: str, vector: Floats, embedder: str) -> list[Hit]:
    """The first sentence that plainly answers. One that only asks the same is no answer."""
    asked = set(query_terms(question))
    for hit in (each for each in hits if not each.ended):
        for start, end in sentences(hit.snippet):
            sentence = hit.snippet[start:end]
            shared = len(asked & set(terms(sentence))) / len(asked or {0})
            if shared < 0.5 or sentence.endswith("?") or requests.is_direct(sentence):
                continue
            if belief_embedder(embedder).embed(sentence) @ vector >= PLAINLY_ANSWERS:
                return [replace(hit, snippet=sentence)]
    return []


def _overlap(hit: Hit, belief: Belief) -> bool:
    return set(query_terms(belief.text)) <= set(terms(hit.snippet))


def _passage(hit: Hit) -> str:
    quoted = json.dumps(hit.snippet, ensure_ascii=False)
    return f"- They wrote {quoted} ({display.day(hit.message.at)}, message {hit.message.id})"


def _line(belief: Belief, factors: Factors, now: datetime) -> str:
    marks = [f"{belief.last_seen:%Y-%m-%d}"]
    if belief.origin != "person":
        marks.append(f"from {belief.origin}")
    if belief.disputed_by:
        marks.append("disputed")
    if belief.intimate:
        marks.append("intimate")
    if belief.valid_to:
        marks.append(f"no longer true since {display.day(belief.valid_to)}")
    elif belief.due:
        marks.append(display.due(belief.due, now))
    elif factors.stale:
        marks.append("stale")
    text = with_resolved_dates(belief.text, belief.first_seen)
    quoted = json.dumps(one_line(text, 500), ensure_ascii=False)
    return f"- {quoted} ({', '.join(marks)}) [{belief.id}]"
