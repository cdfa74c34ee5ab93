"""Folds another store's memory into this one. Each step can be run again, so a merge resumes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from anamnesis.claims import Claim, Decision
from anamnesis.index.indexing import add_messages
from anamnesis.jobs.importing import sift
from anamnesis.ledger.fold import Fold
from anamnesis.ledger.reviser import Reviser
from anamnesis.ledger.succession import add_claims
from anamnesis.privacy import erasure as erasing
from anamnesis.progress import Progress
from anamnesis.records import ImportReport, Message, Verdict
from anamnesis.store import backlog, beliefs, ledger, messages, tombstones
from anamnesis.store.database import Store
from anamnesis.store.messages import StoredMessage
from anamnesis.store.scope import Scope, Write, chunks
from anamnesis.text import ERASED, counted


def merge(
    store: Store, other: Store, reviser: Reviser, embedder: str, progress: Progress
) -> ImportReport:
    before, theirs = store.read(beliefs.count), other.read(tombstones.every)
    outlines = store.read(messages.outlines)
    doomed = [row.id for row in outlines if tombstones.covers(theirs, row)]
    if doomed:
        reviser.revise(embedder, lambda fold: erasing.erase_messages(fold, doomed))
    store.write(lambda write: _adopt_tombstones(write, theirs))

    conversations, total, _, _ = other.read(messages.extent)
    added = erased = done = 0
    for turns in _lots(other):
        new, refused = store.read(lambda scope, turns=turns: sift(scope, turns))  # type: ignore[misc]
        added, erased = added + add_messages(store, new, embedder), erased + refused
        if any(
            ERASED in each.message.text + each.message.attachments + each.title for each in turns
        ):
            reviser.revise(embedder, lambda fold, t=turns: _blank(fold, store, embedder, t))  # type: ignore[misc]
        progress("indexing", done := done + len(turns), total)
    reviser.revise(embedder, lambda fold: _adopt_ledger(fold, store, other, embedder))
    return ImportReport(
        found=conversations,
        conversations=conversations,
        messages=total,
        new_messages=added,
        known_messages=total - added - erased,
        erased_messages=erased,
        problems=[f"Erased {counted(len(doomed), 'message')} here, as there."] * bool(doomed),
        unread=store.read(backlog.Backlog().size)[0],
        new_beliefs=max(store.read(beliefs.count) - before, 0),
    )


def _adopt_tombstones(write: Write, theirs: tombstones.Tombstones) -> None:
    tombstones.add(write, theirs)
    write.audit("merge_store")


def _lots(other: Store) -> Iterator[list[StoredMessage]]:
    titles = other.read(messages.titles)
    for ids in chunks(row.id for row in other.read(messages.outlines)):
        turns = other.read(lambda scope, ids=ids: messages.stored_by_id(scope, ids))  # type: ignore[misc]
        yield [replace(each, title=titles[each.message.conversation]) for each in turns.values()]


def _union(ours: str, theirs: str) -> str:
    if len(ours) != len(theirs) or ERASED not in theirs:
        return ours
    return "".join(b if b == ERASED else a for a, b in zip(ours, theirs, strict=True))


def _blank(
    fold: Fold, store: Store, embedder: str, theirs: Sequence[StoredMessage]
) -> Callable[[Write], None]:
    """Erases here the words that were erased there."""
    ours = store.read(lambda scope: messages.by_id(scope, (each.message.id for each in theirs)))
    titles = store.read(
        lambda scope: messages.titles(scope, {m.conversation for m in ours.values()})
    )
    changed: list[Message] = []
    for turn in theirs:
        if mine := ours.get(turn.message.id):
            titles[mine.conversation] = _union(titles[mine.conversation], turn.title)
            text = _union(mine.text, turn.message.text)
            attachments = _union(mine.attachments, turn.message.attachments)
            if (text, attachments) != (mine.text, mine.attachments):
                changed.append(replace(mine, text=text, attachments=attachments))
    blanks = [span for message in changed for span in erasing.blanks_in(message)]
    doomed = sorted({claim.id for span in blanks for claim in fold.ledger.citing(span)})
    fold.erase(doomed)
    rewrite = erasing.rewriting(changed, titles, embedder)

    def destroy(write: Write) -> None:
        rewrite(write)
        for each in (*doomed, *(message.id for message in changed)):
            write.audit("erase", each)

    return destroy


def _adopt_ledger(fold: Fold, store: Store, other: Store, embedder: str) -> Callable[[Write], None]:
    def theirs(scope: Scope) -> tuple[list[Claim], list[Verdict], list[Decision], list[Any]]:
        claims = ledger.all_claims(scope)[0]
        verdicts = ledger.verdicts_on(scope, (claim.id for claim in claims))
        return claims, verdicts, ledger.all_decisions(scope), backlog.every_mark(scope)

    claims, verdicts, decisions, marks = other.read(theirs)
    cited = {each for claim in claims for each in claim.message_ids}
    here = store.read(lambda scope: messages.stored_by_id(scope, cited))
    texts = {message_id: turn.message for message_id, turn in here.items()}
    quoted = [
        replace(claim, at=turn.message.at, position=turn.position, misdated=turn.misdated)
        for claim in claims
        if (turn := here.get(claim.message_id)) and claim.is_borne_out(texts)
    ]
    made = set(store.read(ledger.all_decisions))
    fold.decide([each for each in decisions if each not in made and each.span.message_id in here])
    fold.verdicts.suggest(verdicts)
    add_claims(fold, quoted, embedder)
    return lambda write: backlog.adopt_marks(write, marks)
