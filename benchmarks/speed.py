"""Time and memory for a large import."""

import asyncio
import json
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from mcp import Client

from anamnesis import Memory
from anamnesis.mcp.server import build_server
from benchmarks import datasets, filling
from benchmarks.common import (
    COMMAND,
    Line,
    measured,
    scratch,
    show,
    write_lines,
)

CONVERSATIONS = 500
CHARACTERS = 5_000_000


def long_history(data: Path) -> Iterator[Line]:
    chats = [*(each["lines"] for each in datasets.histories(data))]
    chats += [chat.lines for read in (datasets.beam, datasets.locomo) for chat in read(data)]
    size = 0
    for number, line in enumerate(cycle(line for chat in chats for line in chat)):
        if size >= CHARACTERS:
            return
        yield filling.line(number, size * CONVERSATIONS // CHARACTERS, line["role"], line["text"])
        size += len(line["text"])


def _import(data: Path, folder: Path) -> None:
    lines = list(long_history(data))
    own = sum(len(line["text"]) for line in lines if line["role"] == "user")
    path = write_lines(folder / "long.jsonl", lines)
    command = [*COMMAND, "import", str(path), "--json", "--db", str(folder / "long.db")]
    expected = json.loads(measured([*command, "--dry-run"])[0])["expected_seconds"]
    printed, storing, _ = measured([*command, "--no-read"])
    show(f"Store {json.loads(printed)['conversations']} conversations: seconds", storing)
    printed, reading, megabytes = measured(command)
    report, seconds = json.loads(printed), storing + reading
    held = f"{report['messages']} messages, {report['new_beliefs']} beliefs, {own:,} own characters"
    show("  and read them: seconds in all", seconds, held)
    show("  as --dry-run expected", expected)
    show("  peak MB", megabytes)
    show("  seconds to import it again", measured(command)[1])


async def _schemas(memory: Memory) -> None:
    async with Client(build_server(lambda _: memory)) as client:
        tools = (await client.list_tools()).tools
    listed = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])
    show(f"Characters in the schemas of all {len(tools)} MCP tools", len(listed))


def main(data: Path) -> None:
    with scratch() as folder:
        _import(data, folder)
        with Memory(folder / "empty.db") as memory:
            asyncio.run(_schemas(memory))
