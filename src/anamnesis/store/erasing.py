"""The only statements that destroy what a person said."""

from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import func

from anamnesis.ids import digest
from anamnesis.records import Message
from anamnesis.store import schema
from anamnesis.store.schema import beliefs, conversations, erasures, messages
from anamnesis.store.scope import Write, chunks


def erase_claims(write: Write, ids: Collection[str]) -> None:
    for table in (schema.links, schema.verdicts):
        write.delete_among(table, "later", ids)
        write.delete_among(table, "earlier", ids)
    write.delete_among(beliefs, "id", ids)
    write.delete_among(schema.claims, "id", ids)
    # Earlier versions of other beliefs must not point at what is gone.
    for some in chunks(ids):
        write.update(beliefs, beliefs.c.superseded_by.in_(some), superseded_by=None)
    disputes = write.select(beliefs, beliefs.c.disputed_by).where(beliefs.c.disputed_by != "")
    for listed in write.run(disputes.distinct()).scalars().all():
        kept = " ".join(each for each in listed.split() if each not in ids)
        if kept != listed:
            write.update(beliefs, beliefs.c.disputed_by == listed, disputed_by=kept)
    write.set_counters(rewrite_revision=write.revision)


def rewrite(write: Write, changed: Iterable[Message], titles: Mapping[str, str]) -> None:
    for each in changed:
        write.update(
            messages, messages.c.id == each.id, text=each.text, attachments=each.attachments
        )
    for name, title in titles.items():
        write.update(conversations, conversations.c.id == name, title=title)


def erase_conversations(write: Write, names: Collection[str]) -> None:
    """Their claims must be gone already."""
    for name in names:
        own = messages.c.conversation == name
        ids = write.run(write.select(messages, messages.c.id).where(own)).scalars().all()
        last = write.run(write.select(messages, func.max(messages.c.at)).where(own)).scalar_one()
        for table in (schema.passages, schema.readings, schema.decisions):
            write.delete_among(table, "message_id", ids)
        write.delete_among(schema.decisions, "by_message_id", ids)
        write.delete(messages, own)
        write.delete(conversations, conversations.c.id == name)
        write.delete(erasures, erasures.c.conversation_digest == digest(name))
        write.insert(
            erasures, [{"conversation_digest": digest(name), "until": max(last, write.now)}]
        )
    write.set_counters(rewrite_revision=write.revision)


def erase_user(write: Write) -> None:
    for table in (schema.audit, schema.links, schema.verdicts, beliefs, schema.claims):
        write.delete(table)
    names = write.run(write.select(conversations, conversations.c.id)).scalars().all()
    erase_conversations(write, names)
    write.set_counters(name=None, embedder=None, reindexing=False, ledger_revision=write.revision)
