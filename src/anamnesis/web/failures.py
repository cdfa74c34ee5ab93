"""The one shape of every error."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from anamnesis.calls import ERROR_HEADER
from anamnesis.errors import (
    AnamnesisError,
    Cancelled,
    Conflict,
    Forbidden,
    InvalidInput,
    NotFound,
    UnreadableHistory,
)
from anamnesis.text import storable

EXPECTED = (AnamnesisError, HTTPException, RequestValidationError)


class Problem(BaseModel):
    code: str
    message: str


class Failure(BaseModel):
    error: Problem


def body_of(status: int, message: str) -> dict[str, dict[str, str]]:
    # Python renamed these two in 3.13.
    code = {413: "too_large", 422: "unprocessable"}.get(status) or HTTPStatus(status).name.lower()
    return {"error": {"code": code, "message": storable(message)}}


def failure(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse(body_of(status, message), status, headers)


def status_of(error: Exception) -> int:
    if isinstance(error, NotFound):
        return 404
    if isinstance(error, Forbidden):
        return 403
    if isinstance(error, Cancelled | Conflict):
        return 409
    return 400 if isinstance(error, InvalidInput | UnreadableHistory) else 503


def answer(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return failure(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return failure(422, f"{'.'.join(map(str, first['loc']))[:100]}: {first['msg']}.")
    kind = type(error).__name__ + ("" if getattr(error, "may_retry", True) else " final")
    return failure(status_of(error), str(error), {ERROR_HEADER: kind})
