"""The only statements that destroy what a person said."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime

from anamnesis.claims import LIVE, Span
from anamnesis.records import Message
from anamnesis.store import identity, jobs, ledger, schema, segments, tags, tombstones
from anamnesis.store.messages import NOTES
from anamnesis.store.messages import titles as titles_of
from anamnesis.store.schema import beliefs, conversations, messages
from anamnesis.store.scope import Write, chunks
from anamnesis.vocabulary import PERSON

_NAMED_BY_PEOPLE = (LIVE, "jsonl")
"""Sources in which a conversation's name may be used again for other words."""


def erase_claims(write: Write, ids: Collection[str]) -> None:
    """With them go the claims that earlier readers drew from the same words."""
    old, erased = schema.claims, schema.claims.alias()
    same_message = (erased.c.user_id == old.c.user_id) & (erased.c.message_id == old.c.message_id)
    overlaps = (old.c.start < erased.c.end) & (erased.c.start < old.c.end)
    query = write.select(old, old.c.id).join(erased, same_message)
    query = query.where(old.c.successor != "", overlaps | (old.c.successor == erased.c.id))
    ids = {*ids, *(row.id for row in write.among(query, erased.c.id, ids))}
    quoted = write.among(write.select(old, old.c.message_id), old.c.id, ids)
    write.changed("claims", [row.message_id for row in quoted])
    write.changed("belief", ids)
    # A belief's triple can come from a later mention. The fold restores one from any that is left.
    links = schema.links
    joined = write.select(links, links.c.earlier).where(links.c.action == "merge")
    for some in chunks({row.earlier for row in write.among(joined, links.c.later, ids)}):
        write.update(beliefs, beliefs.c.id.in_(some), subject=PERSON, relation=None, object=None)
    for table in (links, schema.verdicts):
        write.delete_among(table, "later", ids)
        write.delete_among(table, "earlier", ids)
    write.delete_among(beliefs, "id", ids)
    write.delete_among(schema.salience, "id", ids)
    write.delete_among(schema.claims, "id", ids)
    # Earlier versions of other beliefs must not point at what is gone.
    for some in chunks(ids):
        write.update(beliefs, beliefs.c.superseded_by.in_(some), superseded_by=None)
    disputes = write.select(beliefs, beliefs.c.disputed_by).where(beliefs.c.disputed_by > "")
    for listed in write.run(disputes.distinct()).scalars().all():
        kept = " ".join(each for each in listed.split() if each not in ids)
        if kept != listed:
            write.update(beliefs, beliefs.c.disputed_by == listed, disputed_by=kept)
    _rewritten(write)


def erase_withdrawn(write: Write, blanks: Sequence[Span]) -> None:
    """Claims that a re-read has set aside are kept for their ids, and may repeat these words."""
    query = write.select(messages, messages.c.conversation)
    blanked = {span.message_id for span in blanks}
    names = {row.conversation for row in write.among(query, messages.c.id, blanked)}
    nearby = write.among(write.select(messages, messages.c.id), messages.c.conversation, names)
    withdrawn = ledger.withdrawn_claims(write, [row.id for row in nearby])
    if doomed := {each.id for each in withdrawn if any(map(each.cites, blanks))}:
        erase_claims(write, doomed)


def rewrite(write: Write, changed: Sequence[Message], titles: Mapping[str, str]) -> None:
    for each in changed:
        write.update(
            messages,
            messages.c.id == each.id,
            text=each.text,
            attachments=each.attachments,
            labels=None,
            metadata=json.dumps(each.metadata) if each.metadata else None,
        )
    write.delete_among(schema.tags, "message_id", [each.id for each in changed])
    tags.add(write, changed)
    held = titles_of(write, titles)
    retitled = {name: title for name, title in titles.items() if title != held.get(name)}
    for name, title in retitled.items():
        write.update(conversations, conversations.c.id == name, title=title)
    if changed or retitled:
        _rewritten(write)


def blank_identity(write: Write, without: Callable[[str], str]) -> None:
    """Erased words go from the identity too, since a summary can repeat them."""
    if identity.blank(write, without):
        _rewritten(write)


def erase_messages(write: Write, ids: Collection[str]) -> None:
    """Their claims must be gone already. A conversation goes with its last message."""
    query = write.select(messages, messages.c.conversation, messages.c.at, messages.c.source)
    until: dict[str, datetime] = {}
    reusable = set()
    for name, at, source in write.among(query, messages.c.id, ids):
        until[name] = max(at, until.get(name, write.now))
        if source in _NAMED_BY_PEOPLE or name.startswith(NOTES):
            reusable.add(name)
    segments.mark_stale(write, ids)
    decisions = schema.decisions
    decided = write.select(decisions, decisions.c.message_id)
    for column in (decisions.c.message_id, decisions.c.by_message_id):
        write.changed("claims", [row.message_id for row in write.among(decided, column, ids)])
    for table in (schema.passages, schema.readings, schema.tags, decisions):
        write.delete_among(table, "message_id", ids)
    write.delete_among(decisions, "by_message_id", ids)
    write.delete_among(messages, "id", ids)
    gone = until.keys() - {row[0] for row in write.among(query, messages.c.conversation, until)}
    write.delete_among(conversations, "id", gone)
    tombstones.add(
        write,
        {tombstones.of_message(each): write.now for each in ids}
        | {tombstones.of_conversation(name): until[name] for name in gone - reusable},
    )
    _rewritten(write)


def drop_handoffs(write: Write, ids: Collection[str]) -> None:
    """A later report on the same session takes their place, so nothing is lost."""
    segments.mark_stale(write, ids)
    write.delete_among(schema.passages, "message_id", ids)
    write.delete_among(messages, "id", ids)
    write.set_counters(rewrite_revision=write.revision)


def _rewritten(write: Write) -> None:
    jobs.ensure_scrub(write)
    jobs.forget_problems(write)
    write.update(schema.replies, body=None)
    write.changed("veil", [""])
    write.set_counters(rewrite_revision=write.revision)


def erase_user(write: Write) -> None:
    # The jobs go first: a running one writes its row every second, and would win each conflict.
    for table in (
        schema.jobs, schema.audit, schema.links, schema.verdicts, beliefs, schema.claims,
        schema.salience, schema.identity_files, schema.concepts, schema.leases, schema.credentials,
        schema.replies, schema.decisions, schema.changes, schema.spending, schema.segments,
        schema.postings, schema.cells, schema.space_names, schema.subjects,
    ):  # fmt: skip
        write.delete(table)
    erase_messages(write, write.run(write.select(messages, messages.c.id)).scalars().all())
    write.set_counters(name=None, embedder=None, reindexing=False, epoch=write.counters.epoch + 1)
