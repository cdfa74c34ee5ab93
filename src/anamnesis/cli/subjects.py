"""Commands for who is who, and for forgetting or erasing a whole subject."""

from typing import Annotated

import typer

from anamnesis import display
from anamnesis.cli.app import BeliefId, Invocation, KeepEnded, Result, Yes, command, group
from anamnesis.cli.correcting import asks_to_keep_ended
from anamnesis.records import About
from anamnesis.text import counted

editing = group("entity", "Merge and split the people, pets and projects that are known.")
Keep = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="A belief or message to leave out.")
]


@command()
def profile(
    run: Invocation,
    budget: Annotated[int, typer.Option(help="At most this many tokens.")] = 400,
) -> Result:
    """Show the few beliefs that say who you are."""
    found = run.memory.profile(budget)
    return Result(found, found.text or display.EMPTY)


@command()
def about(run: Invocation, subject: str) -> Result:
    """Show all that is held on a person or a topic."""
    found = run.memory.about(subject)
    return Result(found, display.about(found))


@command()
def entities(run: Invocation) -> Result:
    """List the people, pets, organisations and projects."""
    found = run.memory.entities()
    return Result(found, "\n".join(map(display.entity, found)) or "None is known.")


@command(within=editing)
def merge(run: Invocation, first: str, second: str) -> Result:
    """Say that two are one. Give each by its id, name or role."""
    run.memory.merge_entities(first, second)
    return Result({}, "Merged.")


@command(within=editing)
def split(run: Invocation, entity: str, name: str) -> Result:
    """Say that one of an entity's names is someone else's."""
    run.memory.split_entity(entity, name)
    return Result({}, "Split.")


@command()
def mark(
    run: Invocation,
    belief_id: BeliefId,
    intimate: Annotated[bool, typer.Option(help="Recall it only when it is needed.")] = True,
) -> Result:
    """Mark a belief as intimate, or as not."""
    belief = run.memory.mark(belief_id, intimate=intimate)
    return Result(belief, display.belief(belief))


def _left_out(found: About, keep: list[str] | None) -> list[str]:
    typer.echo(display.about(found), err=True)
    if not (found.beliefs or found.messages):
        return keep or []
    question = "Ids to leave out, with spaces between, or Enter for none"
    return [*(keep or ()), *typer.prompt(question, "", show_default=False, err=True).split()]


@command()
def forget_about(run: Invocation, subject: str, keep: Keep = None, yes: Yes = False) -> Result:
    """Hide all that is held on a person or a topic, until you restore it."""
    if not yes:
        keep = _left_out(run.memory.about(subject), keep)
        typer.confirm("Forget this?", abort=True, err=True)
    found = run.memory.forget_about(subject, keep=keep or ())
    return Result(found, f"Forgot {display.amounts(found)}. `restore-about` undoes that.")


@command()
def restore_about(run: Invocation, subject: str) -> Result:
    """Bring back a subject that was forgotten."""
    found = run.memory.restore_about(subject)
    return Result(found, f"Restored {display.amounts(found)}.")


@command()
def erase_about(
    run: Invocation,
    subject: str,
    keep: Keep = None,
    keep_ended: KeepEnded = False,
    yes: Yes = False,
) -> Result:
    """Destroy all that is held on a person or a topic, forgotten or not."""
    if not yes:
        keep = _left_out(run.memory.about(subject), keep)
        preview = run.memory.erase_about(subject, keep=keep, keep_ended=keep_ended, dry_run=True)
        keep_ended = keep_ended or asks_to_keep_ended(preview)
        held, said = counted(preview.beliefs, "belief"), counted(preview.messages, "message")
        amounts = f"{held} and words in {said}"
        typer.confirm(f"Erase {amounts}? This cannot be undone", abort=True, err=True)
    erased = run.memory.erase_about(subject, keep=keep or (), keep_ended=keep_ended)
    return Result(erased, display.erasure(erased))


@command()
def erase_secrets(run: Invocation, yes: Yes = False) -> Result:
    """Destroy the passwords and keys that an older release has stored."""
    if not yes:
        typer.confirm("Erase every password and key? This cannot be undone", abort=True, err=True)
    erased = run.memory.erase_secrets()
    return Result(erased, display.erasure(erased))
