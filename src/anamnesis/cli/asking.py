"""Commands that read the memory."""

from typing import Annotated

import typer

from anamnesis import display
from anamnesis.cli.app import (
    BeliefId,
    Invocation,
    Limit,
    Metadata,
    Result,
    Since,
    Space,
    Until,
    command,
    parsed,
)
from anamnesis.records import Factors
from anamnesis.text import counted, one_line
from anamnesis.vocabulary import DIMENSIONS

AsOf = Annotated[str | None, typer.Option(metavar="DATE", help="What was true on this date.")]
Source = Annotated[str | None, typer.Option(help="Such as claude-ai, chatgpt, gemini or codex.")]
KnownAt = Annotated[
    str | None, typer.Option(metavar="DATE", help="What the memory held on this date.")
]


def _or_nothing(run: Invocation, text: str, nothing: str) -> str:
    return text or (nothing if run.memory.stats().messages else display.EMPTY)


@command()
def beliefs(
    run: Invocation,
    query: Annotated[str | None, typer.Argument(help="Only those on this subject.")] = None,
    dimension: Annotated[str | None, typer.Option(help=f"One of {', '.join(DIMENSIONS)}.")] = None,
    source: Source = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    include_ended: Annotated[bool, typer.Option("--include-ended", help="Ended ones too.")] = False,
    include_forgotten: Annotated[
        bool, typer.Option("--include-forgotten", help="Forgotten ones too.")
    ] = False,
    space: Space = None,
    metadata: Metadata = None,
) -> Result:
    """List what is believed."""
    found = run.memory.beliefs(
        as_of,
        known_at,
        include_ended,
        query=query,
        dimension=dimension,
        source=source,
        include_forgotten=include_forgotten,
        space=space,
        metadata=parsed(metadata, "metadata"),
    )
    text = "\n".join(map(display.belief, found)) if query else display.by_dimension(found)
    return Result(found, _or_nothing(run, text, "No beliefs match."))


@command()
def why(run: Invocation, belief_id: BeliefId) -> Result:
    """Show the words that a belief came from, and what became of it."""
    explained = run.memory.why(belief_id)
    return Result(explained, display.why(explained))


@command()
def scene(run: Invocation, belief_id: BeliefId) -> Result:
    """Show the conversation around a belief."""
    found = run.memory.scene(belief_id)
    return Result(found, display.scene(found))


@command()
def search(
    run: Invocation,
    query: str,
    limit: Limit = 10,
    since: Since = None,
    until: Until = None,
    source: Source = None,
    role: Annotated[str | None, typer.Option(help="user or assistant.")] = None,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Only this one.")] = None,
    space: Space = None,
    metadata: Metadata = None,
) -> Result:
    """Search the messages."""
    hits = run.memory.search(
        query,
        limit,
        since=since,
        until=until,
        source=source,
        role=role,
        conversation=conversation,
        space=space,
        metadata=parsed(metadata, "metadata"),
    )
    return Result(hits, _or_nothing(run, "\n".join(map(display.hit, hits)), "No messages match."))


@command()
def recall(
    run: Invocation,
    request: str,
    limit: Limit = 5,
    budget: Annotated[int, typer.Option(help="At most this many tokens.")] = 400,
    explain: Annotated[bool, typer.Option("--explain", help="Show each factor.")] = False,
    space: Space = None,
) -> Result:
    """Recall what an answer to a request would need."""
    recalled = run.memory.recall(request, limit, budget, space=space, renew=not explain)
    factors = display.section("Omission cost", map(_factors, recalled.factors if explain else []))
    text = display.joined(recalled.text, factors)
    return Result(
        recalled, _or_nothing(run, text, "Nothing in the memory matters for this request.")
    )


def _factors(factors: Factors) -> str:
    names = ("bearing", "stakes", "freshness", "salience", "novelty")
    product = " × ".join(f"{name} {getattr(factors, name):.2f}" for name in names)
    return f"[{factors.belief_id}] {factors.cost:.2f} = {product}"


@command()
def triples(run: Invocation, as_of: AsOf = None, known_at: KnownAt = None) -> Result:
    """List the knowledge graph."""
    found = run.memory.triples(as_of, known_at)
    text = "\n".join(f"[{each.belief_ids[0]}] {display.triple(each)}" for each in found)
    return Result(found, _or_nothing(run, text, "There are no triples."))


@command()
def timeline(run: Invocation, since: Since = None, until: Until = None) -> Result:
    """Show projects and events by month."""
    months = run.memory.timeline(since, until)
    text = display.joined(*map(display.month, months))
    return Result(months, _or_nothing(run, text, "Nothing is recorded for that period."))


@command()
def diff(
    run: Invocation, since: str, until: Annotated[str | None, typer.Argument()] = None
) -> Result:
    """Show what began and ended between two dates, or since one."""
    changes = run.memory.diff(since, until)
    text = display.joined(
        display.beliefs("Began", changes.began), display.beliefs("Ended", changes.ended)
    )
    return Result(changes, _or_nothing(run, text, "Nothing changed."))


@command()
def stats(run: Invocation) -> Result:
    """Count what the memory holds."""
    held = run.memory.stats()
    if not (held.first_message and held.last_message):
        return Result(held, display.EMPTY)
    text = display.joined(
        f"{counted(held.messages, 'message')} in {counted(held.conversations, 'conversation')}, "
        f"{display.day(held.first_message)} to {display.day(held.last_message)}; "
        f"{held.unread:,} unread",
        f"{counted(held.current, 'current belief')} ({held.disputed:,} disputed), "
        f"{held.ended:,} ended, {held.forgotten:,} forgotten",
        *(f"  {display.title(name)}: {count:,}" for name, count in held.dimensions.items()),
        f"Embedder: {held.embedder}",
        display.outdated(held.outdated),
    )
    return Result(held, text)


@command()
def users(run: Invocation, limit: Limit = 50, offset: int = 0) -> Result:
    """List who has a memory in the store."""
    names = run.memory.users(limit, offset)
    return Result(names, "\n".join(map(one_line, names)) or "There are none.")


@command()
def audit(run: Invocation, limit: Limit = 50) -> Result:
    """List the latest writes, newest first."""
    entries = run.memory.audit(limit)
    return Result(entries, "\n".join(map(display.audit_entry, entries)) or display.EMPTY)
