"""The connected assistant as reader. A batch's id is derived, so a server keeps no state."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path

from anamnesis import ids
from anamnesis.claims import is_local
from anamnesis.errors import InvalidInput
from anamnesis.jobs.learning import keep
from anamnesis.jobs.llm_reading import waiting
from anamnesis.ledger.reviser import Reviser
from anamnesis.privacy.veil import Veil
from anamnesis.providers.api import BadReply
from anamnesis.reading import likeliest, llm
from anamnesis.reading.batches import Batch
from anamnesis.reading.likeliest import Prospect
from anamnesis.records import ImportReport, Message, UnreadBatch
from anamnesis.store import beliefs, ledger, messages
from anamnesis.store.backlog import Backlog
from anamnesis.store.scope import Scope

BATCH_BYTES = 28_000
"""About 8,000 tokens. Claude Code warns of a tool's result that has more than 10,000."""
_BACKLOG = Backlog("assistant", again=True)
_MOMENT = "%Y%m%d%H%M%S%f"


def _prospects(scope: Scope) -> list[Prospect]:
    return likeliest.ranked(Prospect(*row) for row in _BACKLOG.prospects(scope))


def _drawn(scope: Scope, message: Message) -> dict[str, str]:
    """The local reader's claims on a message, unless the person or a reader has put them away."""
    texts = {}
    for claim in ledger.claims_in(scope, message.id):
        (belief,) = beliefs.by_id(scope, [ledger.founder(scope, claim.id)]).values()
        if is_local(claim.reader) and not (belief.forgotten or belief.retracted):
            texts[claim.id] = claim.statement.text
    return texts


def _batch(scope: Scope, prospects: list[Prospect], veil: Veil) -> tuple[str, Batch]:
    """The id names the newest message, so that a later one does not change the batch."""

    @cache
    def conversation(name: str) -> tuple[list[Message], dict[str, int]]:
        turns, pending = waiting(scope, _BACKLOG, name)
        return list(map(veil.message, turns)), pending

    batch = likeliest.fill(prospects, conversation, cache(partial(_drawn, scope)), BATCH_BYTES)
    newest = max(each.at for each in prospects)
    return f"{newest:{_MOMENT}}-{ids.digest(batch.transcript, length=6)}", batch


def next_batch(scope: Scope, veil: Veil) -> UnreadBatch | None:
    if not (prospects := _prospects(scope)):
        return None
    batch_id, batch = _batch(scope, prospects, veil)
    more = Path(llm.__file__).with_name("assistant_prompt.md").read_text(encoding="utf-8")
    likely = sum(each.promise >= likeliest.LIKELY for each in prospects)
    return UnreadBatch(
        batch_id, llm.instructions() + more, batch.transcript, len(prospects), likely
    )


def _batch_named(scope: Scope, batch_id: str, veil: Veil) -> Batch:
    def is_included(at: datetime) -> bool:
        return f"{at:{_MOMENT}}" <= batch_id.partition("-")[0]

    if prospects := [each for each in _prospects(scope) if is_included(each.at)]:
        derived, batch = _batch(scope, prospects, veil)
        if derived == batch_id:
            return batch
    raise InvalidInput("No unread batch has that id; it may be done. Take the next batch.")


def submit(
    reviser: Reviser, batch_id: str, claims: object, retract: Collection[str], veil: Veil
) -> ImportReport:
    from anamnesis.reading.replies import readings

    store = reviser.store
    batch = store.read(lambda scope: _batch_named(scope, ids.tidy(batch_id), veil))
    listed = store.read(lambda scope: {i for p in batch.parts for i in _drawn(scope, p.message)})
    if unknown := sorted(set(retract) - listed):
        raise InvalidInput(
            f"Nothing was stored: this batch lists no drawn claim {unknown[0][:40]!r} to retract."
        )
    try:
        found, dropped = readings(batch, claims)
    except BadReply as error:
        raise InvalidInput(f"Nothing was stored: {error}. Send the claims again.") from None
    stored = store.read(lambda scope: messages.by_id(scope, [each.message.id for each in found]))
    unveiled = [
        replace(each, message=message)
        for each in found
        if (message := stored.get(each.message.id)) and veil.message(message) == each.message
    ]
    results = keep(reviser, _BACKLOG, unveiled, retract)
    return ImportReport(
        read=results["read"],
        dropped_claims=dropped,
        retracted=results["retracted"],
        unread=len(store.read(_prospects)),
    )
