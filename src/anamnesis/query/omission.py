"""Ranks beliefs by omission cost: how much worse the answer to a request would be without each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from anamnesis import requests
from anamnesis.index.snapshot import Snapshot
from anamnesis.mentions import mentions_in
from anamnesis.models.embedder import belief_embedder
from anamnesis.models.heads import Cues, Heads, RequestTraits, heads
from anamnesis.models.language import is_plainly_foreign
from anamnesis.models.runtime import Floats, sigmoid
from anamnesis.query.entities import Entities, may_name
from anamnesis.query.staleness import STALE, freshness
from anamnesis.records import Belief, Factors
from anamnesis.roles import words_for
from anamnesis.store.subjects import Subject
from anamnesis.terms import query_terms
from anamnesis.vocabulary import ASPECTS, FACETS

Mask = NDArray[np.bool_]
STAKES = np.array([1.0, 1.2, 3.0], np.float32)
"""The cost of ignoring a taste, of spoiling the answer, and of putting someone at risk."""
# These are judgement calls, and are not fitted to any data.
SHORTLIST = 50
"""Only this many beliefs, and those that share a word with the request, are looked at closely."""
WITHIN_BEST = 0.12
"""A belief is left out if it costs less than this share of what the first one does."""
NAMED = 2
"""This much less of a chance is needed for a direct question, or for someone who is named."""
SURELY_PERSONAL = 0.9
VITAL = 0.7
PRIVATE_IN_A_SPACE = 0.6
"""At work in a space, the chance from which a request needs something of the person's own life."""
ON_THE_WORK = 0.25
"""The cosine, with credit for shared words, at which a space's belief is as likely to matter as
not. The heads know everyday requests, and not tasks in a repository."""
WORDS_AT_WORK = 0.3
ON_TOPIC = 0.3
DUPLICATE = 0.75
"""The cosine above which a chosen belief begins to cover another."""
NEEDS_FACET = 0.6
"""The chance from which a request is taken to depend on a facet."""
FILLS_FACET = 0.4
"""The chance from which a belief is taken to tell of a facet. It is lower, so that the assistant
seldom asks about what is already known."""
UNKNOWN_FACETS = 3
REQUEST_TERMS = 64
_WORKING = [FACETS.index(each) for each in ("answers", "code", "senses", "writing")]


@dataclass(frozen=True)
class Request:
    """`said` is the person's word on who is who."""

    text: str
    space: str | None
    now: datetime
    said: Sequence[Subject] = ()


@dataclass(frozen=True)
class Weighing:
    """The beliefs that a request may need, as `rows` of the snapshot, and their factors."""

    held: Snapshot
    traits: RequestTraits
    rows: list[int]
    factors: Mapping[str, Floats]
    freshness: Floats
    is_personal: bool


def weigh(held: Snapshot, request: Request, embedder: str) -> Weighing:
    model, text = heads(embedder), request.text
    traits = model.request(belief_embedder(embedder).embed(text))
    if requests.asks_of_the_past(text):
        held = replace(held, selected=held.selected | held.has_ended)
    of_work = (
        _of_named_spaces(held, text) if request.space is None else held.in_space(request.space)
    )
    held = replace(held, selected=held.selected & (held.in_space(None) | of_work))
    words = held.words.coverage(query_terms(text)[:REQUEST_TERMS], held.selected)
    is_named = _of_those_named(held, request, words)
    rows = _shortlist(held, model, traits, words, is_named, of_work)

    cues = Cues(words[rows], is_named[rows], requests.is_direct(text))
    bearing = model.need(traits, held.traits.of(rows), cues)
    bar = np.where(held.intimate[rows], model.number("intimate.bar"), model.number("need.bar"))
    is_personal = traits.personal >= model.number("personal.threshold") or cues.is_direct
    if not cues.is_direct:
        doubt = traits.personal**2 if is_personal else 0
        bearing = np.where(cues.is_named, bearing, doubt * bearing)
    if traits.personal >= SURELY_PERSONAL and is_plainly_foreign(text):
        # Such a request is understood less well, and a missed allergy is the worst mistake.
        bearing = np.where(_is_vital(held, rows), np.maximum(bearing, bar), bearing)
    if of_work.any() or request.space is not None:
        bearing, bar = _at_work(held, traits, rows, of_work, cues, bearing, bar, request)
    bearing = np.where(held.has_ended[rows] & (bearing >= bar), np.sqrt(bearing), bearing)

    fresh = freshness(held, request.now, rows)
    stakes = held.traits.stakes[rows] @ STAKES
    # A stale belief still tells the assistant what to ask about.
    factors = {"bearing": bearing, "stakes": stakes, "freshness": (3 + fresh) / 4}
    factors["salience"] = held.salience[rows]
    # A belief that guards against harm needs less of a chance.
    leeway = stakes / STAKES[1] * np.where(cues.is_named | cues.is_direct, NAMED, 1)
    is_needed = bearing * np.where(held.intimate[rows], 1, leeway) >= bar
    needed = {name: values[is_needed] for name, values in factors.items()}
    kept = np.array(rows, int)[is_needed].tolist()
    return Weighing(held, traits, kept, needed, fresh[is_needed], is_personal)


def _is_vital(held: Snapshot, rows: list[int]) -> Mask:
    """The beliefs that guard against harm, and are not too intimate to bring up."""
    return (held.traits.stakes[rows, -1] >= VITAL) & ~held.intimate[rows]


def _of_named_spaces(held: Snapshot, text: str) -> Mask:
    found, folded = np.zeros(len(held.beliefs), bool), text.casefold()
    for name in filter(None, held.space_numbers):
        short = name.rstrip("/").rpartition("/")[2].casefold()
        if short in folded and re.search(rf"(?<![\w-]){re.escape(short)}(?![\w-])", folded):
            found |= held.in_space(name)
    return found


