"""Runs with no key: `pip install '.[langchain]' && python examples/langchain_memory.py`."""

from anamnesis import Memory
from anamnesis.integrations.langchain import (
    AnamnesisChatMessageHistory,
    AnamnesisRetriever,
    anamnesis_tools,
)

with Memory(":memory:") as memory:
    history = AnamnesisChatMessageHistory("monday", memory)
    history.add_user_message("I'm allergic to peanuts. What can I take on a hike?")
    history.add_ai_message("Oat bars and dried mango.")

    for document in AnamnesisRetriever(memory=memory).invoke("Book a Thai dinner for Friday"):
        print("Retrieved:", document.page_content)

    tools = {tool.name: tool for tool in anamnesis_tools(memory)}  # For `model.bind_tools`.
    print("Tool:", tools["search_history"].invoke({"query": "mango", "role": "assistant"}))
