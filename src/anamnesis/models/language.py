"""Tells whether the local model, which knows only English, can read a text."""

import re
import threading
from functools import lru_cache
from typing import Any

from cachetools import cached

_ENGLISH = re.compile(
    r"\b(?:I|(?i:the|and|my|you|with|what|how|this|that|have|it|of|for|are|not|i'm|our|from))\b"
)


def is_foreign(prose: str) -> bool:
    """Errs towards English, since an identifier is often wrong on short or technical text."""
    return _is_foreign(" ".join(prose.split())[:1000])


@lru_cache(4096)
def _is_foreign(prose: str) -> bool:
    letters = [character for character in prose if character.isalpha()]
    words = len(prose.split())
    if len(_ENGLISH.findall(prose)) > words / 12:
        return False
    if sum(letter > "\u024f" for letter in letters) > len(letters) / 3:
        return True
    if words < 4:
        return False
    chances = dict(_identifier().rank(prose))
    return bool(max(chances.values()) > 0.5 and chances["en"] < 0.01)


@cached({}, condition=threading.Condition())
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
