"""What reading 500 conversations with an LLM sends and costs, and how long it takes."""

import json
import re
from pathlib import Path

from tokenizers import Tokenizer

from anamnesis.models.hub import Published
from anamnesis.providers.presets import PRICES, PRICES_DATE
from anamnesis.reading import local
from anamnesis.store.messages import live_message
from benchmarks.common import COMMAND, Line, measured, scratch, show, write_lines
from benchmarks.filling import START
from benchmarks.speed import long_history
from tests.provider import Provider, Says, turns_in

MODEL, DELAY = "deepseek:deepseek-flash", 5
# DeepSeek's own tokenizer is not at hand. GPT-2's smaller vocabulary gives more tokens, not fewer.
TOKENIZER = Published("openai-community/gpt2", "main", "tokenizer.json", 1)


def _local_claims(lines: list[Line]) -> dict[str, list[dict]]:
    """By how their message begins. The played provider replies with these."""
    own = (each["text"] for each in lines if each["role"] == "user")
    said = (live_message(text, "person", START, "live", "c").message for text in own)
    named = ("text", "dimension", "confidence", "subject", "relation", "object", "project")
    return {
        _opening(reading.message.text): [
            {"quote": reading.message.text[each.start : each.end], "english": "", "date": ""}
            | {name: getattr(each, name) or "" for name in named}
            for each in reading.statements
        ]
        for reading in local.read([local.Exchange([message]) for message in said])
    }


def _opening(text: str) -> str:
    return re.split("```|\\[code]", text)[0][:60]


def main(data: Path) -> None:
    tokenizer = Tokenizer.from_file(str(TOKENIZER.file("tokenizer.json"))).compile()
    with scratch() as folder, Provider() as provider:
        path = write_lines(folder / "long.jsonl", lines := list(long_history(data)))
        known, replies = _local_claims(lines), []

        def answer(request: dict) -> Says:
            turns = turns_in(request)
            claims = [
                c | {"n": t["n"]} for t in turns for c in known.get(_opening(t["person"]), [])
            ]
            replies.append(json.dumps({"claims": claims}, separators=(",", ":")))
            return Says(replies[-1])

        provider.answer, provider.delay = answer, DELAY
        command = [*COMMAND, "import", str(path), "--json", "--db", str(folder / "llm.db")]
        command += ["--reader", MODEL, "--base-url", provider.url]
        expected = json.loads(measured([*command, "--dry-run"])[0])["usage"]
        printed, seconds, _ = measured(command)
    report = json.loads(printed)
    prompts = [each["content"] for request in provider.requests for each in request["messages"]]
    sent, received = (
        sum(len(tokenizer.encode(t).ids) for t in side) for side in (prompts, replies)
    )
    show(
        "Requests",
        len(provider.requests),
        f"{report['read']} messages, {report['new_beliefs']} beliefs",
    )
    show("Tokens sent", sent, f"--dry-run: {expected['input_tokens']:,}")
    show("Tokens received", received, f"--dry-run: {expected['output_tokens']:,}")
    show(f"Dollars on {MODEL}, peak prices of {PRICES_DATE}", PRICES[MODEL].of(sent, received))
    show(f"Seconds, with replies delayed {DELAY} s", seconds)
