"""Commands that bring a history in and serve it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from anamnesis import display
from anamnesis.cli.app import Invocation, Result, command, progress_bars
from anamnesis.records import Belief, ImportReport
from anamnesis.text import counted, one_line

EXAMPLE = Path(__file__).parent.parent / "example" / "conversations.json"
EXAMPLE_REQUEST = "Book a Thai dinner for Friday"
BELIEFS_SHOWN = 6


@command("import")
def import_(
    run: Invocation,
    path: Annotated[str, typer.Argument(help="A Claude.ai export, JSON Lines or a dump.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and write nothing.")] = False,
    read: Annotated[bool, typer.Option(help="Draw beliefs from the messages.")] = True,
) -> Result:
    """Import a history, and draw beliefs from it."""
    store = run.settings.db
    if dry_run and "://" not in store and not Path(store).expanduser().exists():
        run.db = ":memory:"
    with progress_bars() as progress:
        report = run.memory.import_history(path, read, dry_run=dry_run, progress=progress)
    if report.expected_seconds is not None:
        seconds = report.expected_seconds
        wait = (
            counted(seconds, "second") if seconds < 100 else counted(round(seconds / 60), "minute")
        )
        return Result(
            report, f"{_counts(report)}\nNothing was written. The import would take about {wait}."
        )
    sample = _sample(run.memory.beliefs())
    steps = {f"why {belief.id}": "shows where a belief came from" for belief in sample[:1]}
    steps |= {"beliefs": "lists them all"} if sample else {'search "..."': "searches the messages"}
    steps["serve"] = "is the MCP command to give your assistant"
    following = display.section(
        "Next", (f"`{run.hint(words)}` {does}" for words, does in steps.items())
    )
    return Result(
        report,
        display.joined(_counts(report), display.beliefs("Some of the beliefs", sample), following),
    )


def _counts(report: ImportReport) -> str:
    lines = [
        f"Found {counted(report.found, 'conversation')}: {report.conversations:,} with text, "
        f"{report.empty:,} empty, {report.failed:,} failed.",
        f"They hold {counted(report.messages, 'message')}: {report.new_messages:,} new, "
        f"{report.known_messages:,} already stored"
        + (f", {report.erased_messages:,} that you erased." if report.erased_messages else "."),
    ]
    if report.read:
        lines.append(
            f"Read {report.read:,} of yours and drew {counted(report.new_beliefs, 'new belief')}."
        )
    if report.not_english:
        lines.append(
            f"Drew nothing from {counted(report.not_english, 'message')} in other languages, which "
            "stay searchable: the local reader knows only English."
        )
    if report.unread:
        lines.append(f"{report.unread:,} of yours are still to be read.")
    skipped = (f"{one_line(kind)}: {count:,}" for kind, count in report.skipped.items())
    problems = (one_line(problem, 1000) for problem in report.problems)
    return display.joined(
        *lines, display.section("Skipped", skipped), display.section("Note", problems)
    )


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
    parts = [_counts(report), display.by_dimension(held)]
    if ended := next((belief for belief in held if belief.superseded_by), None):
        parts.append(f"$ anamnesis why {ended.id}\n{display.why(run.memory.why(ended.id))}")
    parts.append(
        f'$ anamnesis recall "{EXAMPLE_REQUEST}"\n{run.memory.recall(EXAMPLE_REQUEST).text}'
    )
    parts.append("Next, with your own export: anamnesis import PATH")
    return Result(report, "\n\n".join(parts))


@command()
def serve(run: Invocation) -> None:
    """Serve the memory to an assistant, as MCP on stdio."""
    from anamnesis.mcp.server import build_server

    build_server(run.memory).run()
