import io
import json
import random

import pytest

from anamnesis import AnamnesisError, UnreadableHistory
from anamnesis.sources import json_stream, read_history
from anamnesis.sources.items import Conversation
from tests.formats import zipped
from tests.helpers import chat, day, line, texts, turn, write_json, write_lines

ROOT = "00000000-0000-4000-8000-000000000000"
EXPORT = [
    chat("c1", turn("m1", "Café?"), turn("m2", "Oui.", "assistant")),
    chat("blank", turn("m3", "")),
]


def said(path):
    return [
        each
        for item in read_history(path)
        if isinstance(item, Conversation)
        for each in item.messages
    ]


def said_in(tmp_path, *turns):
    return said(write_json(tmp_path / "export.json", [chat("c", *turns)]))


CLEAN = json.dumps(EXPORT, ensure_ascii=False)
SAVED_AS = {
    "plain": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "indented with CRLF": ("\n " + json.dumps(EXPORT, indent=2)).replace("\n", "\r\n").encode(),
    "one chat, indented": json.dumps(EXPORT[0], indent=2).replace("\n", "\r\n").encode(),
    "zip": zipped({"users.json": '[{"uuid": "u"}]', "conversations.json": CLEAN}),
    "zipped on a Mac": zipped(
        {"data/conversations.json": CLEAN, "__MACOSX/data/._conversations.json": "\0\5"}
    ),
    "zip in a zip": zipped({"conversations-000.zip": zipped({"conversations.json": CLEAN})}),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_an_export_reads_alike_however_it_was_saved(tmp_path, form):
    (tmp_path / "renamed").write_bytes(SAVED_AS[form])
    assert [(each.role, each.text) for each in said(tmp_path / "renamed")] == [
        ("user", "Café?"),
        ("assistant", "Oui."),
    ]


def test_a_folder_of_overlapping_zips_counts_each_message_once(tmp_path, local):
    folder = tmp_path / "downloads"
    folder.mkdir()
    (folder / "conversations-000.zip").write_bytes(SAVED_AS["zip"])
    more = json.dumps([*EXPORT, chat("c2", turn("m9", "More"))])
    (folder / "conversations-001.zip").write_bytes(zipped({"conversations.json": more}))
    (folder / "unrelated.json").write_text("[1, 2")
    report = local.import_history(folder, read=False)
    assert (report.found, report.conversations, report.empty, report.messages) == (3, 2, 1, 3)


def test_edits_and_retries_leave_the_newest_branch(tmp_path):
    found = said_in(
        tmp_path,
        turn(
            "a2",
            "Second answer",
            "assistant",
            "2024-01-01T10:03:00+00:00",
            parent_message_uuid="q2",
        ),
        turn("q1", "I live in Rome", parent_message_uuid=ROOT),
        turn("a1", "First answer", "assistant", "2024-01-01T10:01:00Z", parent_message_uuid="q1"),
        turn("q2", "I live in Reno", at="2024-01-01T10:02:00.000000Z", parent_message_uuid=ROOT),
    )
    assert [(each.text, each.at) for each in found] == [
        ("I live in Reno", day("2024-01-01T10:02")),
        ("Second answer", day("2024-01-01T10:03")),
    ]


@pytest.mark.parametrize("parents", [("b", "a"), (ROOT, "missing"), (None, None)])
def test_broken_links_lose_nothing(tmp_path, parents):
    turns = [
        turn(name, name, parent_message_uuid=parent)
        for name, parent in zip("ab", parents, strict=True)
    ]
    assert texts(said_in(tmp_path, *turns)) == ["a", "b"]


def test_a_deep_conversation_needs_no_recursion(tmp_path):
    turns = [
        turn(f"m{n}", "x", parent_message_uuid=f"m{n - 1}" if n else ROOT) for n in range(3000)
    ]
    assert len(said_in(tmp_path, *turns)) == 3000


def test_only_spoken_blocks_are_text(tmp_path, local):
    blocks = [
        {"type": "injected_prompt_block", "prompt": "The user is a pilot."},
        {"type": "thinking", "thinking": "Hmm."},
        {"type": "hologram", "text": "?"},
        {"type": "voice_note", "text": "Spoken."},
        {"type": "text", "text": "Typed."},
    ]
    path = write_json(tmp_path / "e.json", [chat("c", turn("m", "Hmm.Typed.", content=blocks))])
    assert texts(said(path)) == ["Spoken.\n\nTyped."]
    assert local.import_history(path, read=False).skipped == {"hologram block": 1}


def test_old_exports_lose_their_inline_thinking(tmp_path):
    flat = (
        '<antThinking>Plan.</antThinking>Here:<antArtifact identifier="a">\nprint()</antArtifact>'
    )
    assert texts(said_in(tmp_path, turn("m", flat, "assistant", content=None))) == [
        "Here:\nprint()"
    ]


def test_design_chats_are_conversations(tmp_path):
    message = {
        "uuid": "m",
        "role": "user",
        "created_at": "2026-08-01T00:00:00Z",
        "content": {"content": "Bluer"},
    }
    design = {"uuid": "d", "title": "Logo", "project": None, "messages": [message]}
    assert texts(said(write_json(tmp_path / "d.json", design))) == ["Bluer"]


def test_an_attachment_is_searchable_and_is_not_testimony(tmp_path, local):
    pasted = [{"file_name": "", "extracted_content": "I live in Reykjavik. I am allergic to cats."}]
    local.import_history(
        write_json(tmp_path / "e.json", [chat("c", turn("m", "", attachments=pasted))])
    )
    assert "Reykjavik" in local.search("Reykjavik")[0].snippet
    assert local.beliefs() == []


def test_surrogates_and_nul_are_stored_on_every_engine(tmp_path, memory):
    memory.import_history(
        write_json(tmp_path / "e.json", [chat("c", turn("m", "a\udcb2b\0c 😀"))]), read=False
    )
    assert memory.search("a")[0].message.text == "a\ufffdbc 😀"


def test_one_broken_conversation_does_not_stop_the_rest(tmp_path, local):
    export = [{"uuid": "bad", "chat_messages": "secret words"}, None, *EXPORT]
    report = local.import_history(write_json(tmp_path / "e.json", export), read=False)
    assert (report.found, report.conversations, report.empty, report.failed) == (4, 1, 1, 2)
    assert "conversation 1" in report.problems[0]
    assert "secret words" not in str(report)


def test_bad_lines_are_counted_and_named(tmp_path, local):
    path = write_lines(tmp_path / "h.jsonl", [line("Fine"), line("When?", "03/04/24", "c2")])
    path.write_text('{"half\n\n' + path.read_text())
    report = local.import_history(path, read=False)
    assert (report.conversations, report.messages, report.failed) == (1, 1, 2)
    assert "line 1" in report.problems[0]
    assert '"at"' in report.problems[1]


def test_a_conversation_with_a_bad_line_is_counted_once(tmp_path, local):
    path = write_lines(tmp_path / "h.jsonl", [line("Fine"), line("When?", "03/04/24")])
    report = local.import_history(path, read=False)
    assert (report.found, report.conversations, report.failed, len(report.problems)) == (1, 1, 0, 1)


def test_files_that_reuse_ids_do_not_hide_each_other(tmp_path, local):
    for at in ("2024-01-01", "2025-01-01"):
        report = local.import_history(
            write_lines(tmp_path / "h.jsonl", [line("Hi", at, id=1)]), read=False
        )
        assert report.new_messages == 1


MANIFEST = {
    "data_files": [{"filename": "conversations-000.zip", "export_url": "https://one.time/link"}]
}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        (b"", "no conversations"),
        (b"[]", "no conversations"),
        (b"just some notes", "no conversations"),
        (CLEAN.encode()[:-30], "truncated"),
        (CLEAN.encode()[:-1], "truncated"),
        (CLEAN.encode()[:-2] + b",}]", "not valid JSON"),
        (b"```json\n" + CLEAN.encode(), "does not begin as JSON"),
        (b" \n", "is empty"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.replace('"name"', "name").encode(), "not valid JSON"),
        (SAVED_AS["zip"][:-40], "damaged ZIP"),
        (b"[" * 100_000, "nested too deeply"),
        (json.dumps(MANIFEST).encode(), "conversations-000.zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_explained(tmp_path, local, content, cause):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    with pytest.raises(UnreadableHistory, match=cause) as raised:
        local.import_history(tmp_path / "file")
    assert "one.time" not in str(raised.value)


@pytest.mark.parametrize("chunk", [1, 7, 64])
def test_records_may_straddle_chunks(monkeypatch, chunk):
    monkeypatch.setattr(json_stream, "CHUNK", chunk)
    values = [*EXPORT, {"escapes": '\\"\u00e9😀' * 9, "n": -1.5e10, "t": True}]
    assert list(json_stream.json_values(io.StringIO(json.dumps(values)), "[")) == values


def test_a_record_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(json_stream, "RECORD_LIMIT", 2**20)
    with pytest.raises(json_stream.Malformed, match="limit of 1 MB"):
        list(json_stream.json_values(io.StringIO(json.dumps(["x" * 2**22])), "["))


def mutated(value, dice):
    if dice.random() < 0.06:
        return dice.choice(
            [None, 7, -1e308, True, "", "\udc00", "x" * 400, [], {}, [None], {"a": []}]
        )
    if isinstance(value, dict):
        return {key: mutated(each, dice) for key, each in value.items() if dice.random() > 0.03}
    return [mutated(each, dice) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("original", [EXPORT, [line("One"), line("Two", conversation="c2")]])
def test_mutated_files_add_up_or_are_explained(tmp_path, local, original):
    dice, imported = random.Random(0), 0
    for _ in range(150):
        try:
            report = local.import_history(
                write_json(tmp_path / "e.json", mutated(original, dice)), read=False
            )
        except AnamnesisError:
            continue
        imported += report.new_messages
        assert (
            report.conversations <= report.messages == report.new_messages + report.known_messages
        )
    assert imported == local.stats().messages > 0