def _of_those_named(held: Snapshot, request: Request, words: Floats) -> Mask:
    """The beliefs about anyone whom the request names. Only those that could be are parsed."""

    def holding(spellings: Sequence[str]) -> Floats:
        return held.words.coverage(query_terms(" ".join(spellings)), held.selected)

    def nearest(shares: Floats) -> dict[Belief, int]:
        return {held.beliefs[row]: row for row in held.best_first(shares, shares > 0, SHORTLIST)}

    is_named = np.zeros(len(held.beliefs), bool)
    roles = [word for each in mentions_in(request.text) for word in words_for(each.role)]
    shares = words + holding(roles) if roles else words
    if not may_name(request.text, near := list(nearest(shares))):
        return is_named
    if not (named := Entities(near, request.said).named_in(request.text)):
        return is_named
    others = [word for each in named for word in (*each.names, *words_for(each.role or ""))]
    others += [key for each in request.said if each.kind == "same" for key in each.names]
    names = [name for each in named for name in each.names]
    rows = nearest(shares + holding(others) + holding(names))
    everyone = Entities(list(rows), request.said).named_in(request.text)
    theirs = {belief_id for each in everyone for belief_id in each.belief_ids}
    is_named[[row for belief, row in rows.items() if belief.id in theirs]] = True
    return is_named


def _shortlist(
    held: Snapshot,
    model: Heads,
    traits: RequestTraits,
    words: Floats,
    is_named: Mask,
    of_work: Mask,
) -> list[int]:
    bearing = model.bearing(traits, held.traits)
    rows = held.best_first(bearing, held.selected, SHORTLIST)
    rows += held.best_first(bearing + words, is_named | (words > 0), SHORTLIST // 2)
    if of_work.any():
        rows += held.best_first(held.traits.vectors @ traits.vector, of_work, SHORTLIST // 2)
    return list(dict.fromkeys(rows))


def _at_work(
    held: Snapshot,
    traits: RequestTraits,
    rows: list[int],
    of_work: Mask,
    cues: Cues,
    bearing: Floats,
    bar: Floats,
    request: Request,
) -> tuple[Floats, Floats]:
    """The space's beliefs and the person's ways of working count by their topic."""
    near = held.traits.of(rows)
    closeness: Floats = near.vectors @ traits.vector + np.float32(WORDS_AT_WORK) * cues.words
    on_topic = sigmoid((15 * (closeness - ON_THE_WORK)).astype(np.float32))
    # A space's name can be an ordinary word, so a request that merely has it must be closer.
    on_topic[on_topic < (ON_TOPIC if request.space else 0.5)] = 0
    is_work = of_work[rows]
    if request.space is not None:
        is_style = near.aspects[:, ASPECTS.index("answers")] >= 0.5
        on_topic = np.where(is_style, np.maximum(on_topic, 0.5), on_topic)
        is_way = is_style | (near.facets[:, _WORKING].max(axis=1) >= 0.5)
        is_work = is_work | (is_way & ~held.intimate[rows])
        # People order dinner from inside a repository too, and an allergy holds there.
        bar = np.where(is_work | _is_vital(held, rows), bar, np.maximum(bar, PRIVATE_IN_A_SPACE))
    return np.where(is_work, np.maximum(bearing, on_topic), bearing), bar


def ranked(weighed: Weighing) -> Iterator[tuple[Belief, Factors]]:
    """Costliest first, each discounted for what those before it already say."""
    held, rows = weighed.held, weighed.rows
    costs = np.prod(list(weighed.factors.values()), axis=0)
    novelty, least = np.ones(len(rows), np.float32), None
    for _ in rows:
        place = int((costs * novelty).argmax())
        belief, cost = held.beliefs[rows[place]], float(costs[place] * novelty[place])
        least = least or WITHIN_BEST * cost
        if cost <= least:
            return
        numbers = {name: values[place] for name, values in weighed.factors.items()}
        numbers |= {"cost": cost, "novelty": novelty[place], "confidence": 1.0}
        rounded = {name: round(float(value), 3) for name, value in numbers.items()}
        yield belief, Factors(belief.id, **rounded, stale=bool(weighed.freshness[place] < STALE))
        cosines = held.traits.vectors[rows] @ held.traits.vectors[rows[place]]
        novelty = np.minimum(novelty, ((1 - cosines) / (1 - DUPLICATE)).clip(0.3, 1))
        novelty[place] = 0


def unknown_facets(weighed: Weighing, now: datetime) -> list[str]:
    """The parts of a life that the request depends on, where no fresh belief is held."""
    held, needed, missing = weighed.held, weighed.traits.facets, list[str]()
    for facet in np.argsort(-needed).tolist() if weighed.is_personal else ():
        if needed[facet] < NEEDS_FACET or len(missing) == UNKNOWN_FACETS:
            break
        rows = np.flatnonzero(held.selected & (held.traits.facets[:, facet] >= FILLS_FACET))
        if not (freshness(held, now, rows.tolist()) >= STALE).any():
            missing.append(FACETS[facet])
    return missing


def worth_confirming(held: Snapshot, now: datetime) -> list[Belief]:
    """Stale beliefs, those first that it would cost most to be wrong about."""
    fresh = freshness(held, now, slice(None))
    # What passes in weeks has simply passed, and is not worth a question.
    costs = (held.traits.stakes @ STAKES) * (1 - held.traits.pace[:, 0])
    is_stale = (fresh < STALE) & np.isnan(held.due)
    return [held.beliefs[row] for row in held.best_first(costs, is_stale, None)]
