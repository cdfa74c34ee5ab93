"""Folds another store's memory into this one. Each step can be run again, so a merge resumes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from anamnesis.claims import HANDOFF, Decision
from anamnesis.index.indexing import add_messages, sift
from anamnesis.index.sealing import seal
from anamnesis.ledger.drawing import Drawn, embedded
from anamnesis.ledger.placing import Rename
from anamnesis.ledger.reviser import Edit, Reviser
from anamnesis.ledger.succession import add_claims
from anamnesis.privacy import erasure
from anamnesis.progress import Progress
from anamnesis.records import ImportReport, Message, Verdict
from anamnesis.store import backlog, beliefs, ledger, messages, spaces, subjects, tombstones
from anamnesis.store.database import Store
from anamnesis.store.messages import StoredMessage
from anamnesis.store.scope import Counters, Scope, Write, chunks
from anamnesis.store.subjects import Subject
from anamnesis.text import ERASED, counted
from anamnesis.transfer.handoffs import Handoffs

MESSAGES_AT_ONCE = 200
"""More would keep other writers waiting."""


def merge(reviser: Reviser, other: Store, progress: Progress) -> ImportReport:
    store = reviser.store
    before = store.read(beliefs.count)
    problems = []
    handoffs = Handoffs(reviser)
    if doomed := _adopt_erasures(reviser, other):
        problems.append(f"Erased {counted(len(doomed), 'message')} here, as there.")
    handoffs.erased_there.update(doomed.values())

    conversations, total, _, _ = other.read(messages.extent)
    added = erased = done = 0
    for lot in _lots(other):
        new, refused = store.read(partial(sift, batch=lot))
        handoffs.note(lot)
        said = [each for each in new if each.message.source != HANDOFF]
        added += add_messages(store, said, reviser.embedder)
        erased += refused
        if any(ERASED in each.message.text + each.message.attachments + each.title for each in lot):
            reviser.revise(AdoptBlanks(lot))
        done = min(done + len(lot), total)
        progress("indexing", done, total)
    handoffs.settle()
    _adopt_ledger(reviser, other)
    _adopt_names(reviser, other)
    seal(store, progress)
    return ImportReport(
        found=conversations,
        conversations=conversations,
        messages=total,
        new_messages=added,
        known_messages=total - added - erased,
        erased_messages=erased,
        problems=problems,
        unread=store.read(backlog.Backlog().size)[0],
        new_beliefs=max(store.read(beliefs.count) - before, 0),
    )


def _adopt_erasures(reviser: Reviser, other: Store) -> dict[str, str]:
    """Returns the conversation of each message that it has erased here."""
    theirs = other.read(tombstones.every)
    outlines = reviser.store.read(messages.outlines)
    if doomed := {row.id: row.conversation for row in outlines if tombstones.covers(theirs, row)}:
        reviser.revise(erasure.EraseMessages(list(doomed)))

    def adopt(write: Write) -> None:
        tombstones.add(write, theirs)
        write.audit("merge_store")

    reviser.store.write(adopt)
    return doomed


def _adopt_names(reviser: Reviser, other: Store) -> None:
    """A space that either store has renamed goes by its new name. Of two new names, ours wins."""
    store = reviser.store
    ours = store.read(spaces.renamed)
    for former, name in (other.read(spaces.renamed) | ours).items():
        present = ours.get(name, name)
        if former == present:
            continue
        if store.read(partial(spaces.exists, name=former)):
            reviser.revise(
                Rename(former, present, store.read(partial(spaces.exists, name=present)))
            )
        elif former not in ours:
            store.write(partial(spaces.rename, name=former, to=present))


def _lots(other: Store) -> Iterator[list[StoredMessage]]:
    titles = other.read(messages.titles)
    for ids in chunks(row.id for row in other.read(messages.outlines)):
        lot = other.read(partial(messages.stored_by_id, ids=ids)).values()
        yield [replace(each, title=titles[each.message.conversation]) for each in lot]


def _subjects(scope: Scope) -> tuple[Counters, list[Subject]]:
    return scope.counters, subjects.every(scope)


def _adopt_subjects(theirs: Counters, said: list[Subject], write: Write) -> None:
    for each in set(said) - set(subjects.every(write)):
        subjects.put(write, each)
    for flag in ("unmarked", "holds_secrets"):
        if getattr(theirs, flag):
            write.set_counters(**{flag: True})
    write.audit("merge_store")


def _adopt_ledger(reviser: Reviser, other: Store) -> None:
    # The marks are read first: a message that is read there meanwhile is then read here again.
    marks, theirs = other.read(backlog.every_mark), other.read(ledger.entries)
    reviser.store.write(partial(_adopt_subjects, *other.read(_subjects)))
    reviser.revise(AdoptDecisions(theirs.decisions))
    by_message = defaultdict(list)
    for claim in sorted(theirs.claims, key=lambda claim: claim.order):
        by_message[claim.message_id].append(claim)
    for ids in chunks(by_message, MESSAGES_AT_ONCE):
        some = [claim for each in ids for claim in by_message[each]]
        verdicts = other.read(partial(ledger.verdicts_on, later=[claim.id for claim in some]))
        reviser.revise(AdoptClaims(embedded(some, reviser.embedder), verdicts))
    reviser.store.write(lambda write: backlog.adopt_marks(write, marks))


@dataclass(frozen=True)
class AdoptBlanks:
    """Erases here the words that were erased there."""

    theirs: Sequence[StoredMessage]

    def apply(self, edit: Edit) -> None:
        ours = messages.by_id(edit.write, (each.message.id for each in self.theirs))
        titles = messages.titles(edit.write, {each.conversation for each in ours.values()})
        changed: list[Message] = []
        for stored in self.theirs:
            if mine := ours.get(stored.message.id):
                titles[mine.conversation] = _union(titles[mine.conversation], stored.title)
                text = _union(mine.text, stored.message.text)
                attachments = _union(mine.attachments, stored.message.attachments)
                if (text, attachments) != (mine.text, mine.attachments):
                    changed.append(replace(mine, text=text, attachments=attachments))
        blanks = [span for message in changed for span in erasure.blanks_in(message)]
        doomed = sorted(edit.ledger.ids_citing(blanks))
        erasure.erase_claims(edit, doomed)
        erasure.rewrite(edit, changed, titles)
        for each in (*doomed, *(message.id for message in changed)):
            edit.write.audit("erase", each)


def _union(ours: str, theirs: str) -> str:
    if len(ours) != len(theirs) or ERASED not in theirs:
        return ours
    return "".join(b if b == ERASED else a for a, b in zip(ours, theirs, strict=True))


@dataclass(frozen=True)
class AdoptDecisions:
    theirs: Sequence[Decision]

    def apply(self, edit: Edit) -> None:
        here = messages.known_ids(edit.write, {each.span.message_id for each in self.theirs})
        new = (each for each in self.theirs if not edit.ledger.has_decided(each))
        edit.fold.decide([each for each in new if each.span.message_id in here])


@dataclass(frozen=True)
class AdoptClaims:
    theirs: Sequence[Drawn]
    verdicts: Sequence[Verdict]

    def apply(self, edit: Edit) -> None:
        cited = {message_id for each in self.theirs for message_id in each.claim.message_ids}
        here = messages.stored_by_id(edit.write, cited)
        texts = {message_id: stored.message for message_id, stored in here.items()}
        quoted = []
        for each in self.theirs:
            if each.claim.is_borne_out(texts):
                ours = here[each.claim.message_id]
                placed = replace(
                    each.claim, at=ours.message.at, position=ours.position, misdated=ours.misdated
                )
                quoted.append(Drawn(placed, each.vector))
        edit.models.suggest(self.verdicts)
        add_claims(edit.fold, quoted)
