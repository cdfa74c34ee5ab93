"""Finds a secret whose label is outside its own text: in a question, or in a key of JSON.

Both rules are narrow, since what they find is blanked for good.
"""

import re
from typing import Any

from anamnesis.privacy.secrets import REDACTED, may_be_one, without_secrets

ANSWER_WORDS = 6
ANSWER_CHARACTERS = 300
QUESTION_CHARACTERS = 300
KEY_CHARACTERS = 100
LEAST_CHARACTERS = 6
"""Of a secret in JSON."""

_ENDS_ASKING_FOR_ONE = re.compile(
    r"""
    (?: \b(?:what|enter|give|send|paste|provide|tell|type|confirm|wie|cuál|qual|quel)\b
        [^.?!\n]{0,40}\b(?:your|the|dein|ihr|tu|su|sua|ton|votre)\ (?:[\w-]{1,20}\ ){0,2}
        (?:pass(?:word|code|phrase|wort)|(?-i:PIN)|pin\ (?:code|number)|cvv|(?:api|access)\ key
          |(?:access|api)\ token|(?:door|alarm)\ code|mot\ de\ passe|contraseña|senha)
        (?:,?\ (?:is|for|to|of|please|here)\b[^.?!\n]{0,60})?\ ?[?.:]?
      | (?:密码|密碼|パスワード)[^。？?\n]{0,12}[？?] )\Z
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Four characters or more, of which the last does not end a sentence.
_WORD = re.compile(r"[^\s\"'“”「」,;，。\u3040-\u9fff]{3,200}[^\s\"'“”「」,;，。.?)\u3040-\u9fff]")
_SECRETS_KEY = re.compile(
    r"(?:pass(?:word|wd|phrase)|secret|(?:api|access|secret|private)[ _-]?key"
    r"|(?:access|api|auth|refresh)[ _-]?token)\Z",
    re.IGNORECASE,
)


def possible_answer(text: str) -> str | None:
    """The one word of a short message that could be a secret, if it was asked for."""
    if len(text) > ANSWER_CHARACTERS or len(text.split()) > ANSWER_WORDS:
        return None
    words: list[str] = list(filter(may_be_one, _WORD.findall(text)))
    return words[0] if len(words) == 1 else None


def asks_for_one(question: str) -> bool:
    return bool(_ENDS_ASKING_FOR_ONE.search(question.rstrip()[-QUESTION_CHARACTERS:]))


def json_without_secrets(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: json_without_secrets(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [json_without_secrets(each, key) for each in value]
    if not isinstance(value, str):
        return value
    is_labelled = _SECRETS_KEY.search(key[-KEY_CHARACTERS:]) and len(value) >= LEAST_CHARACTERS
    if is_labelled and " " not in value and may_be_one(value):
        return REDACTED
    return without_secrets(value)[0]
