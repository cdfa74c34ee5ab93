"""Column types, and a comparison, that mean the same on every engine."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from sqlalchemy import Boolean, ColumnElement, DateTime, Dialect, LargeBinary, TypeDecorator
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeEngine, UserDefinedType

from anamnesis.errors import StoreError
from anamnesis.times import in_utc

WIDTH = 384
READS_BLOBS = "reads_blobs"
BLOBS = {READS_BLOBS: True}
"""Options for a query whose answer is mostly bytes, which a server would otherwise send as text."""


class Moment(TypeDecorator[datetime]):
    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and in_utc(value)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and in_utc(value)

    def result_processor(self, dialect: Dialect, coltype: Any) -> Callable[[Any], datetime | None]:
        process = super().result_processor(dialect, coltype)
        assert process

        def checked(value: Any) -> datetime | None:
            try:
                return process(value)
            except (ValueError, TypeError, OverflowError):
                raise StoreError(
                    "The store holds a date that cannot be read, so it is damaged. "
                    "Restore a dump, or import your histories into a new store."
                ) from None

        return checked


class _NativeVector(UserDefinedType[str]):
    cache_ok = True

    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **options: Any) -> str:
        return f"{self.name}({WIDTH})"


class Vector(TypeDecorator[bytes]):
    """A packed vector, which an engine that can search vectors holds in its own type."""

    impl = LargeBinary
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        if dialect.name == "sqlite":
            return LargeBinary()
        # At half the size, PostgreSQL keeps a vector in its row, where a scan finds it at once.
        return _NativeVector("HALFVEC" if dialect.name == "postgresql" else "VECTOR")

    def process_bind_param(self, value: bytes | None, dialect: Dialect) -> bytes | str | None:
        if value is None or dialect.name == "sqlite":
            return value
        from anamnesis.store.vectors import as_text

        return as_text(value)

    def process_result_value(self, value: bytes | str | None, dialect: Dialect) -> bytes | None:
        if not isinstance(value, str):
            return value
        from anamnesis.store.vectors import pack

        return pack(value[1:-1].split(","))


class _Like(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True


@compiles(_Like)
def _like(element: _Like, compiler: SQLCompiler, **options: Any) -> str:
    column, pattern = (compiler.process(each, **options) for each in element.clauses)
    operator = "LIKE" if compiler.dialect.name == "sqlite" else "ILIKE"
    return f"({column} {operator} {pattern} ESCAPE '/')"


def has_words(column: ColumnElement[str], words: str) -> ColumnElement[bool]:
    """In any case. On SQLite, `icontains` would first copy each text, which is slower."""
    return _Like(column, "%" + re.sub("[%_/]", r"/\g<0>", words) + "%")
