"""Turns a job's row into the record that callers see, and its failure back into an error."""

import json
from dataclasses import asdict, replace

from anamnesis import errors, times
from anamnesis.errors import AnamnesisError, Cancelled
from anamnesis.providers.api import without_servers_words
from anamnesis.records import ImportReport, Job, Usage
from anamnesis.store.scope import AnyRow


def encoded(value: ImportReport | Usage | None) -> str | None:
    if isinstance(value, ImportReport):
        value = replace(value, problems=list(map(without_servers_words, value.problems)))
    return json.dumps(asdict(value)) if value else None


def job_of(row: AnyRow) -> Job:
    has_died = row.state == "running" and row.held_until and row.held_until <= times.now()
    return Job(
        id=row.id,
        kind=row.kind,
        state="queued" if has_died else row.state,
        created_at=row.created_at,
        due_at=row.due_at,
        finished_at=row.finished_at,
        stage=row.stage,
        done=row.done,
        total=row.total,
        usage=Usage(**json.loads(row.usage)) if row.usage else None,
        report=_report(row.report) if row.report else None,
        error=row.error,
    )


def _report(text: str) -> ImportReport:
    fields = json.loads(text)
    return ImportReport(**fields | {"usage": fields["usage"] and Usage(**fields["usage"])})


def failure_of(error: Exception) -> dict[str, str]:
    """The message of an unexpected error can hold the person's words, so only its kind is kept."""
    kind = type(error).__name__
    if isinstance(error, AnamnesisError):
        return {"failure": kind, "error": without_servers_words(str(error))}
    return {"failure": AnamnesisError.__name__, "error": f"The job failed with {kind}."}


def error_of(row: AnyRow) -> AnamnesisError:
    if row.state == "cancelled":
        return Cancelled("The job was cancelled. What it had done is kept.")
    kind: type[AnamnesisError] = getattr(errors, row.failure, AnamnesisError)
    return kind(row.error)
