"""Stores what a history holds, a batch at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from anamnesis.engine import Engine
from anamnesis.errors import UnreadableHistory
from anamnesis.index.indexing import add_messages, sift
from anamnesis.jobs import sessions, uploads
from anamnesis.jobs.screening import screened
from anamnesis.jobs.tally import FileTally
from anamnesis.progress import Progress
from anamnesis.records import ImportReport, Message
from anamnesis.sources import read_history
from anamnesis.store import spaces
from anamnesis.store.database import Store
from anamnesis.store.messages import StoredMessage
from anamnesis.text import counted

BATCH_CHARACTERS = 200_000
BATCH_MESSAGES = 500


def store_history(
    engine: Engine,
    store: Store,
    paths: Sequence[Path],
    progress: Progress,
    instead: Callable[[list[Message]], None] | None = None,
    space: str | None = None,
) -> ImportReport:
    """In a dry run, new messages are given to `instead`."""
    is_own = not uploads.is_upload(engine.database, paths[0])
    tally, counts = FileTally(is_own, space, store.read(spaces.renamed)), Counter[str]()
    reviser, moves = engine.reviser(store), sessions.Moves(store)

    def keep(batch: list[StoredMessage]) -> dict[str, int]:
        placed = batch if space else moves.followed(batch)
        new, erased = store.read(lambda scope: sift(scope, placed))
        if instead:  # Looking for secrets would take many times as long as the rest of a dry run.
            instead([each.message for each in new])
            return {"new": len(new), "erased": erased, "secrets": 0}
        new, secrets = screened(store, new, keep=engine.settings.keep_secrets)
        added = add_messages(store, new, reviser.embedder)
        sessions.place_known(reviser, batch)
        return {"new": added, "erased": erased, "secrets": secrets}

    for path in paths:  # A mistyped last path is better found before the first is read.
        if not path.exists():
            raise UnreadableHistory(f"{path} does not exist. Check the path.")
    for batch in _batches(
        tally.stored_messages(item for path in paths for item in read_history(path))
    ):
        counts.update(keep(batch))
        progress("indexing", len(tally.message_ids), None)
    for batch in _batches(tally.note_messages()):
        counts["secrets"] += keep(batch)["secrets"]
    if not instead:
        sessions.hand_off(reviser, tally.sessions)
    if not (tally.with_text or tally.notes) and (tally.failed or not tally.seen):
        raise _nothing_imported(paths, tally)
    total, empty = len(tally.message_ids), len(tally.seen - tally.with_text - tally.failed)
    failed = len(tally.failed - tally.with_text)  # One that lost only a line is among the problems.
    progress("indexing", total, total)
    return ImportReport(
        found=len(tally.with_text) + empty + failed,
        conversations=len(tally.with_text),
        empty=empty,
        failed=failed,
        messages=total,
        new_messages=counts["new"],
        known_messages=total - counts["new"] - counts["erased"],
        erased_messages=counts["erased"],
        notes=len(tally.notes),
        skipped=dict(tally.skipped),
        problems=tally.problems,
        secrets=counts["secrets"],
    )


def _nothing_imported(paths: Sequence[Path], tally: FileTally) -> UnreadableHistory:
    sentences = [f"Nothing in {', '.join(map(str, paths))} could be imported."]
    if tally.failed:
        sentences.append(f"{counted(len(tally.failed), 'conversation')} failed.")
    if tally.skipped:
        sentences.append(f"Skipped: {', '.join(tally.skipped)}.")
    return UnreadableHistory(" ".join(sentences + tally.problems[:3]))


def _batches(found: Iterable[StoredMessage]) -> Iterator[list[StoredMessage]]:
    batch: list[StoredMessage] = []
    size = 0
    for stored in found:
        batch.append(stored)
        size += len(stored.message.text) + len(stored.message.attachments)
        if size >= BATCH_CHARACTERS or len(batch) >= BATCH_MESSAGES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
