"""The two tools that ChatGPT's deep research asks for, in the shapes that it reads."""

from pydantic import BaseModel

from anamnesis import display
from anamnesis.errors import NotFound
from anamnesis.mcp.memory_tools import FORGOTTEN, hits_within, opened, within
from anamnesis.mcp.tools import READS, ToolGroup
from anamnesis.memory import Memory
from anamnesis.text import one_line

group = ToolGroup("", is_structured=True)


class Result(BaseModel):
    id: str
    title: str
    url: str


class Results(BaseModel):
    results: list[Result]


class Fetched(Result):
    text: str


def _result(item_id: str, title: str) -> Result:
    return Result(id=item_id, title=one_line(title, 200), url=f"anamnesis://{item_id}")


@group.tool(READS)
def search(memory: Memory, query: str, space: str = "") -> Results:
    """For deep research: ids of beliefs and messages on a subject, to fetch."""
    held = within(memory, memory.beliefs(query=query), space)[:5] if query.strip() else []
    found = [_result(each.id, f"Belief: {each.text}") for each in held]
    for hit in hits_within(memory, query, space):
        found.append(_result(hit.message.id, f"{display.day(hit.message.at)}: {hit.snippet}"))
    return Results(results=found)


@group.tool(READS)
def fetch(memory: Memory, id: str) -> Fetched:
    """The whole text of a search result."""
    try:
        explained = memory.why(id)
        text = FORGOTTEN if explained.belief.forgotten else display.why(explained)
    except NotFound:
        try:
            text = opened(memory, id)
        except NotFound:
            raise NotFound("Nothing has that id. Give one that search returned.") from None
    return Fetched(**_result(id, text.partition("\n")[0]).model_dump(), text=text)
