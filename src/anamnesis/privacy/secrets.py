"""Keys, tokens and passwords: never believed, and never sent to a provider."""

import re

REDACTED = "[redacted]"

_SHAPED = re.compile(
    r"""
    -----BEGIN(?s:.*?)(?:-----END[^\n]*|\Z)
    | \b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[abprs]|hf|whsec)[-_][\w-]{8,}
    | \b(?:AKIA|ASIA|AIza|eyJ)[\w.-]{12,}
    | (?<=://)[^\s/:@]{1,100}:[^\s/@]+(?=@)
    | (?<=Bearer\ )[\w.~+/=-]{8,}
    | (?<![\w+/])(?=[\w+/]*\d)(?=[\w+/]*[A-Za-z])[\w+/]{24,}
    | \b\d{3}-\d\d-\d{4}\b | \b\d(?:[ -]?\d){12,18}\b
    """,
    re.ASCII | re.VERBOSE,
)
_LABELLED = re.compile(
    r"""
    (?P<label>
      (?<![a-z])
      (?: (?P<phrase>pass\ ?phrase|(?:seed|recovery)\ (?:phrase|codes?))
        | pass(?:word|code|wd|wort)|pwd|pin(?:\ code|\ number)?|cvv|ssn|iban|token|secret(?=\W*[:=])
        | (?:api|access|secret|private|license|licence)[\ _-]?key
        | (?:door|alarm|gate|security|safe|lock)\ code
        | (?:card|account|passport|security|insurance)\ (?:number|no)
        | kennwort|mot\ de\ passe|contraseña|senha|пароль|密码|密碼|パスワード|비밀번호 )
      (?:\ (?:for|to|on|at|of)\ (?:\S+\ ){0,3}?\S+?)?
      (?: ["']?\ *[:=：]|\ (?:is|was|are|to|ist|lautet|est|es|é)\b:?|'s\b|[是为は는]|(?=\ \S*\d) )
      \s*
    )
    (?(phrase)[^\n]+|(?:"[^"\n]*"|'[^'\n]*'|(?:now\ )?[^\s，。]+))
    """,
    re.IGNORECASE | re.VERBOSE,
)


def holds_secret(text: str) -> bool:
    return bool(REDACTED in text or _SHAPED.search(text) or _LABELLED.search(text))


def redacted(text: str) -> str:
    return _LABELLED.sub(rf"\g<label>{REDACTED}", _SHAPED.sub(REDACTED, text))
