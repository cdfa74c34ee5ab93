"""One import from end to end: store the messages, then read them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from anamnesis.engine import Engine
from anamnesis.jobs.importing import store_history
from anamnesis.jobs.learning import read_backlog, read_locally
from anamnesis.jobs.llm_reading import LlmRun, Tally, expected, waiting
from anamnesis.ledger.reviser import Reviser
from anamnesis.progress import Progress, silent
from anamnesis.providers.llm import Meter
from anamnesis.reading.llm import LlmReader
from anamnesis.records import ImportReport, Message, Usage
from anamnesis.store import beliefs
from anamnesis.store.backlog import Backlog
from anamnesis.store.database import Store
from anamnesis.store.scope import Scope
from anamnesis.text import counted
from anamnesis.transfer.dumps import dump_at, import_dump

INDEXED_A_SECOND = 80_000
READ_A_SECOND = 6_000
"""Characters, on the two cores of `docs/benchmarks.md`."""
REPLY_SECONDS = 5


@dataclass
class _Forecast:
    unread: int = 0
    to_index: int = 0
    to_read: int = 0
    usage: Usage = Usage()  # noqa: RUF009


@dataclass(frozen=True)
class Pipeline:
    """With no `reader`, the local one reads."""

    reviser: Reviser
    reader: LlmReader | None
    concurrency: int | None
    max_cost: float | None
    progress: Progress

    @classmethod
    def of(
        cls,
        engine: Engine,
        store: Store,
        max_cost: float | None = None,
        progress: Progress = silent,
    ) -> "Pipeline":
        meter, llm = Meter(), engine.providers.reader
        reader = LlmReader(llm, meter) if llm else None
        reviser = engine.reviser(store, meter)
        return cls(reviser, reader, engine.settings.concurrency, max_cost, progress)

    @property
    def store(self) -> Store:
        return self.reviser.store

    def import_history(self, paths: Sequence[Path], *, read: bool, dry_run: bool) -> ImportReport:
        if len(paths) == 1 and (document := dump_at(paths[0])):
            return import_dump(self.store, document, dry_run=dry_run)
        backlog, forecast = self._backlog(again=False), _Forecast()
        report = store_history(
            self.store,
            paths,
            self.reviser.embedder,
            self.progress,
            (lambda new: self._foresee(forecast, new)) if dry_run else None,
        )
        if dry_run:
            return self._expected(report, backlog, forecast, read=read)
        if read:
            return self._read(report, backlog)
        return replace(report, unread=self.store.read(backlog.size)[0])

    def reread(self, *, dry_run: bool) -> ImportReport:
        backlog = self._backlog(again=True)
        if dry_run:
            return self._expected(ImportReport(), backlog, _Forecast(), read=True)
        return self._read(ImportReport(), backlog)

    def read_one(self, message: Message) -> None:
        if not self.reader:
            read_locally(self.reviser, [message])
            return
        run = LlmRun(self.reviser, self.reader, self._backlog(False), self.progress)
        run.read_one(message)

    def _backlog(self, again: bool) -> Backlog:
        return Backlog(self.reader.name, again) if self.reader else Backlog(again=again)

    def _width(self, reader: LlmReader) -> int:
        return self.concurrency or reader.llm.endpoint.preset.concurrency

    def _read(self, report: ImportReport, backlog: Backlog) -> ImportReport:
        before, tally, usage = self.store.read(beliefs.count), Tally(), None
        if self.reader:
            run = LlmRun(self.reviser, self.reader, backlog, self.progress)
            names = self.store.read(backlog.conversations)
            tally, usage = run.read(names, self._width(self.reader), self.max_cost), run.usage
        local = Backlog() if self.reader else backlog
        for results in read_backlog(self.reviser, local, self.progress, notes_only=bool(usage)):
            tally.results += results
        failures = (
            f"Could not read {counted(count, 'message')}: {reason}."
            for reason, count in tally.failures.most_common(5)
        )
        return replace(
            report,
            read=tally.results["read"],
            not_english=tally.results["not_english"],
            failed_reads=tally.failures.total(),
            unread=self.store.read(backlog.size)[0],
            retracted=tally.results["retracted"],
            dropped_claims=tally.dropped,
            new_beliefs=max(self.store.read(beliefs.count) - before, 0),
            usage=usage,
            reached_max_cost=tally.is_over_budget,
            problems=[*report.problems, *failures],
        )

    def _foresee(self, forecast: _Forecast, new: Sequence[Message]) -> None:
        own = {each.id: 0 for each in new if each.origin == "person"}
        forecast.unread += len(own)
        forecast.to_index += sum(len(each.text) + len(each.attachments) for each in new)
        forecast.to_read += sum(len(each.text) for each in new if each.id in own)
        if self.reader:
            by_conversation = sorted(new, key=lambda each: each.conversation)
            for _, turns in groupby(by_conversation, lambda each: each.conversation):
                forecast.usage += expected(self.reader, list(turns), own)

    def _expected(
        self, report: ImportReport, backlog: Backlog, forecast: _Forecast, *, read: bool
    ) -> ImportReport:
        def stored(scope: Scope, reader: LlmReader) -> Usage:
            names = backlog.conversations(scope)
            return sum((expected(reader, *waiting(scope, backlog, n)) for n in names), Usage())

        unread, to_read = self.store.read(backlog.size)
        seconds, usage = forecast.to_index / INDEXED_A_SECOND, None
        if read and (reader := self.reader):
            usage = forecast.usage + self.store.read(lambda scope: stored(scope, reader))
            seconds += usage.requests * REPLY_SECONDS / self._width(reader)
        elif read:
            seconds += (to_read + forecast.to_read) / READ_A_SECOND
        return replace(
            report, unread=unread + forecast.unread, usage=usage, expected_seconds=int(seconds) + 1
        )
