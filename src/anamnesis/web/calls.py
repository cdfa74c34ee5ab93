"""Calls a method of `Memory` by its name. `anamnesis.connect` is the client."""

import inspect
from operator import attrgetter
from typing import Annotated, Any

from fastapi import Body, Response
from pydantic_core import to_json

from anamnesis.calls import READING, WRITING
from anamnesis.errors import InvalidInput, NotFound
from anamnesis.memory import Memory
from anamnesis.web.routing import ONLY_READS, CallersMemory, router

api = router("calls")
Arguments = Annotated[dict[str, Any], Body(description="By name, as in the library.")]


def _call(
    memory: Memory, method: str, arguments: dict[str, Any], among: frozenset[str]
) -> Response:
    if method not in among:
        raise NotFound(f"There is no such method here. These are: {', '.join(sorted(among))}.")
    function = attrgetter(method)(memory)
    try:
        if "progress" in arguments:
            raise TypeError("progress cannot be sent")
        inspect.signature(function).bind(**arguments)
    except TypeError as error:
        raise InvalidInput(f"The arguments do not fit {method}: {error}.") from None
    return Response(to_json(function(**arguments)), media_type="application/json")


@api.post("/reads/{method}", openapi_extra=ONLY_READS)
def read(memory: CallersMemory, method: str, arguments: Arguments) -> Response:
    return _call(memory, method, arguments, READING)


@api.post("/writes/{method}")
def write(memory: CallersMemory, method: str, arguments: Arguments) -> Response:
    return _call(memory, method, arguments, WRITING)
