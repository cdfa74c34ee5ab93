"""A chatbot for many users. It needs no key: put your own model in the place of `answer`."""

from anamnesis import Memory


def answer(recalled: str, request: str) -> str:
    return f"You asked: {request}\n{recalled or 'Nothing that I know of you matters here.'}"


def chat(memories: Memory, user: str, request: str) -> str:
    memory = memories.as_user(user)
    reply = answer(memory.recall(request).text, request)
    turns = [{"role": "user", "content": request}, {"role": "assistant", "content": reply}]
    memory.add(turns, conversation="support", metadata={"channel": "web"})
    return reply


with Memory(":memory:") as memories:
    chat(memories, "ana", "I'm allergic to peanuts. Any quick snack ideas?")
    chat(memories, "ben", "I'm vegetarian. Any quick snack ideas?")
    for user in memories.users():
        print(f"To {user}: {chat(memories, user, 'Book a Thai dinner for Friday')}\n")
