"""Commands with which the person has the last word."""

from typing import Annotated

import typer

from anamnesis import display
from anamnesis.cli.app import BeliefId, Invocation, Limit, Result, command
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
) -> Result:
    """Add one statement, in your own words."""
    belief = run.memory.remember(text, at, replaces)
    replaced = display.beliefs("It replaced", run.memory.why(belief.id).replaced)
    return Result(belief, display.joined(display.belief(belief), replaced))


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
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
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
        confirm(f"{display.belief(memory.why(belief_id).belief)} and all that rests on its words")
        erased = memory.erase(belief_id)
        beliefs, messages = counted(erased.beliefs, "belief"), counted(erased.messages, "message")
        return _erased(erased, f"Erased {beliefs}, and the words from {messages}.")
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
        print(f"\nEarlier: {display.belief(belief)}\nLater:   {display.belief(other)}")
        answer = _ask("Which is true now?", "both", "later", "earlier")
        if answer == "later":
            memory.replace(belief.id, by=other.id)
        elif answer == "both":
            memory.restore(belief.id)
        elif answer == "earlier":
            memory.forget(other.id)
        if answer in ("later", "both"):
            return


def _confirm(memory: Memory, belief: Belief) -> None:
    if belief.valid_to or belief.forgotten:
        return
    print(f"\n{display.belief(belief)}")
    answer = _ask("Is this still true?", "yes", "changed", "forget")
    if answer == "yes":
        memory.remember(belief.text)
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
