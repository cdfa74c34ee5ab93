"""Reads stored messages with the reader that the settings name, and reports what came of it."""

import json
from collections import Counter
from dataclasses import replace

from anamnesis.engine import Engine
from anamnesis.jobs import learning
from anamnesis.jobs.llm_reading import LlmRun
from anamnesis.jobs.run import Paused, Run
from anamnesis.progress import Progress
from anamnesis.reading.llm import LlmReader
from anamnesis.records import ImportReport
from anamnesis.store import beliefs
from anamnesis.store.backlog import Backlog
from anamnesis.text import counted

FAILURES_SHOWN = 5
PROBLEMS_KEPT = 50
"""Each stretch between two pauses can add some."""
OVER_BUDGET = "Reading stopped, since the next request could pass this user's budget for the month."


def backlog_of(engine: Engine, *, again: bool) -> Backlog:
    llm = engine.providers.reader
    return Backlog(llm.endpoint.name, again) if llm else Backlog(again=again)


def read_backlog(run: Run, max_cost: float | None, *, again: bool) -> ImportReport:
    reviser, backlog = run.engine.reviser(run.store, run.meter), backlog_of(run.engine, again=again)
    run.report = replace(run.report or ImportReport(), unread=run.store.read(backlog.size)[0])
    report, held = run.report, run.store.read(beliefs.count)
    progress = _counted_on(run.progress, report.read + report.not_english + report.failed_reads)
    if llm := run.engine.providers.reader:
        passed_over = set(json.loads(run.row.passed_over or "[]"))
        reader = LlmReader(llm, run.meter)
        reading = LlmRun(reviser, reader, backlog, progress, passed_over, run.should_give_way)
        try:
            report = _with_llm(run, report, reading, backlog, max_cost)
        finally:  # The report of a job that is cancelled or fails must add up too.
            report, held = _adding(run, _tallied(report, reading), reading.tally.results, held)
        if reading.tally.is_paused:
            run.save(passed_over=json.dumps(sorted(passed_over | reading.tally.failed_ids)))
            raise Paused
    # Another's notes are statements already, and need no LLM.
    local = Backlog() if llm else backlog
    for results in learning.read_backlog(reviser, local, progress, notes_only=bool(llm)):
        report, held = _adding(run, report, results, held)
        run.give_way()
    report, _ = _adding(run, report, Counter(), held)
    return replace(report, unread=run.store.read(backlog.size)[0])


def _counted_on(progress: Progress, earlier: int) -> Progress:
    """A job that resumes goes on from the count that it had reached."""

    def shifted(stage: str, done: int, total: int | None) -> None:
        progress(stage, earlier + done, None if total is None else earlier + total)

    return shifted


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
        unread=max(report.unread - results["read"] - results["not_english"], 0),
        retracted=report.retracted + results["retracted"],
    )


def _with_llm(
    run: Run, report: ImportReport, reading: LlmRun, backlog: Backlog, max_cost: float | None
) -> ImportReport:
    """Returns the report with any limit that stopped the reading."""
    left = run.engine.budget_left(run.store, run.meter)
    # The meter holds what earlier runs of this job spent, which the budget has counted already.
    budget = None if left is None else left + (run.meter.usage.cost or 0)
    limit = min((each for each in (max_cost, budget) if each is not None), default=None)
    names = run.store.read(backlog.conversations)
    if not reading.read(names, run.engine.settings.concurrency, limit).is_over_budget:
        return report
    problems = [*report.problems, OVER_BUDGET] if limit == budget else report.problems
    return replace(report, reached_max_cost=limit == max_cost, problems=problems)


def _tallied(report: ImportReport, reading: LlmRun) -> ImportReport:
    failures = [
        f"Could not read {counted(count, 'message')}: {reason}."
        for reason, count in reading.tally.failures.most_common(FAILURES_SHOWN)
    ]
    return replace(
        report,
        failed_reads=report.failed_reads + reading.tally.failures.total(),
        dropped_claims=report.dropped_claims + reading.tally.dropped,
        usage=reading.usage,
        problems=[*report.problems, *failures][:PROBLEMS_KEPT],
    )
