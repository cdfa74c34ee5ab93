from tests.formats import chatgpt, node, parsed, zipped
from tests.helpers import day, texts, write_json


def test_every_shard_is_read_and_no_look_alike(tmp_path):
    shards = [f"conversations-00{n}.json" for n in range(3)]
    export = {
        shards[0]: [chatgpt("a", node("One"))],
        shards[1]: [chatgpt("b", node("Two"))],
        "shared_conversations.json": [chatgpt("c", node("Shared"))],
        "file-AbCdEfGh1234-upload.json": [chatgpt("d", node("Uploaded"))],
        "conversation_asset_file_names.json": {"file-1.dat": "cat.png"},
        "export_manifest.json": {"logical_files": {"conversations.json": {"files": shards}}},
    }
    inner = "User Online Activity/Conversations_x-chatgpt-0001.zip"
    found = parsed(tmp_path, zipped({"report.html": "<html>", inner: zipped(export)}))
    assert found.texts == ["One", "Two"]
    assert found.problems == ["The export lacks files that it lists: conversations-002.json."]


def test_only_speech_on_the_active_branch_is_kept(tmp_path):
    hidden = {"is_visually_hidden_from_conversation": True}
    chat = chatgpt(
        "a",
        node("Hello"),
        node("rules", "system"),
        node("hidden", metadata=hidden),
        node("thinking", "assistant", kind="thoughts"),
        node("search()", "assistant", recipient="web"),
        node("result", "tool"),
        node("Well?", "critic"),
        node("?", "assistant", kind="hologram"),
        node("Hi", "assistant", at="2024-03-01T09:59:59Z"),
    )
    chat["mapping"]["edit"] = {"parent": "n0", "message": node("Abandoned")}
    found = parsed(tmp_path, [chat])
    assert found.texts == ["Hello", "Hi"]
    assert found.skipped == {"hologram content": 1, "message from an unknown sender": 1}
    assert found.messages[0].at == found.messages[1].at


def test_without_a_current_node_the_newest_leaf_is_followed(tmp_path):
    chat = chatgpt("a", node("Old"), current_node=None)
    chat["mapping"]["edit"] = {"parent": "n0", "message": node("New", at="2024-04-01T00:00:00Z")}
    assert parsed(tmp_path, [chat]).texts == ["New"]


def test_a_missing_time_comes_from_the_conversation(tmp_path):
    (message,) = parsed(
        tmp_path, [chatgpt("a", node("Hi", at=None), create_time=1704067200000)]
    ).messages
    assert message.at == day("2024-01-01")


def test_depth_and_cycles_end(tmp_path):
    chat = chatgpt("a", *(node(f"Turn {n}") for n in range(5000)))
    chat["mapping"]["n0"]["parent"] = "n5000"
    assert len(parsed(tmp_path, [chat]).texts) == 5000


def test_voice_is_text(tmp_path):
    parts = [
        {"content_type": "audio_transcription", "text": "Spoken"},
        {"content_type": "audio_asset_pointer"},
    ]
    assert parsed(tmp_path, [chatgpt("a", node(parts, kind="multimodal_text"))]).texts == ["Spoken"]


def test_markers_go_and_visible_words_stay(tmp_path):
    answer = (
        'See \ue200entity\ue202["city","Porto",0]\ue201\ue200cite\ue202turn0\ue201 \ue203soon\ue204'
        "【1†source】 <box gap={3}>ok</box>\n```<box>```"
    )
    found = parsed(tmp_path, [chatgpt("a", node(answer, "assistant"))])
    assert found.texts == ["See Porto soon ok\n```<box>```"]


def test_a_branched_chat_repeats_nothing_and_a_private_one_is_left(tmp_path):
    chats = [
        chatgpt("a", node("Start")),
        chatgpt("b", node("Start"), node("Branch")),
        chatgpt("c", node("Private"), is_do_not_remember=True),
    ]
    assert parsed(tmp_path, chats).texts == ["Start", "Branch"]


def test_instructions_and_memories_are_stored_once_under_their_origins(tmp_path, local):
    context = {
        "content_type": "user_editable_context",
        "user_profile": "The user says:\n```I work as a nurse```",
    }
    extras = (
        node("", at=None, content=context),
        node("User has a dog named Rex.", "assistant", recipient="bio"),
    )
    chats = [chatgpt(name, *extras, node(f"Hello {name}")) for name in "ab"]
    report = local.import_history(write_json(tmp_path / "c.json", chats))
    assert (report.conversations, report.messages, report.notes) == (2, 2, 2)
    assert {(b.text, b.origin, b.mention_count) for b in local.beliefs()} == {
        ("I work as a nurse", "person", 1),
        ("User has a dog named Rex.", "vendor", 1),
    }
    assert texts(local.beliefs(source="gemini")) == []
