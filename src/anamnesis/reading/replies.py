"""Checks the claims that an LLM hands back. None is kept without the person's own words."""

import re
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from anamnesis.claims import Statement
from anamnesis.dates import stated_date
from anamnesis.providers.api import BadReply
from anamnesis.reading.batches import Batch, Part
from anamnesis.reading.reader import Reading
from anamnesis.reading.relations import is_ephemeral, relation_of
from anamnesis.reading.windows import without_code
from anamnesis.secrets import holds_secret
from anamnesis.text import ERASED, storable
from anamnesis.vocabulary import DIMENSIONS, PERSON, Dimension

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
    found = [Reading(part.message, upto=part.end) for part in batch.parts]
    for claim in parsed:
        # Models miscount more often than they misquote.
        for place in sorted(range(len(found)), key=lambda place: place != claim.n - 1):
            if statement := _statement(claim, batch.parts[place]):
                found[place].statements.append(statement)
                break
    return found, len(claims) - sum(len(each.statements) for each in found)


def _statement(claim: _Claim, part: Part) -> Statement | None:
    message = part.message
    words = (re.sub("['’]", "['’]", re.escape(word)) for word in claim.quote.split())
    pattern = re.compile(r"\s+".join(words), re.IGNORECASE)
    quote = pattern.search(without_code(message.text), part.start, part.end)
    if not quote or ERASED in quote[0] or not any(each.isalnum() for each in quote[0]):
        return None
    if holds_secret(f"{quote[0]}\n{claim.text}\n{claim.english}\n{claim.object}"):
        return None
    if claim.confidence < LEAST_CONFIDENCE or is_ephemeral(claim.relation):
        return None
    statement = Statement(
        *quote.span(),
        claim.text,
        claim.dimension,
        round(claim.confidence, 2),
        PERSON if claim.subject.lower() in _FIRST_PERSON else claim.subject,
        project=claim.project or None,
        english=claim.english if claim.english not in ("", claim.text) else None,
        stated=stated_date(claim.date, message.at),
    )
    if not (claim.relation and claim.object):
        return statement
    relation = relation_of(claim.relation)
    return replace(statement, relation=relation, wording=claim.relation, object=claim.object)
