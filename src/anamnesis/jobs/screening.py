"""Blanks the secrets in messages: before they are stored, or afterwards when asked to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from anamnesis.ledger.reviser import Reviser
from anamnesis.privacy.secrets import secret_spans, without_secrets
from anamnesis.privacy.sweeping import EraseSecrets
from anamnesis.records import Erasure
from anamnesis.store import messages
from anamnesis.store.messages import StoredMessage
from anamnesis.store.scope import Write, chunks


def screened(batch: Sequence[StoredMessage], *, keep: bool) -> tuple[list[StoredMessage], int]:
    """With the number of secrets that were blanked. With `keep`, none is."""
    if keep:
        return [replace(each, is_screened=False) for each in batch], 0
    cleaned, count = [], 0
    for stored in batch:
        text, in_text = without_secrets(stored.message.text)
        attachments, attached = without_secrets(stored.message.attachments)
        labels = stored.message.metadata.items()
        metadata = {k: without_secrets(v)[0] if isinstance(v, str) else v for k, v in labels}
        message = replace(stored.message, text=text, attachments=attachments, metadata=metadata)
        cleaned.append(replace(stored, message=message, title=without_secrets(stored.title)[0]))
        count += in_text + attached
    return cleaned, count


def erase_stored(reviser: Reviser) -> Erasure:
    """A lot at a time, so that other writers are not kept waiting."""
    store, beliefs, count = reviser.store, 0, 0
    for ids in chunks(row.id for row in store.read(messages.outlines)):
        lot = store.read(partial(messages.by_id, ids=ids)).values()
        titles = store.read(partial(messages.titles, names={each.conversation for each in lot}))
        texts = {m.id: (m.text, m.attachments, titles.get(m.conversation, "")) for m in lot}
        if found := [key for key, parts in texts.items() if any(map(secret_spans, parts))]:
            erased = reviser.revise(EraseSecrets(found))
            beliefs, count = beliefs + erased.beliefs, count + erased.messages

    def finish(write: Write) -> None:
        write.set_counters(holds_secrets=False)
        write.audit("erase_secrets")

    store.write(finish)
    return Erasure(beliefs, count)
