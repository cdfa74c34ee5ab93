"""Amazon Bedrock: Converse for text, and Titan for vectors. boto3 finds the credentials."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config
from urllib3.exceptions import HTTPError

from anamnesis.errors import ModelUnavailable
from anamnesis.providers.api import (
    DEADLINE_SECONDS,
    Busy,
    Ending,
    NoEffort,
    NoStructure,
    NoTools,
    Prompt,
    Reply,
    ToolCall,
    TooLong,
    Unreachable,
    require_whole,
    with_servers_words,
)
from anamnesis.providers.presets import Endpoint
from anamnesis.providers.tool_calls import ToolCalls

_PASSING = (
    "ThrottlingException", "ServiceUnavailableException", "ModelNotReadyException",
    "ModelTimeoutException", "InternalServerException", "ModelErrorException",
    "ModelStreamErrorException",
)  # fmt: skip
_ENDINGS: dict[str, Ending] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "guardrail_intervened": "refused",
    "content_filtered": "refused",
    "malformed_model_output": "malformed",
    "malformed_tool_use": "malformed",
}


class BedrockApi:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._takes_schema = True
        config = Config(
            retries={"total_max_attempts": 1},
            read_timeout=DEADLINE_SECONDS,
            connect_timeout=10,
            max_pool_connections=64,
            proxies={} if endpoint.is_nearby else None,
        )
        with self._explained():
            self.client = boto3.Session().client(
                "bedrock-runtime", endpoint_url=endpoint.preset.url, config=config
            )

    def complete(self, prompt: Prompt) -> Reply:
        if prompt.schema and self._takes_schema:
            named = {"jsonSchema": {"name": "reply", "schema": json.dumps(prompt.schema)}}
            structure = {"type": "json_schema", "structure": named}
            try:
                return self._complete(prompt, textFormat=structure)
            except NoStructure:
                self._takes_schema = False
        return self._complete(prompt)

    def _complete(self, prompt: Prompt, **output: Any) -> Reply:
        with self._explained():
            body = self.client.converse(**self._request(prompt, **output))
        blocks = body["output"].get("message", {}).get("content", [])
        return Reply(
            "".join(block.get("text", "") for block in blocks).strip(),
            _ENDINGS.get(body["stopReason"], "whole"),
            body["usage"]["inputTokens"],
            body["usage"]["outputTokens"],
        )

    def stream(self, prompt: Prompt) -> Iterator[str | ToolCall]:
        ending: Ending | None = None
        calls = ToolCalls()
        with self._explained():
            for event in self.client.converse_stream(**self._request(prompt))["stream"]:
                if "messageStop" in event:
                    ending = _ENDINGS.get(event["messageStop"]["stopReason"], "whole")
                block = event.get("contentBlockStart") or event.get("contentBlockDelta") or {}
                part = block.get("start") or block.get("delta") or {}
                if use := part.get("toolUse"):
                    calls.add(block["contentBlockIndex"], use.get("name"), use.get("input"))
                yield part.get("text", "")
        require_whole(ending)
        yield from calls.whole()

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        bodies = (json.dumps({"inputText": text, "dimensions": 256}) for text in texts)
        with self._explained():
            replies = (
                self.client.invoke_model(modelId=self._endpoint.model, body=body) for body in bodies
            )
            return [json.load(reply["body"])["embedding"] for reply in replies]

    def _request(self, prompt: Prompt, **output: Any) -> dict[str, Any]:
        request: dict[str, Any] = {
            "modelId": self._endpoint.model,
            "system": [{"text": prompt.system}],
            "messages": [{"role": role, "content": [{"text": t}]} for role, t in prompt.turns],
            "inferenceConfig": {"maxTokens": prompt.max_tokens},
        }
        specs = [
            {"name": t.name, "description": t.description, "inputSchema": {"json": t.schema}}
            for t in prompt.tools
        ]
        if specs:
            request["toolConfig"] = {"tools": [{"toolSpec": each} for each in specs]}
        if prompt.effort:
            output["effort"] = prompt.effort
        if output:
            request["outputConfig"] = output
        return request

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except exceptions.ClientError as error:
            code, said = (error.response["Error"].get(each, "") for each in ("Code", "Message"))
            code = code[:1].upper() + code[1:]  # Inside a stream it begins in lower case.
            if code in _PASSING:
                raise Busy(f"Bedrock answered {code}", is_limit=code == _PASSING[0]) from None
            if re.search("too long|too many (input )?tokens", said, re.IGNORECASE):
                raise TooLong("the prompt is too long for the model") from None
            if code == "ValidationException" and "effort" in said.lower():
                raise NoEffort("the model takes no level of effort") from None
            if code == "ValidationException" and "support tool use" in said.lower():
                raise NoTools("the model takes no tools") from None
            if re.search("output_?config|text_?format|schema", said, re.IGNORECASE):
                raise NoStructure("the model takes no schema") from None
            # Other messages can quote the request's signature and its token.
            cause = with_servers_words(code, said) if code == "ValidationException" else code
            raise ModelUnavailable(
                f"Bedrock refused {self._endpoint.model} ({cause}). Check the model's id, "
                "the region, that the account has enabled the model, and that your AWS "
                "credentials may invoke it."
            ) from None
        except exceptions.ConnectionError:
            raise Unreachable("nothing answered at Bedrock's address") from None
        except (exceptions.HTTPClientError, HTTPError):  # A stream raises urllib3's own errors.
            raise Busy("the connection broke or timed out") from None
        except exceptions.BotoCoreError as error:
            raise ModelUnavailable(
                f"Bedrock is not set up ({type(error).__name__}). "
                "Set AWS_DEFAULT_REGION, and AWS_PROFILE or your credentials."
            ) from None
