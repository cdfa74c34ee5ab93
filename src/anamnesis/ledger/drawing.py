"""Makes claims of statements, ready for a command to add to the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass

from anamnesis import ids
from anamnesis.claims import Claim, Span, Statement
from anamnesis.models.embedder import belief_embedder
from anamnesis.models.runtime import Floats
from anamnesis.store.messages import StoredMessage
from anamnesis.vocabulary import Origin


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
    )


def embedded(claims: Sequence[Claim], embedder: str) -> list[Drawn]:
    vectors = belief_embedder(embedder).embed_all([claim.statement.meaning for claim in claims])
    return [Drawn(claim, vector) for claim, vector in zip(claims, vectors, strict=True)]
