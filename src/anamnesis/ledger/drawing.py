"""Makes claims of statements, ready for a command to add to the ledger."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from anamnesis import ids
from anamnesis.claims import Claim, Span, Statement
from anamnesis.models.embedder import belief_embedder
from anamnesis.models.heads import heads
from anamnesis.models.language import is_foreign
from anamnesis.models.runtime import Floats
from anamnesis.store.messages import StoredMessage
from anamnesis.vocabulary import Origin

INTIMATE_AT_WORK = 0.75
"""Talk of code can sound like a confidence, so in a space the mark needs this higher chance."""
_SINGULAR = re.compile(r"\b(?:i|my|me)\b", re.IGNORECASE)
_REQUIREMENT = re.compile(r"(?i)(?<!always )\b(?:need|want)\b(?!.*\b(?:answer|repl|explanation))")


@dataclass(frozen=True)
class Drawn:
    claim: Claim
    vector: Floats


def claim_of(
    stored: StoredMessage,
    statement: Statement,
    reader: str,
    origin: Origin | None = None,
    after: Sequence[str] = (),
) -> Claim:
    """What is read `after` other turns is another claim, since it may come out differently."""
    message, span = stored.message, Span(stored.message.id, statement.start, statement.end)
    return Claim(
        id=ids.digest(message.id, span.start, span.end, reader, statement.text, *after, length=10),
        message_id=message.id,
        at=message.at,
        position=stored.position,
        origin=origin or message.origin,
        reader=reader,
        checksum=span.checksum(message.text),
        statement=statement,
        misdated=stored.misdated,
        space=message.space,
    )


def embedded(claims: Sequence[Claim], embedder: str) -> list[Drawn]:
    vectors = belief_embedder(embedder).embed_all([claim.statement.meaning for claim in claims])
    return [Drawn(claim, vector) for claim, vector in zip(claims, vectors, strict=True)]


def marked(
    drawn: Sequence[Drawn], sources: Mapping[str, StoredMessage], embedder: str
) -> list[Drawn]:
    """Each is put into its message's space, unless it is about the person, and may be intimate."""
    if not drawn:
        return []
    model, found = heads(embedder), []
    traits = model.beliefs(np.array([each.vector for each in drawn]))
    for each, (intimate, own) in zip(drawn, traits.marks.tolist(), strict=True):
        stored = sources[each.claim.message_id]
        is_personal = own >= model.number("own.threshold")
        is_own = is_personal and _is_of_speaker(each.claim.statement)
        if stored.message.space is None:
            is_intimate = intimate >= model.number("intimate.threshold")
        else:
            is_intimate = is_personal and intimate >= INTIMATE_AT_WORK
        space = None if (is_own or is_intimate) and not stored.pinned else stored.message.space
        found.append(Drawn(replace(each.claim, space=space, intimate=is_intimate), each.vector))
    return found


def _is_of_speaker(statement: Statement) -> bool:
    """ "I need a total on each order" is a requirement, though it is said in the first person."""
    text = statement.meaning
    if statement.dimension == "projects" or _REQUIREMENT.search(text):
        return False
    return bool(_SINGULAR.search(text)) or is_foreign(text)
