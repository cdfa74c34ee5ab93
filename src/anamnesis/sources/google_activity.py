"""Google's My Activity, as JSON or as HTML in the account's language."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from functools import lru_cache

from anamnesis.sources.documents import Document, Record
from anamnesis.sources.items import object_in, objects_in, text_of, time_of, values_in
from anamnesis.sources.json_stream import CHUNK, RECORD_LIMIT, too_large
from anamnesis.times import in_utc

_CARD = re.compile(r"<div\s+class=\"outer-cell")
_CELL = re.compile(r"<div\s+class=\"content-cell([^<>]*)>")
_CHAT = re.compile(r"gemini\.google\.com/(?:u/\d+/)?app/(?:c/)?(\w{1,64})")
_TAG = re.compile(r"</?(\w+)[^<>]*>")
_BLOCKS = {"p", "br", "li", "tr", "div", "pre", "hr", "blockquote", "h1", "h2", "h3", "h4", "h5"}
LONGEST_TIME = 80
"""Characters. The pattern would take far too long to refuse a long line."""
_CLOCK = re.compile(
    r"(?P<day>.*?\d{4}.*?)[\s,]*(?:à|um|a las|às|klo|kl\.)?\s*"
    r"(?P<before>凌晨|清晨|[上中下]午|晚上|午[前後]|오[전후])?\s*"
    r"(?<!\d)(?P<h>\d\d?)(?:[:.](?=\d\d[:.]\d)|시 )(?P<m>\d\d?)(?:[:.]|분 )(?P<s>\d\d?)초?\s*"
    r"(?P<after>[AP]\.?\s?M\.?|[πμ]\.μ\.)?\s*"
    r"(?P<zone>[^\W\d]*)(?:(?P<sign>[+−-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?",
    re.IGNORECASE,
)
_AFTERNOON = ("中午", "下午", "晚上", "午後", "오후", "p", "μ")
# The label is the one in force at export, and every time in the file uses its offset.
_ZONES = {
    label: hours
    for hours, labels in {
        0: "UTC GMT WET", 1: "CET MEZ SEČ BST WEST WAT", 2: "CEST MESZ SELČ EET SAST CAT",
        3: "EEST MSK TRT EAT IDT", 4: "GST", 5: "PKT", 5.5: "IST", 7: "ICT WIB",
        8: "SGT HKT AWST MYT PHT", 9: "JST KST", 9.5: "ACST", 10: "AEST", 10.5: "ACDT",
        11: "AEDT", 12: "NZST", 13: "NZDT", -3: "BRT ART ADT", -4: "EDT AST", -5: "EST CDT",
        -6: "CST MDT", -7: "MST PDT", -8: "PST AKDT", -9: "AKST", -10: "HST",
    }.items()
    for label in labels.split()
}  # fmt: skip


@dataclass(frozen=True)
class Activity:
    """`answer` is HTML, and `at` is to the second."""

    product: str
    title: str
    at: datetime | None
    answer: str
    chats: list[str]
    doubtful_zone: str | None = None


def is_activity(document: Document) -> bool:
    return any({"header", "title", "time"} <= each.keys() for each in document.head) or (
        not document.head and bool(_CARD.search(document.opening))
    )


def activities(document: Document) -> Iterator[Activity]:
    if document.head:
        return (_from_json(object_in(each)) for each in document.values())
    return map(_from_html, _cards(document))


def html_text(markup: str) -> str:
    def gap(tag: re.Match[str]) -> str:
        return "\n" if tag[1] in _BLOCKS else " " if tag[1] in ("td", "th") else ""

    return re.sub(r"\n{3,}", "\n\n", text_of(html.unescape(_TAG.sub(gap, markup)))).strip()


def _chats(text: str) -> list[str]:
    return sorted(set(_CHAT.findall(text)))


def _from_json(record: Record) -> Activity:
    names = map(text_of, (record.get("header"), *values_in(record.get("products"))))
    links = [
        record.get("titleUrl"),
        *(each.get("url") for each in objects_in(record.get("details"))),
    ]
    at = time_of(record.get("time"))
    return Activity(
        ", ".join(dict.fromkeys(filter(None, names))),
        text_of(record.get("title")),
        at and at.replace(microsecond=0),
        "<br>".join(text_of(each.get("html")) for each in objects_in(record.get("safeHtmlItem"))),
        _chats(" ".join(map(text_of, links))),
    )


def _cards(document: Document) -> Iterator[str]:
    rest, has_begun = "", False
    with document.text() as stream:
        while chunk := stream.read(max(CHUNK, len(rest))):
            *whole, rest = _CARD.split(rest + chunk)
            yield from whole if has_begun else whole[1:]
            has_begun |= bool(whole)
            if len(rest) > RECORD_LIMIT:
                raise too_large()
    yield rest


def _from_html(card: str) -> Activity:
    header, *cells = _CELL.split(card)
    product = html_text(header.partition(">")[2])
    title, *pieces = re.split(r"<br\s*/?>", cells[1] if cells else "")
    chats = _chats(
        "".join(
            text for kind, text in zip(cells[::2], cells[1::2], strict=True) if "caption" in kind
        )
    )
    # Notices of attachments and Gems can stand between the prompt and the date.
    for place, piece in enumerate(pieces):
        if len(piece) < 120 and (dated := _moment(html_text(piece))):
            answer = "<br>".join(pieces[place + 1 :])
            has_words = html_text(answer[:2000])
            return Activity(
                product, html_text(title), dated[0], has_words and answer, chats, dated[1]
            )
    return Activity(product, html_text(title), None, "", chats)


def _moment(text: str) -> tuple[datetime, str | None] | None:
    """With the zone's label, if its offset is a guess."""
    line = " ".join(text.split())
    found = _CLOCK.fullmatch(line) if len(line) <= LONGEST_TIME else None
    if not found or not (day := _day(found["day"])):
        return None
    hour, zone = int(found["h"]), found["zone"].upper()
    if half := (found["before"] or found["after"] or "").lower():
        hour = hour % 12 + 12 * half.startswith(_AFTERNOON)
    offset = timedelta(hours=_ZONES.get(zone, 0))
    if found["sign"]:
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        offset *= 1 if found["sign"] == "+" else -1
    is_doubtful = not found["sign"] and (zone in ("CST", "IST") or zone not in _ZONES)
    try:
        clock = time(hour, int(found["m"]), int(found["s"]), tzinfo=timezone(offset))
        return in_utc(datetime.combine(day, clock)), (zone or "(none)") if is_doubtful else None
    except (ValueError, OverflowError):
        return None


@lru_cache(4096)
def _day(text: str) -> date | None:
    numbers = [int(each) for each in re.findall(r"\d+", text)]
    if len(numbers) == 3:
        try:
            return date(*(numbers if numbers[0] > 31 else numbers[::-1]))
        except (ValueError, OverflowError):
            return None

    import dateparser

    found: datetime | None = dateparser.parse(text, settings={"STRICT_PARSING": True})
    return found.date() if found else None
