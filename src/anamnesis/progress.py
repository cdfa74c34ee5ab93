"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with a stage, how much of it is done, and its size if that is known.

The stage's name may be followed by a colon and a remark.
"""


def silent(stage: str, done: int, total: int | None) -> None:
    pass
