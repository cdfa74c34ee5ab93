"""Leads from a belief back to the words that it came from."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import timedelta

from anamnesis.claims import Claim, Outcome, is_local
from anamnesis.errors import NotFound, no_such_belief
from anamnesis.ids import tidy
from anamnesis.index.held import Selection, age_order
from anamnesis.privacy.veil import Veil
from anamnesis.records import (
    Addition,
    Belief,
    ConversationSummary,
    Evidence,
    Message,
    Scene,
    Transcript,
    Verdict,
    Why,
)
from anamnesis.store import audit, beliefs, ledger, messages
from anamnesis.store.scope import Scope
from anamnesis.text import one_line

MOOD_REACH = timedelta(days=14)
MOODS = 3


def belief(scope: Scope, belief_id: str) -> Belief:
    """An id, once shown, resolves even after its belief has joined an earlier one."""
    resolved = ledger.founder(scope, tidy(belief_id))
    if not (found := beliefs.by_id(scope, [resolved])):
        raise no_such_belief(belief_id)
    return found[resolved]


def why(scope: Scope, belief_id: str) -> Why:
    held = belief(scope, belief_id)
    links = ledger.links_of(scope, held.id)
    claim_ids = [held.id, *(link.later for link in links if link.action == "merge")]
    claims = ledger.claims_by_id(scope, claim_ids)
    cited = (span for claim in claims for span in (claim.span, *claim.statement.leans_on))
    quoted = messages.by_id(scope, {span.message_id for span in cited})
    evidence = [each for claim in claims for each in _evidence(claim, quoted)]

    def visible(*belief_ids: str | None) -> list[Belief]:
        found = beliefs.by_id(scope, filter(None, belief_ids)).values()
        return sorted(
            (each for each in found if not each.forgotten), key=lambda each: each.first_seen
        )

    judged = {
        (v.earlier, v.later): v for v in ledger.verdicts_on(scope, {link.later for link in links})
    }
    verdicts = []
    for later, earlier, action in links:
        verdict = judged.get((earlier, later))
        is_explicit = action == "supersession" and (not verdict or verdict.ruling != "replaces")
        if is_explicit:
            verdicts.append(Verdict(earlier, later, "replaces", 1.0, "explicit"))
        elif verdict:
            verdicts.append(verdict)
    ended = (
        link.earlier for link in links if link.action == "supersession" and link.earlier != held.id
    )
    doubted = visible(*(link.earlier for link in links if link.action == "dispute"))
    return Why(
        held,
        evidence,
        visible(*ended),
        next(iter(visible(held.superseded_by)), None),
        visible(*held.disputed_by),
        verdicts,
        audit.about(scope, claim_ids),
        [each for each in doubted if held.id in each.disputed_by],
    )


def _evidence(claim: Claim, quoted: Mapping[str, Message]) -> Iterator[Evidence]:
    """Its own quote, and then each span that it leans on."""
    reader = "local" if is_local(claim.reader) else claim.reader
    for span in (claim.span, *claim.statement.leans_on):
        message, is_context = quoted[span.message_id], span != claim.span
        yield Evidence(
            quote=message.text[span.start : span.end],
            message=message,
            start=span.start,
            end=span.end,
            origin=message.origin if is_context else claim.origin,
            reader=reader,
            wording=None if is_context else claim.statement.wording,
            is_context=is_context,
        )


def addition(scope: Scope, said: list[Message]) -> Addition:
    entries = ledger.entries(scope, [message.id for message in said])
    outcomes = {claim.id: entries.outcomes.get(claim.id, Outcome()) for claim in entries.claims}
    stated = {outcome.merges_into or claim_id for claim_id, outcome in outcomes.items()}
    ended = {belief_id for outcome in outcomes.values() for belief_id in outcome.replaces}

    def listed(ids: set[str], selection: Selection) -> list[Belief]:
        return sorted(filter(selection.admits, beliefs.by_id(scope, ids).values()), key=age_order)

    return Addition(said, listed(stated, Selection()), listed(ended, Selection(include_ended=True)))


def transcript(scope: Scope, conversation: str) -> Transcript:
    if not (found := messages.in_conversation(scope, conversation)):
        raise NotFound(
            f"No conversation has the id '{one_line(conversation, 60)}'. "
            "`anamnesis why` and `anamnesis search` show the ids."
        )
    title, reports = messages.titles(scope, [conversation]), messages.handoffs(scope, conversation)
    return Transcript(conversation, title[conversation], found, reports[-1] if reports else None)


def around(scope: Scope, message_id: str, turns: int) -> Transcript:
    """One message, with this many turns on each side."""
    if not (message := messages.by_id(scope, [tidy(message_id)]).get(tidy(message_id))):
        raise NotFound(
            f"No message has the id {one_line(message_id, 40)!r}. A search shows the ids."
        )
    whole = transcript(scope, message.conversation)
    if message not in whole.messages:  # It is the hand-off, which follows the last.
        return replace(whole, messages=whole.messages[-max(turns, 1) :], handoff=message)
    place = whole.messages.index(message)
    near = whole.messages[max(place - turns, 0) : place + turns + 1]
    return replace(whole, messages=near, handoff=None)


def conversations(
    scope: Scope, space: str | None, source: str | None, limit: int, offset: int, veil: Veil
) -> list[ConversationSummary]:
    rows = messages.summaries(scope, space, limit, offset, source)
    titles = veil.titles(scope, [row[0] for row in rows])
    return [ConversationSummary(name, titles[name], *rest) for name, *rest in rows]


def scene(scope: Scope, belief_id: str, turns: int, feelings: list[Belief]) -> Scene:
    explained = why(scope, belief_id)
    first = explained.evidence[0]
    name, at = first.message.conversation, first.message.at
    conversation = messages.in_conversation(scope, name)
    place = conversation.index(first.message)

    feelings = [e for e in feelings if not e.intimate and e.space == explained.belief.space]

    def distance(feeling: Belief) -> timedelta:
        return min(abs(feeling.first_seen - at), abs(feeling.last_seen - at))

    return Scene(
        explained.belief,
        messages.titles(scope, [name])[name],
        first,
        conversation[max(place - turns, 0) : place + turns + 1],
        [each for each in sorted(feelings, key=distance)[:MOODS] if distance(each) <= MOOD_REACH],
    )
