"""Time and memory: a large import, one `remember`, and search as a store grows."""

import asyncio
import json
import random
import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

from mcp import Client

from anamnesis import Memory
from anamnesis.claims import Claim, Statement
from anamnesis.jobs.learning import Learner
from anamnesis.ledger.reviser import Reviser
from anamnesis.mcp.server import build_server
from anamnesis.reading.reader import Reading
from anamnesis.records import Verdict
from anamnesis.store.backlog import Backlog
from anamnesis.store.database import Database, Store
from benchmarks import datasets
from benchmarks.common import (
    COMMAND,
    Line,
    imported,
    measured,
    median_milliseconds,
    scratch,
    show,
    write_lines,
)
from benchmarks.revision import load_pairs
from training.examples import groups

CONVERSATIONS, CHARACTERS = 500, 5_000_000
START = datetime(2023, 1, 1, tzinfo=UTC)
_SEARCHER = """
import sys
from anamnesis import Memory
from benchmarks.common import median_milliseconds
with Memory(sys.argv[1]) as memory:
    memory.search("warm up")
    print(median_milliseconds(memory.search, sys.argv[2:]))
"""


def _line(number: int, conversation: int, role: str, text: str) -> Line:
    at = (START + timedelta(minutes=number)).isoformat()
    return {
        "conversation": f"c{conversation}",
        "id": str(number),
        "role": role,
        "text": text,
        "at": at,
    }


def long_history(data: Path) -> Iterator[Line]:
    chats = [*(each["lines"] for each in datasets.histories(data))]
    chats += [chat.lines for read in (datasets.beam, datasets.locomo) for chat in read(data)]
    size = 0
    for number, line in enumerate(cycle(line for chat in chats for line in chat)):
        if size >= CHARACTERS:
            return
        yield _line(number, size * CONVERSATIONS // CHARACTERS, line["role"], line["text"])
        size += len(line["text"])


def _import(data: Path, folder: Path) -> None:
    lines = list(long_history(data))
    own = sum(len(line["text"]) for line in lines if line["role"] == "user")
    path = write_lines(folder / "long.jsonl", lines)
    command = [*COMMAND, "import", str(path), "--json", "--db", str(folder / "long.db")]
    expected = json.loads(measured([*command, "--dry-run"])[0])["expected_seconds"]
    printed, seconds, megabytes = measured(command)
    report = json.loads(printed)
    held = f"{report['messages']} messages, {report['new_beliefs']} beliefs, {own:,} own characters"
    show(f"Import and read {report['conversations']} conversations: seconds", seconds, held)
    show("  as --dry-run expected", expected)
    show("  peak MB", megabytes)
    show("  seconds to import it again", measured(command)[1])


class _Indifferent:
    def judge(self, earlier: Sequence[Claim], later: Claim) -> list[Verdict]:
        return [Verdict(each.id, later.id, "independent", 1.0, "benchmark") for each in earlier]


def filled(db: Path, size: int) -> Memory:
    """Filled quickly: each message is one belief, and none ends another."""
    said = (text for group in groups() for texts in group.later.values() for text in texts)
    texts = list(dict.fromkeys(said))
    random.Random(0).shuffle(texts)
    memory = imported(db, (_line(n, n, "user", t) for n, t in enumerate(texts[:size])), read=False)
    store, backlog = Store(Database(str(db)), memory.user), Backlog()
    learner = Learner(store, Reviser(store, _Indifferent()), "english")
    while turns := store.read(lambda scope: backlog.following(scope, None, 500, notes=False)):
        whole = ((t.message, t.message.text) for t in turns)
        learner.keep(
            backlog, [Reading(m, [Statement(0, len(t), t, "beliefs", 1.0)]) for m, t in whole]
        )
    store.database.close()
    return memory


def _remember(data: Path, folder: Path) -> None:
    pairs = load_pairs(data)[:50]
    requests = [task["text"] for history in datasets.histories(data) for task in history["tasks"]]
    for size in (1_000, 10_000):
        with filled(folder / f"beliefs-{size}.db", size) as memory:
            memory.remember("I am warming the model up")
            show(
                f"One remember at {size:,} beliefs: ms",
                median_milliseconds(memory.remember, (p["new"] for p in pairs)),
            )
            show("  one recall: ms", median_milliseconds(memory.recall, requests))


def _search(data: Path, folder: Path) -> None:
    chats = list(datasets.locomo(data))
    turns = cycle(line for chat in chats for line in chat.lines)
    questions = [question for chat in chats for question, _ in chat.questions[:40]]
    lines = (_line(n, n // 20, line["role"], line["text"]) for n, line in enumerate(turns))
    db = folder / "large.db"
    for size, more in ((10_000, 10_000), (100_000, 90_000)):
        imported(db, islice(lines, more), read=False).close()
        printed, _, megabytes = measured([sys.executable, "-c", _SEARCHER, str(db), *questions])
        show(f"Median search at {size:,} messages: ms", float(printed), f"peak {megabytes:.0f} MB")
        show(
            "  new process to first result: seconds",
            measured([*COMMAND, "search", questions[0], "--db", str(db)])[1],
        )


async def _schemas(memory: Memory) -> None:
    async with Client(build_server(lambda _: memory)) as client:
        tools = (await client.list_tools()).tools
    listed = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])
    show(f"Characters in the schemas of all {len(tools)} MCP tools", len(listed))


def main(data: Path) -> None:
    with scratch() as folder:
        _import(data, folder)
        _remember(data, folder)
        _search(data, folder)
        with Memory(folder / "empty.db") as memory:
            asyncio.run(_schemas(memory))
