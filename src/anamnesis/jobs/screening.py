"""Blanks the secrets in messages: before they are stored, or afterwards when asked to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from anamnesis.ledger.reviser import Reviser
from anamnesis.privacy import labelled, secrets
from anamnesis.privacy.sweeping import EraseSecrets
from anamnesis.records import Erasure, Message
from anamnesis.store import messages
from anamnesis.store.database import Store
from anamnesis.store.messages import StoredMessage
from anamnesis.store.scope import Write, chunks


def screened(
    store: Store, batch: Sequence[StoredMessage], *, keep: bool
) -> tuple[list[StoredMessage], int]:
    """With the number of secrets that were blanked. With `keep`, none is."""
    if keep:
        return [replace(each, is_screened=False) for each in batch], 0
    cleaned, count = [], 0
    latest: dict[str, Message] = {}
    for stored in batch:
        message = stored.message
        text, in_text = secrets.without_secrets(message.text)
        if message.role == "user" and (word := labelled.possible_answer(text)):
            before = latest.get(message.conversation) or _turn_before(store, stored)
            if before and before.role == "assistant" and labelled.asks_for_one(before.text):
                text, in_text = text.replace(word, secrets.REDACTED), in_text + 1
        attachments, attached = secrets.without_secrets(message.attachments)
        metadata = labelled.json_without_secrets(message.metadata)
        count += metadata != message.metadata
        message = replace(message, text=text, attachments=attachments, metadata=metadata)
        title, _ = secrets.without_secrets(stored.title)
        cleaned.append(replace(stored, message=message, title=title))
        latest[message.conversation] = message
        count += in_text + attached
    return cleaned, count


def _turn_before(store: Store, stored: StoredMessage) -> Message | None:
    return next(iter(store.read(lambda scope: messages.turns_before(scope, stored, 1))), None)


def _holds_secrets(message: Message, title: str) -> bool:
    texts = message.text, message.attachments, title
    is_in_metadata = labelled.json_without_secrets(message.metadata) != message.metadata
    return is_in_metadata or any(map(secrets.secret_spans, texts))


def erase_stored(reviser: Reviser) -> Erasure:
    """A lot at a time, so that other writers are not kept waiting."""
    store, beliefs, count = reviser.store, 0, 0
    for ids in chunks(row.id for row in store.read(messages.outlines)):
        lot = store.read(partial(messages.by_id, ids=ids)).values()
        titles = store.read(partial(messages.titles, names={each.conversation for each in lot}))
        if found := [m.id for m in lot if _holds_secrets(m, titles.get(m.conversation, ""))]:
            erased = reviser.revise(EraseSecrets(found))
            beliefs, count = beliefs + erased.beliefs, count + erased.messages
    reviser.revise(EraseSecrets([]))  # The identity may hold some, though no message does.

    def finish(write: Write) -> None:
        write.set_counters(holds_secrets=False)
        write.audit("erase_secrets")

    store.write(finish)
    return Erasure(beliefs, count)
