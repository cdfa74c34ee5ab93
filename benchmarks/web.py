"""The HTTP server under load, and how soon each view of the page opens."""

import asyncio
import os
import random
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import numpy as np
from playwright.sync_api import sync_playwright

from anamnesis import Memory
from benchmarks import datasets
from benchmarks.common import COMMAND, scratch, show, write_lines
from benchmarks.filling import fill, filled, line, statements
from benchmarks.revision import load_pairs
from tests.helpers import new_database, sql
from tests.test_page import QUIET, VIEWS

RATES = (50, 15)
"""Requests a second."""
SECONDS = 20
USERS = 1_000
IMPORTED = 130


@dataclass(frozen=True)
class Caller:
    memory: Memory
    token: str


@contextmanager
def server(db: Path | str, log: Path, *options: str) -> Iterator[httpx2.URL]:
    """Yields its sign-in link."""
    with log.open("w") as file:
        command = [*COMMAND, "serve", "--http", "--port", "0", "--db", db, *options]
        server = subprocess.Popen(command, stderr=file)
    try:
        while "code=" not in log.read_text() and server.poll() is None:
            time.sleep(0.1)
        yield httpx2.URL(log.read_text().split()[-1])
    finally:
        server.terminate()
        server.wait()


async def _load(
    links: list[httpx2.URL],
    callers: list[Caller],
    requests: list[str],
    said: list[str],
    label: str,
    rate: int,
) -> None:
    """With `said`, a tenth are writes. Each request is timed from when it was due."""
    dice, seconds, errors = random.Random(0), {"recall": [], "beliefs": []}, []

    async def send(link: httpx2.URL, route: str, body: dict[str, str]) -> httpx2.Response:
        headers = {"Authorization": f"Bearer {dice.choice(callers).token}"}
        return await http.post(link.join(f"/api/v1/{route}"), json=body, headers=headers)

    async def timed(number: int, due: float) -> None:
        await asyncio.sleep(due - time.perf_counter())
        route, body = "recall", {"request": dice.choice(requests)}
        if said and number % 10 == 0:
            route, body = "beliefs", {"text": said.pop()}
        answer = await send(dice.choice(links), route, body)
        seconds[route].append(time.perf_counter() - due)
        if answer.is_error:
            errors.append(answer.status_code)

    def stored() -> int:
        return sum(each.memory.stats().messages for each in callers)

    async with httpx2.AsyncClient(timeout=120) as http:
        for link in links:
            for text in ("I am warming the models up", "I have warmed the models up"):
                await send(link, "beliefs", {"text": text})
            await send(link, "recall", {"request": requests[0]})
        before, began = stored(), time.perf_counter()
        await asyncio.gather(*(timed(n, began + n / rate) for n in range(SECONDS * rate)))
        served = SECONDS * rate / (time.perf_counter() - began)
    lost = len(seconds["beliefs"]) - (stored() - before)
    beside = f"{served:.0f} served a second; {len(errors)} errors"
    if seconds["beliefs"]:
        beside += f"; {lost} writes lost; their p95 {np.quantile(seconds['beliefs'], 0.95):.1f} s"
    show(
        f"Recall p95, {rate} a second, {label}: ms",
        1000 * np.quantile(seconds["recall"], 0.95),
        beside,
    )


def _views(link: httpx2.URL) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET
        ).new_page()
        for view in VIEWS:
            started = time.perf_counter()
            page.goto(str(link if view == VIEWS[0] else link.join(f"/#{view.lower()}")))
            page.locator("main[aria-busy=false] h1", has_text=view).wait_for()
            show(
                f"First opening of {view} at 10,000 beliefs: ms",
                1000 * (time.perf_counter() - started),
            )


def _one_user(folder: Path, requests: list[str], said: list[str]) -> None:
    with (
        filled(db := folder / "memory.db", statements()[:10_000]) as memory,
        server(db, folder / "server.log") as link,
    ):
        _views(link)
        callers = [Caller(memory, memory.tokens.create().token)]
        for rate in RATES:
            for label, writes in (("reads alone", []), ("a tenth writes", said)):
                asyncio.run(_load([link], callers, requests, writes, label, rate))


def _cluster(db: str, folder: Path, requests: list[str], said: list[str]) -> None:
    """Two servers take the load, while a worker is killed in the middle of an import."""
    texts, callers = statements(), []
    with Memory(db) as memory, ExitStack() as running:
        for number in range(USERS):
            fill(user := memory.as_user(f"user {number}"), texts[10 * number : 10 * number + 10])
            callers.append(Caller(user, user.tokens.create().token))
        sql(db, "UPDATE jobs SET due_at = due_at + interval '1 day'")  # Upkeep is not measured.
        links = [
            running.enter_context(server(db, folder / f"{name}.log", "--no-worker"))
            for name in "ab"
        ]
        worker = running.enter_context(subprocess.Popen([*COMMAND, "worker", "--db", db]))
        running.callback(worker.kill)
        asyncio.run(
            _load(links, callers, requests, said, f"{USERS:,} users on two servers", RATES[0])
        )

        lines = [line(n, n, "user", text) for n, text in enumerate(texts[:IMPORTED])]
        job = memory.jobs.start("import", write_lines(folder / "history.jsonl", lines))
        while not memory.beliefs():
            time.sleep(0.1)
        worker.kill()
        left = memory.stats().unread
        memory.jobs.watch(job.id)
        stats = memory.stats()
        lost = IMPORTED - stats.messages + stats.unread + len(memory.doctor())
        show("  messages lost when the worker was killed", lost, f"{left} were still unread")


def main(data: Path) -> None:
    requests = [task["text"] for history in datasets.histories(data) for task in history["tasks"]]
    said = [pair[side] for pair in load_pairs(data) for side in ("old", "new")]
    with scratch() as folder:
        _one_user(folder, requests, said)
        if server := os.environ.get("ANAMNESIS_TEST_URL"):
            with new_database(server) as db:
                _cluster(db, folder, requests, said)
