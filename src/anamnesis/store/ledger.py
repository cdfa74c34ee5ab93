"""Claims, the verdicts on them, what they did, and the person's decisions."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import bindparam

from anamnesis import ids
from anamnesis.claims import Claim, Decision, Outcome, Span, Statement
from anamnesis.dates import StatedDate, without_resolved_dates
from anamnesis.records import Verdict
from anamnesis.store.columns import WIDTH
from anamnesis.store.schema import claims, decisions, links, messages, verdicts
from anamnesis.store.scope import AnyRow, AnySelect, Scope, Write
from anamnesis.store.vectors import pack, unpack

Vectors = NDArray[np.float32]
_STATEMENT = [name for name in Statement.__dataclass_fields__ if name not in ("stated", "leans_on")]
_SPAN = list(Span.__dataclass_fields__)
_VERDICT = list(Verdict.__dataclass_fields__)


@dataclass(frozen=True)
class Entries:
    """A part of the ledger. `withdrawn` pairs each claim that was read again with its successor."""

    claims: list[Claim]
    vectors: Vectors
    bars: dict[str, float]
    outcomes: dict[str, Outcome]
    decisions: list[Decision]
    withdrawn: list[tuple[Claim, str]]


def _select_claims(scope: Scope) -> AnySelect:
    own_message = (messages.c.user_id == claims.c.user_id) & (messages.c.id == claims.c.message_id)
    place = (messages.c.at, messages.c.position, messages.c.misdated)
    return scope.select(claims, claims, *place).join(messages, own_message)


def _claim(row: AnyRow) -> Claim:
    statement = Statement(
        start=row.start,
        end=row.end,
        text=row.text,
        dimension=row.dimension,
        confidence=row.confidence,
        subject=row.subject,
        relation=row.relation,
        object=row.object,
        project=row.project,
        wording=row.wording,
        english=row.english,
        stated=row.stated_kind and StatedDate(row.stated_kind, row.stated_start, row.stated_end),
        leans_on=tuple(Span(*each) for each in json.loads(row.leans_on)) if row.leans_on else (),
    )
    return Claim(
        id=row.id,
        message_id=row.message_id,
        at=row.at,
        position=row.position,
        origin=row.origin,
        reader=row.reader,
        checksum=row.checksum,
        statement=statement,
        misdated=row.misdated,
        space=row.space,
        intimate=row.intimate,
    )


def claims_in(scope: Scope, message_id: str) -> list[Claim]:
    own = claims.c.message_id == message_id
    rows = scope.run(_select_claims(scope).where(own, claims.c.successor.is_(None)))
    return sorted(map(_claim, rows), key=lambda claim: claim.order)


def withdrawn_claims(scope: Scope, message_ids: Iterable[str]) -> list[Claim]:
    """Those of these messages that a re-read has set aside."""
    query = _select_claims(scope).where(claims.c.successor.is_not(None))
    return [_claim(row) for row in scope.among(query, claims.c.message_id, message_ids)]


def entries(scope: Scope, message_ids: Collection[str] | None = None) -> Entries:
    """Those of these messages, or of all."""

    def rows(query: AnySelect, message_id: Any) -> list[AnyRow]:
        if message_ids is None:
            return list(scope.run(query))
        return list(scope.among(query, message_id, message_ids))

    every = rows(_select_claims(scope), claims.c.message_id)
    standing = [row for row in every if row.successor is None]
    linked = scope.select(links)
    if message_ids is None:
        link_rows = list(scope.run(linked))
    else:
        link_rows = list(scope.among(linked, links.c.later, [row.id for row in standing]))
    made = rows(scope.select(decisions), decisions.c.message_id)
    return Entries(
        claims=[_claim(row) for row in standing],
        vectors=_vectors(row.embedding for row in standing),
        bars={row.id: row.bar for row in standing if row.bar is not None},
        outcomes=_outcomes(link_rows),
        decisions=sorted(map(_decision, made), key=lambda decision: decision.at),
        withdrawn=[(_claim(row), row.successor) for row in every if row.successor is not None],
    )


def _vectors(packed: Iterable[bytes]) -> Vectors:
    vectors: Vectors = unpack(b"".join(packed)).reshape(-1, WIDTH)
    return vectors


def claims_by_id(scope: Scope, claim_ids: Iterable[str]) -> list[Claim]:
    rows = scope.among(_select_claims(scope), claims.c.id, claim_ids)
    return sorted(map(_claim, rows), key=lambda claim: claim.order)


def english_of(scope: Scope, text: str) -> str | None:
    query = scope.select(claims, claims.c.english).where(claims.c.english > "")
    english: str | None = scope.run(query.where(claims.c.text == text).limit(1)).scalar()
    return english


def embeddings(scope: Scope, claim_ids: Sequence[str]) -> Vectors:
    """In the order asked for."""
    query = scope.select(claims, claims.c.id, claims.c.embedding)
    found = {row.id: row.embedding for row in scope.among(query, claims.c.id, claim_ids)}
    return _vectors(found[each] for each in claim_ids)


def add_claims(write: Write, embedder: str, added: Iterable[tuple[Claim, Vectors]]) -> None:
    rows = []
    for claim, vector in added:
        stated = claim.statement.stated
        cited = [[each.message_id, each.start, each.end] for each in claim.statement.leans_on]
        rows.append(
            {
                name: getattr(claim, name)
                for name in (
                    "id",
                    "message_id",
                    "origin",
                    "reader",
                    "checksum",
                    "space",
                    "intimate",
                )
            }
            | {name: getattr(claim.statement, name) for name in _STATEMENT}
            | {f"stated_{name}": getattr(stated, name, None) for name in ("kind", "start", "end")}
            | {"leans_on": json.dumps(cited) if cited else None}
            | {"embedder": embedder, "embedding": pack(vector)}
        )
    write.insert(claims, rows)


def set_bars(write: Write, bars: Mapping[str, float]) -> None:
    if bars:
        own = (claims.c.user_id == write.user_id) & (claims.c.id == bindparam("claim_id"))
        statement = claims.update().where(own).values(bar=bindparam("score"))
        write.connection.execute(statement, [{"claim_id": k, "score": v} for k, v in bars.items()])


def set_marks(write: Write, changed: Iterable[Claim]) -> None:
    rows = [{"claim_id": c.id, "place": c.space, "mark": c.intimate} for c in changed]
    if rows:
        own = (claims.c.user_id == write.user_id) & (claims.c.id == bindparam("claim_id"))
        values: dict[str, Any] = {"space": bindparam("place"), "intimate": bindparam("mark")}
        write.connection.execute(claims.update().where(own).values(values), rows)


def set_successors(write: Write, withdrawn: Mapping[str, str]) -> None:
    for claim_id, successor in withdrawn.items():
        either = (claims.c.id == claim_id) | (claims.c.successor == claim_id)
        own = write.select(claims, claims.c.message_id).where(claims.c.id == claim_id)
        message_id = write.run(own).scalar_one()
        write.update(claims, claims.c.message_id == message_id, either, successor=successor)
        write.audit("reread", claim_id, successor)


def unembedded(scope: Scope, embedder: str) -> list[tuple[str, str]]:
    """The id and text of each claim whose vector is another embedder's."""
    query = scope.select(claims, claims.c.id, claims.c.text, claims.c.english)
    rows = scope.run(query.where(claims.c.embedder != embedder))
    return [(row.id, without_resolved_dates(row.english or row.text)) for row in rows]


