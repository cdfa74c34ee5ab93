"""What providers have cost each user in each calendar month."""

from anamnesis import times
from anamnesis.store.schema import spending
from anamnesis.store.scope import Scope


def _month() -> str:
    return f"{times.now():%Y-%m}"


def this_month(scope: Scope) -> float:
    query = scope.select(spending, spending.c.dollars).where(spending.c.month == _month())
    return float(scope.run(query).scalar() or 0)


def add(scope: Scope, dollars: float) -> None:
    row = {"user_id": scope.user_id, "month": _month(), "dollars": this_month(scope) + dollars}
    own = (spending.c.user_id == scope.user_id) & (spending.c.month == row["month"])
    scope.run(spending.delete().where(own))
    scope.run(spending.insert().values(row))
