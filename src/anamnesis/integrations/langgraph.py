"""Middleware for LangChain's agents. Needs the `langchain` extra."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from langgraph.config import get_config
from langgraph.runtime import Runtime

from anamnesis.memory import Memory

__all__ = ["AnamnesisMiddleware"]


class AnamnesisMiddleware(AgentMiddleware):
    """Shows the model what a request needs, and learns from each exchange when it ends.

    The run's `thread_id` names the conversation. A `user_id` beside it says whose memory it is.
    """

    def __init__(self, memory: Memory, *, space: str | None = None) -> None:
        self._memory, self._space = memory, space

    def _run(self) -> tuple[Memory, str]:
        given = get_config().get("configurable", {})
        memory = self._memory.as_user(str(given["user_id"])) if "user_id" in given else self._memory
        return memory, str(given.get("thread_id", "default"))

    def _informed(self, request: ModelRequest) -> ModelRequest:
        exchange = _last_exchange(request.messages)
        asked = exchange[0]["content"] if exchange else ""
        if not (recalled := self._run()[0].recall(asked, space=self._space).text):
            return request
        own = request.system_message.content_blocks if request.system_message else []
        blocks: Any = [*own, {"type": "text", "text": recalled}]
        return request.override(system_message=SystemMessage(content=blocks))

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]
    ) -> ModelResponse:
        return handler(self._informed(request))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        return await handler(await asyncio.to_thread(self._informed, request))

    def after_agent(self, state: AgentState[Any], runtime: Runtime[None]) -> None:
        memory, conversation = self._run()
        if exchange := _last_exchange(state["messages"]):
            memory.add(exchange, conversation, self._space)

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[None]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)


def _last_exchange(messages: list[AnyMessage]) -> list[dict[str, str]]:
    """The person's last turn and the replies to it. The earlier ones are stored already."""
    asked = [place for place, each in enumerate(messages) if isinstance(each, HumanMessage)]
    return [
        {
            "role": "user" if isinstance(each, HumanMessage) else "assistant",
            "content": str(each.text),
        }
        for each in (messages[asked[-1] :] if asked else ())
        if isinstance(each, HumanMessage | AIMessage)
    ]
