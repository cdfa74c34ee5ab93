"""One import from end to end: store the messages, then read them."""

from dataclasses import replace
from pathlib import Path

from anamnesis.ingest.dumps import dump_at, import_dump
from anamnesis.ingest.importing import store_history
from anamnesis.ingest.learning import Learner
from anamnesis.ingest.progress import Progress
from anamnesis.records import ImportReport
from anamnesis.store import beliefs, messages
from anamnesis.store.database import Store


def import_history(
    store: Store, learner: Learner, path: Path, progress: Progress, *, read: bool, dry_run: bool
) -> ImportReport:
    if document := dump_at(path):
        return import_dump(store, document, dry_run=dry_run)
    report = store_history(store, path, learner.embedder, progress, read=read, dry_run=dry_run)
    if dry_run or not read:
        return report
    before = store.read(beliefs.count)
    results = learner.read_unread(progress)
    return replace(
        report,
        read=results["read"],
        not_english=results["not_english"],
        unread=store.read(messages.unread_size)[0],
        new_beliefs=max(store.read(beliefs.count) - before, 0),
    )
