"""Commands that bring a history in."""

from collections.abc import Sequence
from typing import Annotated

import typer

from anamnesis import arguments, display
from anamnesis.cli.app import READING, Invocation, Result, Space, command, progress_bars
from anamnesis.errors import InvalidInput
from anamnesis.example import EXAMPLE
from anamnesis.memory import Memory
from anamnesis.records import Belief, ImportReport
from anamnesis.text import counted, one_line

EXAMPLE_REQUEST = "Book a Thai dinner for Friday"
BELIEFS_SHOWN = 6
BETTER_READER = (
    "Your own assistant reads better than the local model, in any language. Once it is connected, "
    'ask it to "read my history", or run /anamnesis:read-history in Claude Code.'
)
DryRun = Annotated[bool, typer.Option("--dry-run", help="Count; write and send nothing.")]
MaxCost = Annotated[float | None, typer.Option(metavar="DOLLARS", help="Spend no more than this.")]


@command("import", READING)
def import_(
    run: Invocation,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Exports or transcripts. With none, it looks."),
    ] = None,
    dry_run: DryRun = False,
    read: Annotated[bool, typer.Option(help="Draw beliefs from the messages.")] = True,
    max_cost: MaxCost = None,
    space: Space = None,
) -> Result:
    """Import histories, and draw beliefs from them."""
    if not (paths := paths or _chosen_histories()):
        return Result(ImportReport(), "Nothing was chosen, so nothing was read.")
    store = run.settings.db
    if dry_run and "://" not in store and not arguments.path(store).exists():
        run.db = ":memory:"
    with progress_bars() as progress:
        report = run.memory.import_history(
            paths, read, dry_run=dry_run, max_cost=max_cost, progress=progress, space=space
        )
    return _reported(run, report)


def _chosen_histories() -> list[str]:
    if not (found := Memory.usual_histories()):
        raise InvalidInput("No histories were found in the usual places. Give a path to import.")
    lines = (f"{name}: {one_line(str(path))}" for path, name in found.items())
    typer.echo(display.section("Found, and not yet read", lines), err=True)
    return [
        str(path) for path in found if typer.confirm(f"Import {one_line(str(path))}?", err=True)
    ]


@command(settings=READING)
def reread(run: Invocation, dry_run: DryRun = False, max_cost: MaxCost = None) -> Result:
    """Read the stored messages again, with a better reader."""
    with progress_bars() as progress:
        return _reported(
            run, run.memory.reread(dry_run=dry_run, max_cost=max_cost, progress=progress)
        )


@command()
def merge(
    run: Invocation,
    other: Annotated[str, typer.Argument(metavar="PATH|URL")],
    other_user: Annotated[str | None, typer.Option(metavar="NAME", help="If not --user.")] = None,
) -> Result:
    """Fold in another store, with its corrections and erasures."""
    with progress_bars() as progress:
        return _reported(run, run.memory.merge(other, user=other_user, progress=progress))


def _reported(run: Invocation, report: ImportReport) -> Result:
    if (seconds := report.expected_seconds) is not None:
        wait = (
            counted(seconds, "second") if seconds < 100 else counted(round(seconds / 60), "minute")
        )
        text = f"{display.report(report)}\nNothing was written or sent. It would take about {wait}."
        return Result(report, text)
    if report.failed_reads or report.reached_max_cost:
        text = (
            f"{display.report(report)}\nAll messages are searchable. Run it again to read the rest."
        )
        return Result(report, text, failed=bool(report.failed_reads))
    sample = _sample(run.memory.beliefs())
    steps = {f"why {belief.id}": "shows where a belief came from" for belief in sample[:1]}
    steps |= {"beliefs": "lists them all"} if sample else {'search "..."': "searches the messages"}
    steps["setup"] = "connects your assistant"
    following = display.section(
        "Next", (f"`{run.hint(words)}` {does}" for words, does in steps.items())
    )
    shown = [display.report(report), display.beliefs("Some of the beliefs", sample), following]
    if (report.read or report.not_english) and not report.usage:
        shown.append(BETTER_READER)
    return Result(report, display.joined(*shown))


def _sample(found: Sequence[Belief]) -> list[Belief]:
    """The best attested of each dimension, then the next best."""
    best = sorted(found, key=lambda b: (b.mention_count, b.confidence, b.last_seen), reverse=True)
    firsts = {belief.dimension: belief for belief in reversed(best)}.values()
    return sorted(best, key=lambda belief: belief not in firsts)[:BELIEFS_SHOWN]


@command()
def demo(run: Invocation) -> Result:
    """Import an invented export and question it. Your own store is used only if --db names it."""
    run.db = run.db or ":memory:"
    with progress_bars() as progress:
        report = run.memory.import_history(EXAMPLE, progress=progress)
    held = run.memory.beliefs(include_ended=True)
    parts = [display.report(report), display.by_dimension(held)]
    if ended := next((belief for belief in held if belief.superseded_by), None):
        parts.append(f"$ anamnesis why {ended.id}\n{display.why(run.memory.why(ended.id))}")
    parts.append(
        f'$ anamnesis recall "{EXAMPLE_REQUEST}"\n{run.memory.recall(EXAMPLE_REQUEST).text}'
    )
    parts.append("Next, with your own export: anamnesis import PATH")
    return Result(report, "\n\n".join(parts))
