"""Commands that copy, check and rebuild a store."""

import time
from pathlib import Path
from typing import Annotated

import typer

from anamnesis import display, times
from anamnesis.cli.app import READING, Invocation, Result, command, progress_bars
from anamnesis.errors import InvalidInput, StoreError
from anamnesis.files import replacing
from anamnesis.records import Consolidation, Inspection
from anamnesis.text import counted, one_line


@command()
def export(run: Invocation, folder: Annotated[str, typer.Argument()] = "output") -> Result:
    """Write belief_graph.json and conversations_index.json, for other tools."""
    written = run.memory.export(folder)
    return Result(written, display.section("Wrote", map(str, written)))


@command()
def dump(
    run: Invocation,
    path: str,
    all_users: Annotated[bool, typer.Option("--all-users", help="The whole store.")] = False,
) -> Result:
    """Write a complete backup, which `import` reads on any engine."""
    left_out = run.memory.dump(path, all_users=all_users)
    text = f"Wrote {path}."
    if left_out:
        text += f" It leaves out {counted(left_out, 'other user')}; --all-users takes them too."
    return Result({"path": path, "users_left_out": left_out}, text)


@command(settings=["base_url"])
def reindex(
    run: Invocation,
    embedder: Annotated[
        str | None, typer.Argument(help="english, multilingual or PROVIDER:MODEL.")
    ] = None,
) -> Result:
    """Change to another embedder, or finish a change."""
    run.chosen["embedder"] = embedder  # So that --base-url is its URL.
    with progress_bars() as progress:
        count = run.memory.reindex(progress=progress)
    name = run.memory.stats().embedder
    return Result(
        {"embedder": name, "messages": count},
        f"Indexed {counted(count, 'message')} with the {name} embedder.",
    )


@command()
def doctor(
    run: Invocation,
    repair: Annotated[
        bool, typer.Option("--repair", help="Derive beliefs and indexes again.")
    ] = False,
) -> Result:
    """Check the store, the models and each connected client."""
    from anamnesis.integrations import checkup

    # The clients come first, since opening a store that is gone would make a new one.
    connected, of_clients = checkup.examine()
    findings = [*run.memory.doctor(repair=repair), *of_clients]
    text = "\n".join(f"{each.check}: {each.problem}\n  {each.remedy}" for each in findings)
    if findings:
        return Result(findings, text, failed=True)
    advice = display.outdated(run.memory.stats().outdated)
    clients = display.section("So are the connected clients", connected)
    return Result(
        findings, display.joined("The store and the models are in order.", clients, advice)
    )


@command(settings=READING)
def consolidate(
    run: Invocation,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write and send nothing.")] = False,
    all_users: Annotated[bool, typer.Option("--all-users", help="Each user in turn.")] = False,
) -> Result:
    """Make beliefs of what keeps coming up, and fade those no longer used."""
    if all_users and dry_run:
        raise InvalidInput("A dry run is for one user. Leave out --all-users.")
    if all_users:
        done = run.memory.consolidate_users()
        text = "\n".join(f"{one_line(each.user)}: {_consolidated(each)}" for each in done)
        return Result(done, text or "No user is due.", failed=any(each.error for each in done))
    one = run.memory.consolidate(dry_run=dry_run)
    text = _consolidated(one)
    return Result(one, f"{text}\nNothing was written." if dry_run else text)


def _consolidated(done: Consolidation) -> str:
    lines = (f"{one_line(h.text)} ({counted(len(h.message_ids), 'message')})" for h in done.habits)
    return done.error or display.joined(
        f"{counted(len(done.habits), 'habit')} found or renewed, "
        f"{counted(len(done.faded), 'belief')} faded.",
        display.section("Habits", lines),
    )


@command()
def ops(
    run: Invocation,
    cluster: Annotated[
        str | None, typer.Option(envvar="COCKROACH_CLUSTER_ID", help="Its id in CockroachDB Cloud.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it here too.")] = None,
    every: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=0.1, help="Go on until stopped.")
    ] = None,
) -> Result:
    """Inspect the cluster, and hold the findings as beliefs of the user `system`."""
    last = None
    while True:
        try:
            found = run.memory.ops(cluster)
        except StoreError as error:
            found = Inspection.failed(times.now(), str(error))
        result = Result(found, display.inspection(found), failed=not found.healthy)
        if report:
            with replacing(report) as file:
                file.write(f"{result.text}\n")
        if every is None:
            return result
        if found.findings != last:
            run.show(result)
        last = found.findings
        time.sleep(every)
