"""Commands with which the person has the last word."""

import sys
from typing import Annotated

import typer

from anamnesis import display
from anamnesis.cli.app import (
    READING,
    BeliefId,
    Invocation,
    KeepEnded,
    Limit,
    Metadata,
    Result,
    Space,
    Yes,
    command,
    parsed,
)
from anamnesis.errors import InvalidInput
from anamnesis.memory import Memory
from anamnesis.records import Belief, Erasure
from anamnesis.text import counted, one_line


@command(settings=["judge", "base_url"])
def remember(
    run: Invocation,
    text: str,
    at: Annotated[str | None, typer.Option(metavar="DATE", help="When it was said.")] = None,
    replaces: Annotated[
        str | None, typer.Option(metavar="BELIEF_ID", help="A belief that it ends.")
    ] = None,
    space: Space = None,
    metadata: Metadata = None,
) -> Result:
    """Add one statement, in your own words."""
    belief = run.memory.remember(
        text, at, replaces, space=space, metadata=parsed(metadata, "metadata")
    )
    replaced = display.beliefs("It replaced", run.memory.why(belief.id).replaced)
    return Result(belief, display.joined(display.belief(belief), replaced))


@command(settings=READING)
def add(
    run: Invocation,
    file: Annotated[
        typer.FileText, typer.Argument(encoding="utf-8-sig", help="JSON, or - for stdin.")
    ],
    conversation: Annotated[str, typer.Option(metavar="ID")] = "default",
    space: Space = None,
    metadata: Metadata = None,
    at: Annotated[str | None, typer.Option(metavar="DATE", help="When they were said.")] = None,
) -> Result:
    """Add a list of messages, each with a role and its content, and show what they changed."""
    try:
        turns = parsed(file.read(), "list of messages")
    except UnicodeError:
        raise InvalidInput("The list of messages is not UTF-8 text.") from None
    done = run.memory.add(turns, conversation, space, parsed(metadata, "metadata"), at)
    text = display.joined(
        f"Stored {counted(len(done.messages), 'message')}.",
        display.beliefs("Learned", done.added),
        display.beliefs("No longer true", done.ended),
    )
    return Result(done, text)


@command()
def forget(run: Invocation, belief_id: BeliefId) -> Result:
    """Hide a belief, until you restore it."""
    belief = run.memory.forget(belief_id)
    replaced = run.memory.why(belief.id).replaced
    still_ended = display.beliefs("What it replaced stays ended, unless you restore it", replaced)
    return Result(belief, display.joined(display.belief(belief), still_ended))


@command()
def restore(run: Invocation, belief_id: BeliefId) -> Result:
    """Undo a forget, a wrong replacement or a dispute."""
    belief = run.memory.restore(belief_id)
    return Result(belief, display.belief(belief))


@command()
def erase(
    run: Invocation,
    belief_id: Annotated[str | None, typer.Argument(metavar="[BELIEF_ID]")] = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="Erase a conversation.")
    ] = None,
    everything: Annotated[bool, typer.Option("--everything", help="Erase the whole user.")] = False,
    yes: Yes = False,
    echoes: Annotated[bool, typer.Option("--echoes", help="Take what repeats it too.")] = False,
    keep_ended: KeepEnded = False,
) -> Result:
    """Destroy a belief with the words that it quotes, a conversation, or a user."""
    if (belief_id is not None) + (conversation is not None) + everything != 1:
        raise InvalidInput(
            "Name one thing to erase: a belief's id, --conversation ID or --everything."
        )
    memory = run.memory

    def confirm(what: str) -> None:
        if not yes:
            typer.confirm(f"Erase {what}? This cannot be undone", abort=True, err=True)

    if belief_id is not None:
        preview = Erasure(0, 0)
        if not yes:
            preview = memory.erase(belief_id, echoes=echoes, keep_ended=keep_ended, dry_run=True)
            typer.echo(display.beliefs("This would make current again", preview.revived), err=True)
        confirm(f"{display.belief(memory.why(belief_id).belief)} and all that rests on its words")
        if sys.stdin.isatty():  # A script answers the one question that it knows of.
            keep_ended = keep_ended or _keeps_ended(preview)
            echoes = echoes or _takes_echoes(preview)
        erased = memory.erase(belief_id, echoes=echoes, keep_ended=keep_ended)
        return Result(erased, display.erasure(erased))
    if conversation is not None:
        confirm(f"the conversation {one_line(conversation)}")
        erased = memory.erase_conversation(conversation)
    else:
        confirm(
            f"all {counted(memory.stats().messages, 'message')} of the user {one_line(memory.user)}"
        )
        erased = memory.erase_user()
    return _erased(
        erased,
        f"Erased {counted(erased.messages, 'message')} and {counted(erased.beliefs, 'belief')}.",
    )


def _keeps_ended(preview: Erasure) -> bool:
    return bool(preview.revived) and typer.confirm("Leave the older belief ended?", err=True)


def asks_to_keep_ended(preview: Erasure) -> bool:
    if preview.revived:
        typer.echo(display.beliefs("This would make current again", preview.revived), err=True)
    return _keeps_ended(preview)


def _takes_echoes(preview: Erasure) -> bool:
    if not preview.echoes:
        return False
    typer.echo(display.echoes("These repeat it in other words", preview.echoes), err=True)
    return typer.confirm("Erase them too?", default=True, err=True)


def _erased(erased: Erasure, text: str) -> Result:
    return Result(erased, display.joined(text, erased.pending or ""))


@command()
def review(run: Invocation, limit: Limit = 10) -> Result:
    """Settle disputes, then confirm stale beliefs. With --json, list them and ask nothing."""
    pending = run.memory.review(limit)
    if run.as_json or not (pending.disputed or pending.stale):
        return Result(pending, "Nothing to review.")
    steps = [(_settle, each) for each in pending.disputed] + [
        (_confirm, each) for each in pending.stale
    ]
    try:
        for step, belief in steps:
            # An earlier answer may have changed it.
            step(run.memory, run.memory.why(belief.id).belief)
    except typer.Abort:
        return Result(pending, "\nStopped. Your answers so far are kept.")
    return Result(pending, "Done.")


def _settle(memory: Memory, belief: Belief) -> None:
    for other in memory.why(belief.id).disputed_by:
        earlier, later = sorted((belief, other), key=lambda each: each.last_seen)
        print(f"\nEarlier: {display.belief(earlier)}\nLater:   {display.belief(later)}")
        answer = _ask("Which is true now?", "both", "later", "earlier")
        if answer == "later":
            memory.replace(earlier.id, by=later.id)
        elif answer == "both":
            memory.restore(belief.id)
        elif answer == "earlier":
            memory.forget(later.id)
        if answer in ("both", "later" if earlier is belief else "earlier"):
            return


def _confirm(memory: Memory, belief: Belief) -> None:
    if belief.valid_to or belief.forgotten:
        return
    print(f"\n{display.belief(belief)}")
    answer = _ask("Is this still true?", "yes", "changed", "forget")
    if answer == "yes":
        memory.confirm(belief.id)
    elif answer == "changed":
        memory.remember(typer.prompt("What is true now?"), replaces=belief.id)
    elif answer == "forget":
        memory.forget(belief.id)


def _ask(question: str, *answers: str) -> str:
    choices = (*answers, "skip", "quit")
    prompt = f"{question} {', '.join(f'({each[0]}){each[1:]}' for each in choices)}"
    while True:
        typed = typer.prompt(prompt, default="skip", show_default=False).strip().lower()
        answer = next((each for each in choices if typed and each.startswith(typed)), None)
        if answer == "quit":
            raise typer.Abort
        if answer:
            return answer
