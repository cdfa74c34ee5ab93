"""How a concept is counted, scored, promoted and pruned. No store or clock is seen here."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, date, datetime, time

from anamnesis.records import Concept

THRESHOLD = 5.0
DAYS_TO_PROMOTE = 2
"""Or one call that names a concept in six contexts would make it part of the identity."""
PRUNE_DAYS = 30
"""A concept that was seen once is dropped after this long."""
FADE_DAYS = 90
"""Recency falls to its floor over this long. Both figures are memory-mcp's."""
CONTEXTS = 200


def key_of(name: str) -> str:
    """ "Tests-First", "tests first" and "testsFirst" are one concept."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_\-‐-―./'’]+", "", folded) or folded


def _age(concept: Concept, now: datetime) -> float:
    """In days; endless if an earlier tool left a date that cannot be read."""
    try:
        seen = datetime.combine(date.fromisoformat(concept.last_seen), time.min, UTC)
    except ValueError:
        return math.inf
    return max((now - seen).total_seconds() / 86_400, 0)


def score(concept: Concept, now: datetime) -> float:
    age = _age(concept, now)
    diversity = 1 + 0.5 * math.log2(max(1, len(concept.contexts)))
    recency = max(0.1, 1 - age / FADE_DAYS) if math.isfinite(age) else 0
    return (
        math.sqrt(concept.total_recalls)
        * math.log2(concept.distinct_days + 1)
        * diversity
        * recency
    )


def ranked(concepts: Iterable[Concept], now: datetime) -> list[Concept]:
    scored = (replace(each, score=score(each, now)) for each in concepts)
    return sorted(scored, key=lambda each: -each.score)


def is_promotable(concept: Concept) -> bool:
    is_due = concept.score >= THRESHOLD and concept.distinct_days >= DAYS_TO_PROMOTE
    return is_due and not concept.promoted


def is_stale(concept: Concept, now: datetime) -> bool:
    return not concept.promoted and concept.total_recalls <= 1 and _age(concept, now) > PRUNE_DAYS


def observed(held: Concept | None, name: str, context: str, now: datetime) -> Concept:
    today = now.date().isoformat()
    held = held or Concept(name, today, "", 0, 0, (), False)
    return replace(
        held,
        last_seen=today,
        total_recalls=held.total_recalls + 1,
        distinct_days=held.distinct_days + (held.last_seen != today),
        contexts=_distinct([*held.contexts, context]),
    )


def combined(one: Concept, other: Concept, *, is_copy: bool) -> Concept:
    """Two spellings add up, and two copies of one record do not. Days may overlap in both."""
    recalls = one.total_recalls, other.total_recalls
    return Concept(
        one.name,
        min(one.first_seen, other.first_seen),
        max(one.last_seen, other.last_seen),
        max(recalls) if is_copy else sum(recalls),
        max(one.distinct_days, other.distinct_days),
        _distinct([*one.contexts, *other.contexts]),
        one.promoted or other.promoted,
    )


def _distinct(contexts: Iterable[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for each in filter(None, contexts):
        first.setdefault(key_of(each), each)
    return tuple(first.values())[-CONTEXTS:]
