"""Amazon Bedrock: Converse for text, and Titan for vectors. boto3 finds the credentials."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config

from anamnesis.errors import ModelUnavailable
from anamnesis.providers.api import (
    DEADLINE_SECONDS,
    Busy,
    NoStructure,
    Prompt,
    Reply,
    TooLong,
    Unreachable,
)
from anamnesis.providers.presets import Endpoint
from anamnesis.text import one_line

_PASSING = (
    "ThrottlingException", "ServiceUnavailableException", "ModelNotReadyException",
    "ModelTimeoutException", "InternalServerException", "ModelErrorException",
)  # fmt: skip


class BedrockApi:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._takes_schema = True
        config = Config(
            retries={"total_max_attempts": 1},
            read_timeout=DEADLINE_SECONDS,
            connect_timeout=10,
            max_pool_connections=64,
        )
        with self._explained():
            self.client = boto3.Session().client(
                "bedrock-runtime", endpoint_url=endpoint.preset.url, config=config
            )

    def complete(self, prompt: Prompt) -> Reply:
        if prompt.schema and self._takes_schema:
            named = {"jsonSchema": {"name": "reply", "schema": json.dumps(prompt.schema)}}
            structure = {"textFormat": {"type": "json_schema", "structure": named}}
            try:
                return self._complete(prompt, outputConfig=structure)
            except NoStructure:
                self._takes_schema = False
        return self._complete(prompt)

    def _complete(self, prompt: Prompt, **more: Any) -> Reply:
        with self._explained():
            body = self.client.converse(**self._request(prompt), **more)
        reason, blocks = body["stopReason"], body["output"].get("message", {}).get("content", [])
        is_cut = reason in ("max_tokens", "model_context_window_exceeded")
        is_refused = reason in ("guardrail_intervened", "content_filtered")
        return Reply(
            "".join(block.get("text", "") for block in blocks).strip(),
            "refused" if is_refused else "truncated" if is_cut else "whole",
            body["usage"]["inputTokens"],
            body["usage"]["outputTokens"],
        )

    def stream(self, prompt: Prompt) -> Iterator[str]:
        with self._explained():
            for event in self.client.converse_stream(**self._request(prompt))["stream"]:
                yield event.get("contentBlockDelta", {}).get("delta", {}).get("text", "")

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        bodies = (json.dumps({"inputText": text, "dimensions": 256}) for text in texts)
        with self._explained():
            replies = (
                self.client.invoke_model(modelId=self._endpoint.model, body=body) for body in bodies
            )
            return [json.load(reply["body"])["embedding"] for reply in replies]

    def _request(self, prompt: Prompt) -> dict[str, Any]:
        return {
            "modelId": self._endpoint.model,
            "system": [{"text": prompt.system}],
            "messages": [{"role": role, "content": [{"text": t}]} for role, t in prompt.turns],
            "inferenceConfig": {"maxTokens": prompt.max_tokens},
        }

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except exceptions.ClientError as error:
            code, said = (error.response["Error"].get(each, "") for each in ("Code", "Message"))
            if code in _PASSING:
                raise Busy(f"Bedrock answered {code}", is_limit=code == _PASSING[0]) from None
            if re.search("too long|too many (input )?tokens", said, re.IGNORECASE):
                raise TooLong("the prompt is too long for the model") from None
            if re.search("output_?config|text_?format|schema", said, re.IGNORECASE):
                raise NoStructure("the model takes no schema") from None
            # Other messages can quote the request's signature and its token.
            detail = f": {one_line(said, 200)}" if code == "ValidationException" else ""
            raise ModelUnavailable(
                f"Bedrock refused {self._endpoint.model} ({code}{detail}). Check the model's id, "
                "the region, and that your AWS credentials may invoke it."
            ) from None
        except exceptions.ConnectionError:
            raise Unreachable("nothing answered at Bedrock's address") from None
        except exceptions.HTTPClientError:
            raise Busy("the connection broke or timed out") from None
        except exceptions.BotoCoreError as error:
            raise ModelUnavailable(
                f"Bedrock is not set up ({type(error).__name__}). "
                "Set AWS_DEFAULT_REGION, and AWS_PROFILE or your credentials."
            ) from None
