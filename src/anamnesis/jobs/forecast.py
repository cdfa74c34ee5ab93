"""Dry runs: what an import or a second reading would store, cost and take."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from anamnesis.engine import Engine
from anamnesis.jobs.importing import store_history
from anamnesis.jobs.llm_reading import expected, waiting
from anamnesis.jobs.reading import backlog_of
from anamnesis.progress import Progress
from anamnesis.providers.llm import Meter
from anamnesis.reading.llm import LlmReader
from anamnesis.records import ImportReport, Message, Usage
from anamnesis.store.backlog import Backlog
from anamnesis.store.database import Store
from anamnesis.store.scope import Scope
from anamnesis.transfer.dumps import dump_among, import_dump

INDEXED_A_SECOND = 120_000
READ_A_SECOND = 2_700
"""Characters, on the two cores of `docs/benchmarks.md`."""
REPLY_SECONDS = 5


def of_import(
    engine: Engine, store: Store, paths: Sequence[Path], progress: Progress, *, read: bool
) -> ImportReport:
    if document := dump_among(paths):
        return import_dump(store, document, dry_run=True)
    forecast = _Forecast(engine, store, backlog_of(engine, again=False))
    report = store_history(engine, store, paths, progress, forecast.add)
    return forecast.added_to(report, read=read)


def of_reread(engine: Engine, store: Store) -> ImportReport:
    forecast = _Forecast(engine, store, backlog_of(engine, again=True))
    return forecast.added_to(ImportReport(), read=True)


@dataclass
class _Forecast:
    engine: Engine
    store: Store
    backlog: Backlog
    unread: int = 0
    to_index: int = 0
    to_read: int = 0
    usage: Usage = field(default_factory=Usage)

    @property
    def reader(self) -> LlmReader | None:
        llm = self.engine.providers.reader
        return LlmReader(llm, Meter()) if llm else None

    def add(self, new: Sequence[Message]) -> None:
        own = {each.id: 0 for each in new if each.origin == "person"}
        self.unread += len(own)
        self.to_index += sum(len(each.text) + len(each.attachments) for each in new)
        self.to_read += sum(len(each.text) for each in new if each.id in own)
        if reader := self.reader:
            by_conversation = sorted(new, key=lambda each: each.conversation)
            for _, turns in groupby(by_conversation, lambda each: each.conversation):
                self.usage += expected(reader, list(turns), own)

    def added_to(self, report: ImportReport, *, read: bool) -> ImportReport:
        unread, to_read = self.store.read(self.backlog.size)
        seconds, usage = self.to_index / INDEXED_A_SECOND, None
        if read and (reader := self.reader):
            usage = self.usage + self.store.read(lambda scope: self._for_stored(scope, reader))
            width = self.engine.settings.concurrency or reader.llm.endpoint.preset.concurrency
            seconds += usage.requests * REPLY_SECONDS / width
        elif read:
            seconds += (to_read + self.to_read) / READ_A_SECOND
        return replace(
            report, unread=unread + self.unread, usage=usage, expected_seconds=int(seconds) + 1
        )

    def _for_stored(self, scope: Scope, reader: LlmReader) -> Usage:
        names = self.backlog.conversations(scope)
        return sum((expected(reader, *waiting(scope, self.backlog, n)) for n in names), Usage())
