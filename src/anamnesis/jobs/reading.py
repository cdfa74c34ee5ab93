"""Reads stored messages with the reader that the settings name, and reports what came of it."""

from collections import Counter
from dataclasses import replace

from anamnesis.engine import Engine
from anamnesis.jobs import learning
from anamnesis.jobs.llm_reading import LlmRun
from anamnesis.jobs.run import Run
from anamnesis.ledger.reviser import Reviser
from anamnesis.reading.llm import LlmReader
from anamnesis.records import ImportReport
from anamnesis.store import beliefs
from anamnesis.store.backlog import Backlog
from anamnesis.text import counted

FAILURES_SHOWN = 5
OVER_BUDGET = "Reading stopped, since the next request could pass this user's budget for the month."


def backlog_of(engine: Engine, *, again: bool) -> Backlog:
    llm = engine.providers.reader
    return Backlog(llm.endpoint.name, again) if llm else Backlog(again=again)


def read_backlog(run: Run, max_cost: float | None, *, again: bool) -> ImportReport:
    reviser, backlog = run.engine.reviser(run.store, run.meter), backlog_of(run.engine, again=again)
    report = run.report or ImportReport()
    held = run.store.read(beliefs.count)
    if llm := run.engine.providers.reader:
        report = _with_llm(run, reviser, LlmReader(llm, run.meter), backlog, max_cost)
    # Another's notes are statements already, and need no LLM.
    local = Backlog() if llm else backlog
    for results in learning.read_backlog(reviser, local, run.progress, notes_only=bool(llm)):
        report, held = _adding(run, report, results, held)
        run.give_way()
    report, _ = _adding(run, report, Counter(), held)
    return replace(report, unread=run.store.read(backlog.size)[0])


def _adding(
    run: Run, report: ImportReport, results: Counter[str], held: int
) -> tuple[ImportReport, int]:
    """Keeps the job's report up to date, so that it adds up if the job is paused or killed."""
    now_held = run.store.read(beliefs.count)
    run.report = replace(
        _counting(report, results), new_beliefs=max(report.new_beliefs + now_held - held, 0)
    )
    return run.report, now_held


def _counting(report: ImportReport, results: Counter[str]) -> ImportReport:
    return replace(
        report,
        read=report.read + results["read"],
        not_english=report.not_english + results["not_english"],
        retracted=report.retracted + results["retracted"],
    )


def _with_llm(
    run: Run, reviser: Reviser, reader: LlmReader, backlog: Backlog, max_cost: float | None
) -> ImportReport:
    report, left = run.report or ImportReport(), run.engine.budget_left(run.store)
    # The meter holds what earlier runs of this job spent, which the budget has counted already.
    budget = None if left is None else left + (run.meter.usage.cost or 0)
    limit = min((each for each in (max_cost, budget) if each is not None), default=None)
    names = run.store.read(backlog.conversations)
    width = run.engine.settings.concurrency or reader.llm.endpoint.preset.concurrency
    tally = LlmRun(reviser, reader, backlog, run.progress).read(names, width, limit)
    problems = [
        f"Could not read {counted(count, 'message')}: {reason}."
        for reason, count in tally.failures.most_common(FAILURES_SHOWN)
    ]
    if tally.is_over_budget and limit == budget:
        problems.append(OVER_BUDGET)
    return replace(
        _counting(report, tally.results),
        failed_reads=tally.failures.total(),
        dropped_claims=tally.dropped,
        usage=run.meter.usage,
        reached_max_cost=tally.is_over_budget and limit == max_cost,
        problems=[*report.problems, *problems],
    )
