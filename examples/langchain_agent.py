"""A LangChain agent that remembers across threads. It needs the `langchain` extra, and no key."""

from langchain.agents import create_agent
from langchain_core.language_models import SimpleChatModel

from anamnesis import Memory
from anamnesis.integrations.langgraph import AnamnesisMiddleware


class Echo(SimpleChatModel):
    """Repeats its instructions. Put a real model in its place."""

    _llm_type = "echo"

    def _call(self, messages, stop=None, run_manager=None, **options) -> str:
        return messages[0].text if messages[0].type == "system" else "Noted."


with Memory(":memory:") as memory:
    agent = create_agent(Echo(), middleware=[AnamnesisMiddleware(memory)])
    said = {"monday": "I'm allergic to peanuts.", "friday": "Book a Thai dinner for tonight"}
    for thread, text in said.items():
        run = {"configurable": {"thread_id": thread, "user_id": "ana"}}
        state = agent.invoke({"messages": [{"role": "user", "content": text}]}, run)
        print(state["messages"][-1].text)
