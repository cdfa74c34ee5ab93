"""Commands that serve the memory, say who may reach it, and chat with it."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from anamnesis import display, ids
from anamnesis.chat import Agent, ChatTurn
from anamnesis.cli.app import READING, Invocation, Result, command, group
from anamnesis.errors import InvalidInput
from anamnesis.providers.roles import Providers
from anamnesis.records import Token
from anamnesis.text import one_line, printable

ALL_SETTINGS = [*READING, "chat", "assistant"]
tokens = group("token", "Create, list and revoke bearer tokens for the HTTP server.")


@command(settings=ALL_SETTINGS)
def serve(
    run: Invocation,
    http: Annotated[bool, typer.Option("--http", help="The page, REST and /mcp.")] = False,
    port: Annotated[int, typer.Option(help="With --http.")] = 8765,
    host: Annotated[str, typer.Option(help="With --http.")] = "127.0.0.1",
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Its address behind a proxy or tunnel.")
    ] = None,
    tools: Annotated[
        str, typer.Option(metavar="NAMES", help="Only these, of memory,identity,reader,research.")
    ] = "",
    worker: Annotated[bool, typer.Option(help="Run jobs too, or leave them to others.")] = True,
) -> None:
    """Serve the memory: as MCP on stdio, or over HTTP."""
    memory, groups = run.memory, tools.replace(",", " ").split()

    whose = "all" if http else "own"
    if not worker or groups == ["identity"]:
        whose = "none"
    with memory.jobs.worker(users=whose):
        if http:
            from anamnesis.web import running

            running.run(memory, Providers(run.settings).chat, host, port, public_url, groups)
        else:
            from anamnesis.mcp.server import build_server

            build_server(lambda _: memory, groups, Path.cwd()).run()


@command(settings=ALL_SETTINGS)
def chat(
    run: Invocation,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Go on with one.")] = None,
) -> Result | None:
    """Talk to an assistant that has this memory. Ctrl-D ends it."""
    agent, turns = Agent(run.memory, Providers(run.settings).chat), list[ChatTurn]()
    name, out = conversation or f"chat-{ids.fresh()}", sys.stderr if run.as_json else sys.stdout
    for text in _typed_lines():
        try:
            for piece in agent.turn(text, name):
                if isinstance(piece, str):
                    print(printable(piece), end="", file=out, flush=True)
                else:
                    turns.append(piece)
                    print(f"\n{_after_reply(piece)}", file=out)
        except InvalidInput as error:
            print(error, file=sys.stderr)
    return Result(turns, "") if run.as_json else None


def _typed_lines() -> Iterator[str]:
    while True:
        if sys.stdin.isatty():
            print("> ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            return
        if line.strip():
            yield line.strip()


def _after_reply(turn: ChatTurn) -> str:
    if not turn.model:  # The reply has listed the changes already.
        return turn.problem or ""
    return display.joined(
        display.beliefs("Learned", turn.learned),
        display.beliefs("No longer true", turn.ended),
        turn.problem or "",
    )


@command(within=tokens)
def create(
    run: Invocation,
    name: Annotated[str, typer.Option(help="What it is for.")] = "token",
    read_only: Annotated[bool, typer.Option("--read-only", help="It cannot write.")] = False,
    space: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="It reaches only these spaces.")
    ] = None,
    service: Annotated[bool, typer.Option("--service", help="It acts for any user.")] = False,
) -> Result:
    """Print a new token for the user. It is shown this once."""
    made = run.memory.tokens.create(
        name, read_only=read_only, spaces=space or None, service=service
    )
    return Result(made, str(made.token))


@command("list", within=tokens)
def list_(run: Invocation) -> Result:
    """List the user's tokens and OAuth grants."""
    found = run.memory.tokens.list()
    return Result(found, "\n".join(map(_token_line, found)) or "There are no tokens.")


def _token_line(token: Token) -> str:
    line = f"{token.id} {display.day(token.created_at)} {one_line(token.name)}"
    notes = ["read-only"] * token.read_only + ["service"] * token.service
    notes += [f"in {one_line(each)}" for each in token.spaces or ()]
    return f"{line} ({', '.join(notes)})" if notes else line


@command(within=tokens)
def revoke(run: Invocation, token_id: str) -> Result:
    """Revoke a token or a grant, and all that was let in with it."""
    run.memory.tokens.revoke(token_id)
    return Result({"id": token_id}, "Revoked.")
