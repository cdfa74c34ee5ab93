"""What an application or a client waits for."""

import asyncio
import os
import time
from pathlib import Path
from statistics import median

import numpy as np
from mcp import Client, StdioServerParameters

from anamnesis import connect
from benchmarks import datasets
from benchmarks.common import COMMAND, imported, median_milliseconds, scratch, show
from benchmarks.web import server


async def _handshake(db: Path) -> float:
    words = [*COMMAND[1:], "serve", "--db", str(db)]
    started = time.perf_counter()
    async with Client(
        StdioServerParameters(command=COMMAND[0], args=words, env=os.environ)
    ) as each:
        await each.list_tools()
        return time.perf_counter() - started


def main(data: Path) -> None:
    chat = next(datasets.locomo(data))
    questions = [question for question, _ in chat.questions[:100]]
    with scratch() as folder, imported(db := folder / "m.db", chat.lines, read=False) as memory:
        show("The MCP handshake: seconds", median(asyncio.run(_handshake(db)) for _ in range(5)))
        with (
            server(db, folder / "server.log", "--no-worker") as link,
            connect(str(link.join("/")), memory.tokens.create().token) as remote,
        ):
            here, there = (median_milliseconds(each.search, questions) for each in (memory, remote))
        show("What `connect` adds to a search: ms", there - here, f"to {here:.1f}")
        writer, waits = memory.as_user("writer"), []
        for line in chat.lines[:100]:
            started = time.perf_counter()
            writer.add([{"role": "user", "content": line["text"]}], wait=False)
            waits.append(1000 * (time.perf_counter() - started))
            time.sleep(0.1)
        show("`add(wait=False)` while its reading runs: p95, ms", np.quantile(waits, 0.95))