def set_embeddings(write: Write, embedder: str, vectors: Mapping[str, Vectors]) -> None:
    for claim_id, vector in vectors.items():
        write.update(
            claims, claims.c.id == claim_id, embedder=embedder, embedding=pack(vector), bar=None
        )


def _outcomes(rows: Iterable[AnyRow]) -> dict[str, Outcome]:
    found: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in rows:
        found[row.later][row.action].add(row.earlier)
    return {
        later: Outcome(
            min(did["merge"], default=None),
            frozenset(did["supersession"]),
            frozenset(did["dispute"]),
        )
        for later, did in found.items()
    }


def set_outcomes(write: Write, changed: Mapping[str, Outcome]) -> None:
    write.delete_among(links, "later", changed)
    write.insert(
        links,
        (
            {"later": later, "earlier": earlier, "action": action}
            for later, outcome in changed.items()
            for action, earlier in outcome.links
        ),
    )


def founder(scope: Scope, claim_id: str) -> str:
    """A claim that once began a belief may since have been read again, or joined another."""
    successor = scope.select(claims, claims.c.successor).where(claims.c.id == claim_id)
    claim_id = scope.run(successor).scalar() or claim_id
    query = scope.select(links, links.c.earlier).where(links.c.later == claim_id)
    return scope.run(query.where(links.c.action == "merge")).scalar() or claim_id


def links_of(scope: Scope, belief_id: str) -> list[AnyRow]:
    """What was done to a belief, and what its claims did, as (later, earlier, action)."""
    query = scope.select(links, links.c.later, links.c.earlier, links.c.action)
    inward = scope.run(query.where(links.c.earlier == belief_id)).all()
    members = [belief_id, *(row.later for row in inward if row.action == "merge")]
    return [*inward, *scope.among(query.where(links.c.action != "merge"), links.c.later, members)]


def verdicts_on(scope: Scope, later: Iterable[str]) -> list[Verdict]:
    query = scope.select(verdicts, *(verdicts.c[name] for name in _VERDICT))
    return [Verdict(*row) for row in scope.among(query, verdicts.c.later, later)]


def add_verdicts(write: Write, added: Iterable[Verdict]) -> None:
    write.insert(verdicts, ({name: getattr(each, name) for name in _VERDICT} for each in added))


def _decision(row: AnyRow) -> Decision:
    span = Span(row.message_id, row.start, row.end, row.reader, row.claim_id)
    by = None
    if row.by_message_id:
        by = Span(row.by_message_id, row.by_start, row.by_end, row.by_reader, row.by_claim_id)
    return Decision(row.kind, span, row.at, row.until, by, row.space)


def add_decisions(write: Write, added: Iterable[Decision]) -> None:
    write.insert(
        decisions,
        (
            {"id": ids.fresh(), "kind": each.kind, "at": each.at, "until": each.until}
            | {"space": each.space}
            | {name: getattr(each.span, name) for name in _SPAN}
            | {f"by_{name}": getattr(each.by, name, None) for name in _SPAN}
            for each in added
        ),
    )
