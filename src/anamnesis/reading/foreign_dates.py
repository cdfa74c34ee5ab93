"""Dates in the other languages. Each is put into English, and resolved as an English one is."""

import re
from datetime import datetime

from anamnesis.dates import StatedDate, stated_date, with_resolved_dates

_COUNTS = """
    1 ein einem einer un una um uma une 一
    2 zwei dos dois duas deux 两 二
    3 drei tres três trois 三
    4 vier cuatro quatro quatre 四
    5 fünf cinco cinq 五
    6 sechs seis six 六
    7 sieben siete sete sept 七
    8 acht ocho oito huit 八
    9 neun nueve nove neuf 九
    10 zehn diez dez dix 十
"""
_UNITS = """
    day tag tage tagen día días dia dias jour jours 天 日
    week woche wochen semana semanas semaine semaines 周 个星期 週間
    month monat monate monaten mes meses mês mois 个月 ヶ月 か月 カ月
    year jahr jahre jahren año años ano anos an ans année 年
"""
_MONTHS = """
    January januar enero janeiro janvier
    February februar febrero fevereiro février
    March märz marzo março mars
    April april abril avril
    May mai mayo maio
    June juni junio junho juin
    July juli julio julho juillet
    August august agosto août
    September september septiembre setembro septembre
    October oktober octubre outubro octobre
    November november noviembre novembro novembre
    December dezember diciembre dezembro décembre
"""


def _english(table: str) -> dict[str, str]:
    lines = (line.split() for line in table.strip().split("\n"))
    return {word: words[0] for words in lines for word in words[1:]}


def _any_of(name: str, words: dict[str, str], more: str = "") -> str:
    return f"(?P<{name}>{'|'.join(sorted(words, key=len, reverse=True))}{more})"


_WORDS = _english(_COUNTS) | _english(_UNITS) | _english(_MONTHS)
_COUNT = _any_of("count", _english(_COUNTS), r"|\d\d?")
_UNIT, _MONTH = _any_of("unit", _english(_UNITS)), _any_of("month", _english(_MONTHS))
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_PHRASES = {
    rf"\b(?:vor|hace|há|faz|il y a) {_COUNT} {_UNIT}\b": "{count} {unit}s ago",
    rf"{_COUNT}{_UNIT}前": "{count} {unit}s ago",
    rf"\b(?:seit|depuis) {_COUNT} {_UNIT}\b": "since {count} {unit}s ago",
    rf"\b(?:in|dentro de|daqui a|dans) {_COUNT} {_UNIT}\b": "in {count} {unit}s",
    rf"{_COUNT}{_UNIT}[后後]": "in {count} {unit}s",
    rf"\b(?:seit|desde|depuis) (?:{_MONTH} (?:de )?)?{_YEAR}": "since {month} {year}",
    rf"{_YEAR}年(?:から|以来|起|开始)": "since {year}",
    rf"\b(?:seit|desde|depuis) {_MONTH}\b": "since {month}",
    rf"\b(?:im|en|em) {_MONTH} (?:de )?{_YEAR}": "in {month} {year}",
    rf"\b(?:letzte[nsm]?|vorige[nsm]?) {_UNIT}\b": "last {unit}",
    rf"\b{_UNIT} (?:pasad[oa]|passad[oa]|derni[eè]re?)\b": "last {unit}",
    rf"\b(?:nächste[nsm]?|próxim[oa]) {_UNIT}\b": "next {unit}",
    rf"\b{_UNIT} (?:que viene|que vem|prochaine?)\b": "next {unit}",
    r"上周|上个?星期|先週": "last week",
    r"上个?月|先月": "last month",
    r"去年|昨年": "last year",
    r"下周|下个?星期|来週": "next week",
    r"下个月|来月": "next month",
    r"明年|来年": "next year",
    r"\b(?:gestern|ayer|ontem)\b|昨天|昨日": "yesterday",
    r"\b(?:amanhã|demain)\b|(?<!la )\bmañana\b|明天|明日": "tomorrow",
}


def with_date(text: str, said: datetime) -> tuple[str, StatedDate | None]:
    """The text with its first relative date resolved, and the date that it states."""
    for pattern, form in _PHRASES.items():
        if found := re.search(pattern, text, re.IGNORECASE):
            parts = {
                k: _WORDS.get((v or "").lower(), v or "") for k, v in found.groupdict().items()
            }
            english = " ".join(form.format(**parts).split())
            resolved = with_resolved_dates(english, said).removeprefix(english)
            return text[: found.end()] + resolved + text[found.end() :], stated_date(english, said)
    return text, None
