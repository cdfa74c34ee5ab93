"""Leads from beliefs to the words that they quote, and from messages to their beliefs."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from anamnesis.store.schema import claims, links, messages
from anamnesis.store.scope import Scope, chunks


class Quote(NamedTuple):
    belief_id: str
    message_id: str
    conversation: str
    start: int
    end: int


_OWN = (messages.c.user_id == claims.c.user_id) & (messages.c.id == claims.c.message_id)
_MERGED = (
    (links.c.user_id == claims.c.user_id)
    & (links.c.later == claims.c.id)
    & (links.c.action == "merge")
)
# Built once, since every search uses it.
_QUOTES = (
    select(
        func.coalesce(links.c.earlier, claims.c.id),
        claims.c.message_id,
        messages.c.conversation,
        claims.c.start,
        claims.c.end,
    )
    .select_from(claims.join(messages, _OWN).outerjoin(links, _MERGED))
    .where(claims.c.user_id == bindparam("user_id"), claims.c.successor.is_(None))
)
_IN_MESSAGES = _QUOTES.where(claims.c.message_id.in_(bindparam("ids", expanding=True)))
_OF_CLAIMS = _QUOTES.where(claims.c.id.in_(bindparam("ids", expanding=True)))


def in_messages(scope: Scope, message_ids: Iterable[str]) -> list[Quote]:
    lots = ({"user_id": scope.user_id, "ids": some} for some in chunks(message_ids))
    return [Quote(*row) for lot in lots for row in scope.connection.execute(_IN_MESSAGES, lot)]


def of_beliefs(scope: Scope, belief_ids: Collection[str]) -> list[Quote]:
    merged = scope.select(links, links.c.later).where(links.c.action == "merge")
    repeats = [row.later for row in scope.among(merged, links.c.earlier, belief_ids)]
    lots = ({"user_id": scope.user_id, "ids": some} for some in chunks([*belief_ids, *repeats]))
    return [Quote(*row) for lot in lots for row in scope.connection.execute(_OF_CLAIMS, lot)]
