"""The connected assistant as reader. A batch's id is derived, so a server keeps no state."""

from collections.abc import Iterator

from anamnesis.errors import InvalidInput
from anamnesis.ids import tidy
from anamnesis.ingest.learning import Learner
from anamnesis.ingest.llm_reading import waiting
from anamnesis.providers.api import BadReply
from anamnesis.reading.batches import Batch, batches
from anamnesis.reading.llm import LARGEST, instructions
from anamnesis.records import ImportReport, UnreadBatch
from anamnesis.store import messages
from anamnesis.store.backlog import Backlog
from anamnesis.store.database import Store
from anamnesis.store.scope import Scope

_BACKLOG = Backlog("assistant", again=True)


def _batches(scope: Scope, conversation: str) -> Iterator[Batch]:
    return batches(*waiting(scope, _BACKLOG, conversation), LARGEST)


def next_batch(scope: Scope) -> UnreadBatch | None:
    """Few people sit through a whole history, so the newest comes first."""
    for conversation in _BACKLOG.conversations(scope)[-1:]:
        batch = next(_batches(scope, conversation))
        return UnreadBatch(batch.id, instructions(), batch.transcript, _BACKLOG.size(scope)[0])
    return None


def submit(store: Store, learner: Learner, batch_id: str, claims: object) -> ImportReport:
    from anamnesis.reading.replies import readings

    def find(scope: Scope) -> Batch:
        for first in messages.by_id(scope, [tidy(batch_id).partition("-")[0]]).values():
            for batch in _batches(scope, first.conversation):
                if batch.id == tidy(batch_id):
                    return batch
        raise InvalidInput("No unread batch has that id; it may be done. Take the next batch.")

    try:
        found, dropped = readings(store.read(find), claims)
    except BadReply as error:
        raise InvalidInput(f"Nothing was stored: {error}. Send the claims again.") from None
    results = learner.keep(_BACKLOG, found)
    unread = store.read(_BACKLOG.size)[0]
    return ImportReport(read=results["read"], dropped_claims=dropped, unread=unread)
