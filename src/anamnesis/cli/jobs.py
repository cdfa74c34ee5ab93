"""Commands that list, watch, cancel and run jobs."""

import logging
import sys
import threading
from contextlib import suppress
from typing import Annotated

import typer

from anamnesis import display
from anamnesis.cli.app import READING, Invocation, Limit, Result, command, group, progress_bars

jobs = group("jobs", "List, watch and cancel imports, reading and upkeep.")
JobId = Annotated[str, typer.Argument(metavar="JOB_ID")]


@command("list", within=jobs)
def list_(run: Invocation, limit: Limit = 20) -> Result:
    """List the user's jobs, newest first."""
    found = run.memory.jobs.list(limit)
    return Result(found, "\n".join(map(display.job, found)) or "There are no jobs.")


@command(within=jobs, settings=READING)
def watch(run: Invocation, job_id: JobId) -> Result:
    """Follow a job until it ends. If no worker has it, it runs here."""
    with progress_bars() as progress:
        job = run.memory.jobs.watch(job_id, progress)
    report = display.report(job.report) if job.report else ""
    return Result(job, display.joined(display.job(job), report))


@command(within=jobs)
def cancel(run: Invocation, job_id: JobId) -> Result:
    """Stop a job. What it has done is kept."""
    job = run.memory.jobs.cancel(job_id)
    return Result(job, display.job(job))


@command(settings=READING)
def worker(
    run: Invocation,
    threads: Annotated[int, typer.Option(help="How many jobs run at once.")] = 2,
) -> None:
    """Run every user's jobs until stopped. Any number of workers may share a store."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    with run.memory.jobs.worker(threads), suppress(KeyboardInterrupt):
        print("Waiting for jobs. Ctrl-C stops, and another worker resumes them.", file=sys.stderr)
        threading.Event().wait()
