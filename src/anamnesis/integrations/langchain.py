"""LangChain: a chat message history, a retriever and tools. Needs the `langchain` extra."""

from collections.abc import Sequence
from contextlib import suppress

from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from anamnesis.errors import NotFound
from anamnesis.mcp.memory_tools import group
from anamnesis.memory import Memory

try:
    from langchain_core.chat_history import BaseChatMessageHistory
except ImportError:  # LangChain 2 is to remove it, and the retriever and tools do not need it.
    BaseChatMessageHistory = object  # type: ignore[assignment, misc]

__all__ = ["AnamnesisChatMessageHistory", "AnamnesisRetriever", "anamnesis_tools"]


class AnamnesisChatMessageHistory(BaseChatMessageHistory):
    """Keeps the text of human and AI messages, and learns from the human ones."""

    def __init__(self, session_id: str, memory: Memory) -> None:
        self._conversation, self._memory = session_id, memory

    @property
    def messages(self) -> list[BaseMessage]:  # type: ignore[override]
        try:
            turns = self._memory.conversation(self._conversation).messages
        except NotFound:
            return []
        return [(HumanMessage if each.role == "user" else AIMessage)(each.text) for each in turns]

    def add_messages(self, messages: Sequence[BaseMessage]) -> None:
        for each in messages:
            if isinstance(each, HumanMessage | AIMessage) and each.text.strip():
                role = "user" if isinstance(each, HumanMessage) else "assistant"
                self._memory.add_message(str(each.text), role, self._conversation)

    def clear(self) -> None:
        """Erases the conversation, and the beliefs that rest on it alone."""
        with suppress(NotFound):
            self._memory.erase_conversation(self._conversation)


class AnamnesisRetriever(BaseRetriever):
    """One document for each belief that the request needs, and none when it needs none."""

    memory: Memory
    k: int = 5

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun
    ) -> list[Document]:
        recalled = self.memory.recall(query, self.k, budget=200 * self.k)
        return [
            Document(
                belief.text,
                id=belief.id,
                metadata={
                    "last_seen": belief.last_seen.isoformat(),
                    "origin": belief.origin,
                    "disputed": bool(belief.disputed_by),
                    "stale": factors.stale,
                },
            )
            for belief, factors in zip(recalled.beliefs, recalled.factors, strict=True)
        ]


def anamnesis_tools(memory: Memory) -> list[BaseTool]:
    """The MCP server's tools about the person."""
    return [
        StructuredTool.from_function(function, handle_tool_error=True)
        for function, _ in group.bound(lambda _: memory, ToolException)
    ]
