"""Checks the claims that an LLM hands back. None is kept without the person's own words."""

import re
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from anamnesis.claims import Statement
from anamnesis.dates import stated_date, with_resolved_dates
from anamnesis.privacy.secrets import holds_secret
from anamnesis.providers.api import BadReply
from anamnesis.reading.batches import Batch, Part
from anamnesis.reading.grounding import Proposal, grounded
from anamnesis.reading.reader import Reading
from anamnesis.reading.relations import is_denied, is_ephemeral, relation_of
from anamnesis.reading.windows import without_code
from anamnesis.terms import splits_a_word
from anamnesis.text import ERASED, HIDDEN, storable
from anamnesis.vocabulary import DIMENSIONS, PERSON, RELATED, Dimension

LEAST_CONFIDENCE = 0.5
_FIRST_PERSON = ("", "i", "me", "user", "the user", "person", "the person")


class _Claim(BaseModel):
    n: int
    quote: str = Field(min_length=1, max_length=2000)
    text: str = Field(min_length=2, max_length=500)
    english: str = Field("", max_length=1000)
    dimension: Dimension
    confidence: float = Field(ge=0, le=1)
    subject: str = Field("", max_length=200)
    relation: str = Field("", max_length=200)
    object: str = Field("", max_length=200)
    project: str = Field("", max_length=200)
    date: str = ""

    @field_validator("*", mode="before")
    @classmethod
    def _tidy(cls, value: Any) -> Any:
        return " ".join(storable(value).split()) if isinstance(value, str) else value or ""


def closed(**properties: Any) -> dict[str, Any]:
    """Flat, all required and without bounds: the form that every provider's schema mode takes."""
    required = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties} | required


_TYPES = {name: {"type": "string"} for name in _Claim.model_fields} | {
    "n": {"type": "integer"},
    "dimension": {"type": "string", "enum": list(DIMENSIONS)},
    "confidence": {"type": "number"},
}
SCHEMA = closed(claims={"type": "array", "items": closed(**_TYPES)})


def readings(batch: Batch, claims: Any) -> tuple[list[Reading], int]:
    """One reading for each part, and the number of claims that were dropped."""
    if not isinstance(claims, list):
        raise BadReply('the reply has no list of "claims"')
    try:
        parsed = [_Claim.model_validate(each) for each in claims]
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "form"
        raise BadReply(f"a claim's {field} is malformed ({first['msg']})") from None
    proposals = [proposal for claim in parsed if (proposal := _proposal(claim, batch))]
    found = {part.message.id: Reading(part.message, upto=part.end) for part in batch.parts}
    kept = 0
    for proposal, statement in zip(proposals, grounded(proposals), strict=True):
        if statement:
            found[proposal.message.id].statements.append(statement)
            kept += 1
    return list(found.values()), len(claims) - kept


def _proposal(claim: _Claim, batch: Batch) -> Proposal | None:
    # Models miscount more often than they misquote.
    for place in sorted(range(len(batch.parts)), key=lambda place: place != claim.n - 1):
        part = batch.parts[place]
        if statement := _statement(claim, part):
            return Proposal(statement, part.message, part.earlier)
    return None


def _quote(words: str, part: Part) -> re.Match[str] | None:
    """The whole words that were quoted, whatever their case, spacing and apostrophes."""
    escaped = (re.sub("['’]", "['’]", re.escape(word)) for word in words.split())
    text = without_code(part.message.text)
    found = re.compile(r"\s+".join(escaped), re.IGNORECASE).finditer(text, part.start, part.end)
    whole = (each for each in found if not any(splits_a_word(text, at) for at in each.span()))
    return next(whole, None)


def _statement(claim: _Claim, part: Part) -> Statement | None:
    message = part.message
    quote = _quote(claim.quote, part)
    if (
        not quote
        or {ERASED, HIDDEN} & set(quote[0])
        or not any(each.isalnum() for each in quote[0])
    ):
        return None
    if holds_secret(f"{quote[0]}\n{claim.text}\n{claim.english}\n{claim.object}"):
        return None
    if claim.confidence < LEAST_CONFIDENCE or is_ephemeral(claim.relation):
        return None
    statement = Statement(
        *quote.span(),
        with_resolved_dates(claim.text, message.at),
        claim.dimension,
        round(claim.confidence, 2),
        PERSON if claim.subject.lower() in _FIRST_PERSON else claim.subject,
        project=claim.project or None,
        english=claim.english if claim.english not in ("", claim.text) else None,
        stated=stated_date(claim.date or claim.english or claim.text, message.at),
    )
    if not (claim.relation and claim.object):
        return statement
    relation = relation_of(claim.relation)
    if relation != RELATED and is_denied(relation, claim.object, statement.meaning):
        return statement
    return replace(statement, relation=relation, wording=claim.relation, object=claim.object)
