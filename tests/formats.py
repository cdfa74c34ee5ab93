"""Builds small exports in each vendor's format."""

import html
import io
import json
import zipfile
from datetime import datetime

from anamnesis.jobs.tally import FileTally
from anamnesis.sources import read_history

AT = "2024-03-01T10:00:00Z"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(
                name, content if isinstance(content, str | bytes) else json.dumps(content)
            )
    return buffer.getvalue()


def jsonl(*records):
    return "".join(json.dumps(each) + "\n" for each in records)


def parsed(tmp_path, content, name="export"):
    """The tally of an import, with its `messages` and their `texts`."""
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    tally = FileTally()
    tally.messages = [each.message for each in tally.stored_messages(read_history(tmp_path / name))]
    tally.texts = [each.text for each in tally.messages]
    return tally


def node(text, role="user", at=AT, kind="text", **more):
    return {
        "author": {"role": role},
        "create_time": at and datetime.fromisoformat(at).timestamp(),
        "content": {"content_type": kind, "parts": text if isinstance(text, list) else [text]},
    } | more


def chatgpt(name, *messages, **more):
    mapping = {"n0": {"parent": None, "message": None}}
    for number, message in enumerate(messages, 1):
        mapping[f"n{number}"] = {"parent": f"n{number - 1}", "message": message}
    return {
        "id": name,
        "title": None,
        "mapping": mapping,
        "current_node": f"n{len(messages)}",
    } | more


def activity(title, answer="<p>Fine.</p>", at=AT, chats=("aa",), header="Gemini Apps"):
    links = [{"url": f"https://gemini.google.com/app/{each}"} for each in chats]
    answered = {"safeHtmlItem": [{"html": answer}]} if answer else {}
    return {"header": header, "title": title, "time": at, "details": links} | answered


def card(title, date, answer="<p>Fine.</p>", notice="", header="Gemini Apps"):
    return (
        '<div class="outer-cell mdl-cell"><div class="mdl-grid"><div class="header-cell">'
        f'<p class="mdl-typography--title">{header}<br></p></div><div class="content-cell body-1">'
        f"{html.escape(title)}<br>{notice}{date}<br>{answer}<br></div>"
        '<div class="content-cell mdl-typography--text-right"></div>'
        '<div class="content-cell mdl-typography--caption"><b>Details:</b><br>'
        '<a href="https://gemini.google.com/app/aa">link</a><br></div></div></div>'
    )


def page(*cards):
    return (
        f"<html><head><style>{'p{} ' * 40_000}</style></head><body>{''.join(cards)}</body></html>"
    )


def record(uuid, content, kind="user", at=AT, thread="s1", **more):
    message = {"role": kind, "content": content}
    return {
        "type": kind,
        "uuid": uuid,
        "sessionId": thread,
        "timestamp": at,
        "message": message,
    } | more


def rollout(kind, at=AT, **payload):
    return {"timestamp": at, "type": kind, "payload": payload}


def event(text, kind="user_message", at=AT):
    return rollout("event_msg", at, type=kind, message=text)


def item(*texts, role="user", at=AT):
    content = [{"type": "input_text", "text": each} for each in texts]
    return rollout("response_item", at, type="message", role=role, content=content)
