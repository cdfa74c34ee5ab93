"""Leads from a belief back to the words that it came from."""

from datetime import timedelta

from anamnesis.errors import NotFound, no_such_belief
from anamnesis.ids import tidy
from anamnesis.records import Belief, Evidence, Scene, Transcript, Verdict, Why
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
    quoted = messages.by_id(scope, (claim.message_id for claim in claims))
    evidence = []
    for claim in claims:
        message, start, end = quoted[claim.message_id], claim.span.start, claim.span.end
        evidence.append(
            Evidence(
                message.text[start:end],
                message,
                start,
                end,
                claim.origin,
                claim.reader,
                claim.statement.wording,
            )
        )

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
    return Why(
        held,
        evidence,
        visible(*ended),
        next(iter(visible(held.superseded_by)), None),
        visible(*held.disputed_by),
        verdicts,
        audit.about(scope, claim_ids),
    )


def transcript(scope: Scope, conversation: str) -> Transcript:
    if not (found := messages.in_conversation(scope, conversation)):
        raise NotFound(
            f"No conversation has the id '{one_line(conversation, 60)}'. "
            "`anamnesis why` and `anamnesis search` show the ids."
        )
    return Transcript(conversation, messages.titles(scope, [conversation])[conversation], found)


def scene(scope: Scope, belief_id: str, turns: int, feelings: list[Belief]) -> Scene:
    explained = why(scope, belief_id)
    first = explained.evidence[0]
    name, at = first.message.conversation, first.message.at
    conversation = messages.in_conversation(scope, name)
    place = conversation.index(first.message)

    def distance(feeling: Belief) -> timedelta:
        return min(abs(feeling.first_seen - at), abs(feeling.last_seen - at))

    return Scene(
        explained.belief,
        messages.titles(scope, [name])[name],
        first,
        conversation[max(place - turns, 0) : place + turns + 1],
        [each for each in sorted(feelings, key=distance)[:MOODS] if distance(each) <= MOOD_REACH],
    )
