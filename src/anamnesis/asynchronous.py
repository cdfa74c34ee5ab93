"""`Memory`, awaited. Each call runs in a thread, since the core is synchronous."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from anamnesis.arguments import StrPath
from anamnesis.memory import Memory

P = ParamSpec("P")
T = TypeVar("T")


def _awaited(
    method: Callable[Concatenate[Memory, P], T],
) -> Callable[Concatenate["AsyncMemory", P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(owner: "AsyncMemory", /, *given: P.args, **named: P.kwargs) -> T:
        bound: Callable[..., T] = getattr(owner._memory, method.__name__)
        return await asyncio.to_thread(bound, *given, **named)

    return call


class _AwaitedPart:
    def __init__(self, part: object) -> None:
        self._part = part

    def __getattr__(self, name: str) -> Callable[..., Coroutine[Any, Any, Any]]:
        return partial(asyncio.to_thread, getattr(self._part, name))


class AsyncMemory:
    """It takes `Memory`'s arguments, or else a `Memory`, such as one that `connect` gave.

    Cancelling a call stops the wait for it. A write that has begun is still made.
    """

    def __init__(self, db: StrPath | Memory | None = None, **settings: Any) -> None:
        if db is None or isinstance(db, str | os.PathLike):
            db = Memory(db, **settings)
        self._memory: Memory = db

    @property
    def user(self) -> str:
        return self._memory.user

    @property
    def jobs(self) -> _AwaitedPart:
        return _AwaitedPart(self._memory.jobs)

    @property
    def identity(self) -> _AwaitedPart:
        return _AwaitedPart(self._memory.identity)

    @property
    def tokens(self) -> _AwaitedPart:
        return _AwaitedPart(self._memory.tokens)

    def as_user(self, user: str) -> Self:
        return type(self)(self._memory.as_user(user))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    usual_histories = staticmethod(Memory.usual_histories)
    close = _awaited(Memory.close)
    import_history = _awaited(Memory.import_history)
    reread = _awaited(Memory.reread)
    unread_batch = _awaited(Memory.unread_batch)
    submit_claims = _awaited(Memory.submit_claims)
    merge = _awaited(Memory.merge)
    add = _awaited(Memory.add)
    add_message = _awaited(Memory.add_message)
    remember = _awaited(Memory.remember)
    beliefs = _awaited(Memory.beliefs)
    why = _awaited(Memory.why)
    scene = _awaited(Memory.scene)
    conversation = _awaited(Memory.conversation)
    conversations = _awaited(Memory.conversations)
    message = _awaited(Memory.message)
    search = _awaited(Memory.search)
    recall = _awaited(Memory.recall)
    profile = _awaited(Memory.profile)
    about = _awaited(Memory.about)
    entities = _awaited(Memory.entities)
    context = _awaited(Memory.context)
    triples = _awaited(Memory.triples)
    timeline = _awaited(Memory.timeline)
    lineages = _awaited(Memory.lineages)
    diff = _awaited(Memory.diff)
    stats = _awaited(Memory.stats)
    audit = _awaited(Memory.audit)
    review = _awaited(Memory.review)
    users = _awaited(Memory.users)
    confirm = _awaited(Memory.confirm)
    forget = _awaited(Memory.forget)
    restore = _awaited(Memory.restore)
    replace = _awaited(Memory.replace)
    mark = _awaited(Memory.mark)
    merge_entities = _awaited(Memory.merge_entities)
    split_entity = _awaited(Memory.split_entity)
    forget_about = _awaited(Memory.forget_about)
    restore_about = _awaited(Memory.restore_about)
    erase = _awaited(Memory.erase)
    erase_about = _awaited(Memory.erase_about)
    erase_secrets = _awaited(Memory.erase_secrets)
    erase_conversation = _awaited(Memory.erase_conversation)
    erase_user = _awaited(Memory.erase_user)
    spaces = _awaited(Memory.spaces)
    brief = _awaited(Memory.brief)
    move = _awaited(Memory.move)
    move_conversation = _awaited(Memory.move_conversation)
    rename_space = _awaited(Memory.rename_space)
    merge_spaces = _awaited(Memory.merge_spaces)
    erase_space = _awaited(Memory.erase_space)
    consolidate = _awaited(Memory.consolidate)
    consolidate_users = _awaited(Memory.consolidate_users)
    export = _awaited(Memory.export)
    dump = _awaited(Memory.dump)
    reindex = _awaited(Memory.reindex)
    doctor = _awaited(Memory.doctor)
    ops = _awaited(Memory.ops)
    reflect = _awaited(Memory.reflect)
    anchor = _awaited(Memory.anchor)
    self = _awaited(Memory.self)
