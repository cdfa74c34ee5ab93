"""Parsing large exports, and importing an unchanged one again."""

import json
from collections.abc import Iterator
from itertools import count, cycle, islice
from pathlib import Path

from benchmarks import datasets
from benchmarks.common import COMMAND, measured, scratch, show
from tests.formats import chatgpt, node

TURNS = 20


def _conversations(data: Path) -> Iterator[str]:
    lines = cycle([line for chat in datasets.beam(data) for line in chat.lines])
    for number in count():
        turns = enumerate(islice(lines, TURNS))
        nodes = (node(each["text"], each["role"], id=f"{number}-{n}") for n, each in turns)
        yield json.dumps(chatgpt(f"c{number}", *nodes))


def _export(data: Path, path: Path, megabytes: int) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(_conversations(data)):
            file.write(("," if number else "[") + text)
            if file.tell() >= megabytes * 10**6:
                break
        file.write("]")
    return path


def main(data: Path) -> None:
    with scratch() as folder:
        for megabytes in (1000, 100, 10):
            path = _export(data, folder / "conversations.json", megabytes)
            command = [
                *COMMAND,
                "import",
                str(path),
                "--no-read",
                "--json",
                "--db",
                str(folder / "m.db"),
            ]
            printed, seconds, peak = measured([*command, "--dry-run"])
            beside = f"{json.loads(printed)['messages']:,} messages, peak {peak:.0f} MB"
            show(f"Parse a ChatGPT export of {megabytes} MB: seconds", seconds, beside)
        show("  store and index it: seconds", measured(command)[1])
        show("  import it again: seconds", measured(command)[1])
