"""Gemini's activity in Google Takeout: a flat list of prompts with their answers."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from anamnesis.ids import digest
from anamnesis.sources.documents import Document
from anamnesis.sources.google_activity import Activity, activities, html_text, is_activity
from anamnesis.sources.items import (
    EARLIEST,
    Conversation,
    Item,
    Notice,
    Skipped,
    Unreadable,
    Utterance,
)

NAME = "gemini"
HOW_TO_EXPORT = (
    "Gemini's chats are in Takeout under My Activity: tick that product, not Gemini, and include "
    "Gemini Apps."
)
GAP = timedelta(minutes=30)

_PREFIX = re.compile(
    r"(?:Prompted|Branched|Asked|Said|Live Prompt|Submitted query|Hiciste la petición|Pokyn:?"
    r"|Υποβλήθηκε το ερώτημα|분기된|(?:Eingegebener Prompt|Prompt\s|Has dicho|Wysłano zapytanie"
    r"|送信したメッセージ):)(?:\s+|$)|已提示\s*"
)
_SUFFIX = " と言いました"
_NOT_A_PROMPT = re.compile(
    r"Used (?:an Assistant feature|Gemini Apps)$|Created Gemini Canvas|Selected preferred draft"
    r"|Answered survey question|Gave feedback|Cleared previous feedback"
)


def recognises(document: Document) -> bool:
    return is_activity(document)


def read(document: Document) -> Iterator[Item]:
    first = next((each for each in activities(document) if each.product), None)
    if first and not _is_gemini(first):
        yield Notice(
            f"{document.name} is Google's activity on {first.product[:40]}. {HOW_TO_EXPORT}"
        )
        return
    starts: list[datetime] = []
    zones = set()
    for number, each in enumerate(activities(document), 1):
        if (prompt := _prompt(each)) is None:
            yield Skipped("Gemini activity that is not a prompt")
        elif each.at is None:
            yield Unreadable(f"{document.name}, record {number}", "it has no readable time")
        else:
            if not each.chats and not starts:
                starts = _guessed_starts(document)
                yield Notice(
                    "Some Gemini turns have no chat link, so pauses were used to group them."
                )
            guess = starts and f"guessed-{starts[bisect_right(starts, each.at) - 1]:%Y%m%d-%H%M%S}"
            messages = _messages(each, prompt, each.at)
            # A turn before a branch point is in every branch, and is stored with the first.
            for chat in each.chats or [str(guess)]:
                yield Conversation(NAME, chat, "", messages)
            zones.add(each.doubtful_zone)
    for zone in sorted(filter(None, zones)):
        yield Notice(f"The time zone {zone} is ambiguous, so Gemini's times may be hours out.")


def _is_gemini(activity: Activity) -> bool:
    return "Gemini" in activity.product or "Bard" in activity.product


def _prompt(activity: Activity) -> str | None:
    title = activity.title.strip()
    if not _is_gemini(activity) or _NOT_A_PROMPT.match(title):
        return None
    if prefix := _PREFIX.match(title):
        return title[prefix.end() :]
    return title.removesuffix(_SUFFIX) if activity.answer or title.endswith(_SUFFIX) else None


def _guessed_starts(document: Document) -> list[datetime]:
    unlinked = (
        each for each in activities(document) if not each.chats and _prompt(each) is not None
    )
    times = sorted(each.at for each in unlinked if each.at)
    return [later for earlier, later in pairwise([EARLIEST, *times]) if later - earlier > GAP]


def _messages(activity: Activity, prompt: str, at: datetime) -> list[Utterance]:
    # There are no ids. The second and the words are what HTML, JSON and later exports share.
    key = digest(at, *prompt.split())
    both = (
        Utterance(key, key, "user", prompt, at, 0),
        Utterance(f"{key}-answer", f"{key}-answer", "assistant", html_text(activity.answer), at, 1),
    )
    return [each for each in both if each.text]
