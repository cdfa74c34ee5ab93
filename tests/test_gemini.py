import io
import json
import tarfile

import pytest

from anamnesis import UnreadableHistory
from tests.formats import activity, card, chatgpt, node, page, parsed, zipped
from tests.helpers import day


def test_html_and_json_give_the_same_messages(tmp_path):
    title, answer = "Prompted\u00a0Is 1 < 2?\nSay.", "<p>Yes &amp; <b>no</b>.</p><p>Mostly.</p>"
    gem = 'Tidy was used. <a href="https://gemini.google.com/gems/view">Gems</a><br>'
    as_html = parsed(tmp_path, page(card(title, "Jan 5, 2026, 9:30:00\u202fAM CEST", answer, gem)))
    as_json = parsed(tmp_path, [activity(title, answer, "2026-01-05T07:30:00.120Z")])
    assert as_html.messages == as_json.messages
    assert as_html.texts == ["Is 1 < 2?\nSay.", "Yes & no.\n\nMostly."]


@pytest.mark.parametrize(
    "date",
    [
        "Feb 3, 2026, 11:05:06 PM GMT+07:00",
        "3 Feb 2026, 16:05:06 UTC",
        "03.02.2026, 17:05:06 MEZ",
        "3. 2. 2026 17:05:06 SEČ",
        "3 févr. 2026, 17:05:06 CET",
        "2026年2月4日 凌晨12:05:06 GMT+8",
        "2026年2月3日 下午4:05:06 UTC",
        "2026. 2. 4. 오전 1시 5분 6초 KST",
        "2026/02/04 1:05:06 JST",
    ],
)
def test_dates_in_the_accounts_language(tmp_path, date):
    assert parsed(tmp_path, page(card("Prompted Hi", date))).messages[0].at == day(
        "2026-02-03T16:05:06"
    )


def test_a_doubtful_zone_is_flagged(tmp_path):
    assert (
        "CST is ambiguous"
        in parsed(tmp_path, page(card("Hi", "3 Feb 2026, 16:05:06 CST"))).problems[0]
    )


def test_prefixes_go_and_other_activity_is_not_a_prompt(tmp_path):
    records = [
        activity("Eingegebener Prompt: Hallo", "", header="Gemini-Apps"),
        activity("こんにちは と言いました", "", header="Gemini アプリ"),
        activity("Unknown: prefix"),
        activity("Created Gemini Canvas titled Plan", ""),
        activity("Gave feedback: good", ""),
        activity("Prompted Gemini", header="Search"),
    ]
    found = parsed(tmp_path, records)
    assert found.texts == ["Hallo", "こんにちは", "Unknown: prefix", "Fine."]
    assert found.skipped.total() == 3


def test_links_group_turns_and_otherwise_pauses_do(tmp_path):
    times = {"c": "11:00", "b": "10:20", "a": "10:00"}
    unlinked = [activity(f"Prompted {k}", "", f"2024-01-01T{v}:00Z", ()) for k, v in times.items()]
    found = parsed(tmp_path, [*unlinked, activity("Prompted shared", "", chats=("x", "y"))])
    c, b, a, shared = (each.conversation for each in found.messages)
    assert (a == b != c, shared, len(found.with_text)) == (True, "x", 4)


def test_a_tgz_is_read_and_uploads_are_not(tmp_path):
    folder, upload = (
        "Takeout/Meine Aktivitäten/Gemini-Apps/",
        zipped({"conversations.json": [chatgpt("a", node("Upload"))]}),
    )
    members = {
        "a.zip": upload,
        "MeineAktivitäten.json": json.dumps([activity("Prompted Hi", "")]).encode(),
    }
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(folder + name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    assert parsed(tmp_path, buffer.getvalue()).texts == ["Hi"]


@pytest.mark.parametrize(
    "members",
    [
        {"Takeout/Gemini/gemini_gems_data.html": "<div></div>"},
        {"Takeout/My Activity/Search/MyActivity.json": [activity("Searched", header="Search")]},
        {"MyActivity.html": page(card("Searched", "3 Feb 2026, 16:05:06 UTC", header="Search"))},
    ],
)
def test_the_wrong_product_is_explained(tmp_path, local, members):
    (tmp_path / "t.zip").write_bytes(zipped(members))
    with pytest.raises(UnreadableHistory, match="under My Activity"):
        local.import_history(tmp_path / "t.zip")


def test_workspace_conversations(tmp_path):
    turns = [{"user_turn": {"prompt": "Hi"}}, {"system_turn": {"text": [{"data": "Hello"}]}}]
    chat = {"creation_time": "2026-01-01T00:00:00Z", "conversation_turns": turns}
    found = parsed(tmp_path, zipped({"History/conversation_1.txt": chat}))
    assert [(each.role, each.text) for each in found.messages] == [
        ("user", "Hi"),
        ("assistant", "Hello"),
    ]
