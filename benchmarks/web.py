"""The HTTP server under load, and how soon each view of the page opens."""

import asyncio
import random
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
import numpy as np
from playwright.sync_api import sync_playwright

from anamnesis import Memory
from benchmarks import datasets
from benchmarks.common import COMMAND, scratch, show
from benchmarks.revision import load_pairs
from benchmarks.speed import filled
from tests.test_page import QUIET, VIEWS

CLIENTS, SECONDS = 50, 20


@contextmanager
def _server(db: Path) -> Iterator[httpx2.URL]:
    """Yields its sign-in link."""
    with (log := db.with_suffix(".log")).open("w") as file:
        server = subprocess.Popen(
            [*COMMAND, "serve", "--http", "--port", "0", "--db", db], stderr=file
        )
    try:
        while "code=" not in log.read_text() and server.poll() is None:
            time.sleep(0.1)
        yield httpx2.URL(log.read_text().split()[-1])
    finally:
        server.terminate()
        server.wait()


async def _load(
    link: httpx2.URL, memory: Memory, requests: list[str], said: list[str], rate: int
) -> None:
    """With `said`, a tenth are writes. Each request is timed from when it was due."""
    headers = {"Authorization": f"Bearer {memory.tokens.create().token}"}
    shuffler, seconds, errors, written = random.Random(0), {"recall": [], "beliefs": []}, [], []

    async def client(http: httpx2.AsyncClient, number: int, began: float) -> None:
        for second in range(SECONDS * rate // CLIENTS):
            due = began + (second * CLIENTS + number) / rate
            await asyncio.sleep(due - time.perf_counter())
            writes = bool(said) and (second + number) % 10 == 0
            route, body = (
                ("beliefs", {"text": said.pop()})
                if writes
                else ("recall", {"request": shuffler.choice(requests)})
            )
            answer = await http.post(route, json=body)
            seconds[route].append(time.perf_counter() - due)
            errors.extend([answer.status_code] * answer.is_error)
            written.extend([body] * writes)

    async with httpx2.AsyncClient(
        base_url=link.join("/api/v1/"), headers=headers, timeout=120
    ) as http:
        await http.post("beliefs", json={"text": "I am warming the models up"})
        await http.post("recall", json={"request": requests[0]})
        before, began = memory.stats().messages, time.perf_counter()
        await asyncio.gather(*(client(http, number, began) for number in range(CLIENTS)))
    lost = len(written) - (memory.stats().messages - before)
    served = sum(map(len, seconds.values())) / (time.perf_counter() - began)
    show(
        f"Recall p95 at {rate} a second, {before - 1:,} beliefs: ms",
        1000 * np.quantile(seconds["recall"], 0.95),
        f"{served:.0f} served a second; {len(errors)} errors; {lost} of {len(written)} writes lost",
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


def main(data: Path) -> None:
    requests = [task["text"] for history in datasets.histories(data) for task in history["tasks"]]
    with scratch() as folder:
        for size in (1_000, 10_000):
            with filled(db := folder / f"{size}.db", size) as memory, _server(db) as link:
                if size == 10_000:
                    _views(link)
                said = [pair[side] for pair in load_pairs(data) for side in ("old", "new")]
                for rate, writes in ((50, []), (20, said), (50, said)):
                    asyncio.run(_load(link, memory, requests, writes, rate))
