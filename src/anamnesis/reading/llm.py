"""A provider's model as reader."""

from functools import cache
from pathlib import Path
from string import Template

from anamnesis.providers.api import Prompt
from anamnesis.providers.llm import Llm, Meter, tokens_in
from anamnesis.reading.batches import SMALLEST, Batch
from anamnesis.reading.reader import Reading
from anamnesis.records import Usage
from anamnesis.vocabulary import RELATIONS

LARGEST = 12_000
"""Bytes. Models find less of what a longer transcript holds."""
REPLY_TOKENS = 6_000
CLAIM_TOKENS = 70
CLAIMS_A_MESSAGE = 0.6
"""For estimates only. The local reader draws about 0.4 in the benchmarks."""
THOUGHT_TOKENS = 1_000
"""For estimates only: a guess at what a model thinks about one batch, at low effort."""


@cache
def instructions() -> str:
    template = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")
    return Template(template).substitute(relations=", ".join(RELATIONS))


class LlmReader:
    def __init__(self, llm: Llm, meter: Meter) -> None:
        self.llm = llm
        self.meter = meter
        self.name = llm.endpoint.name
        # Three bytes a token errs high. The transcript, its overlap and the reply share the rest.
        room = llm.endpoint.preset.context - len(instructions().encode()) // 3
        self.batch_size = max(min(room * 3 * 2 // 5, LARGEST), SMALLEST)
        self._reply_tokens = min(room * 2 // 5, REPLY_TOKENS)

    def read(self, batch: Batch) -> tuple[list[Reading], int]:
        """With the number of claims dropped. Raises `BadReply` if the read failed."""
        from anamnesis.reading.replies import SCHEMA, readings

        prompt = Prompt(instructions(), [("user", batch.transcript)], self._reply_tokens, SCHEMA)
        reply = self.llm.json(prompt, self.meter)
        return readings(batch, reply.get("claims") if isinstance(reply, dict) else None)

    def expected(self, batch: Batch) -> Usage:
        replied = 5 + round(len(batch.parts) * CLAIMS_A_MESSAGE * CLAIM_TOKENS)
        if self.llm.thinks:
            replied += THOUGHT_TOKENS
        return self.llm.usage_of(tokens_in(_size(batch)), replied)

    def dearest(self, batch: Batch) -> Usage:
        return self.llm.usage_of(_size(batch) // 2, self.llm.output_limit(self._reply_tokens))


def _size(batch: Batch) -> int:
    return len(instructions().encode()) + len(batch.transcript.encode())
