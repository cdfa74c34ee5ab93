"""A small history in each format, by the name of its file, for tests that damage them."""

from tests.formats import AT, activity, card, chatgpt, event, item, node, record, rollout
from tests.helpers import chat, line, turn

_ASKED = [{"type": "text", "text": "I keep <system-reminder>x</system-reminder>bees"}]
_ATTACHED = [{"file_name": "hives.txt", "extracted_content": "Three hives"}]

SAMPLES = {
    "claude/conversations.json": [
        chat(
            "a",
            turn("1", "I keep bees", attachments=_ATTACHED),
            turn("2", "Good.", "assistant", parent_message_uuid="1"),
            name="Bees",
        )
    ],
    "chatgpt/conversations.json": [
        chatgpt(
            "a",
            node("I keep bees", metadata={"attachments": [{"name": "hives.txt"}]}),
            node(["Good.", {"content_type": "audio_transcription", "text": "Hm"}], "assistant"),
            create_time=1709287200,
        )
    ],
    "MyActivity.json": [activity("Prompted I keep bees")],
    "MyActivity.html": f"<html><body>{card('Prompted I keep bees', 'Mar 1, 2024, 10:00:00 AM UTC')}",
    "claude-code.jsonl": [
        record("1", _ASKED, parentUuid=None),
        record("2", [{"type": "text", "text": "Good."}], "assistant", parentUuid="1"),
        {"type": "queue-operation", "operation": "enqueue", "content": "More", "timestamp": AT},
    ],
    "rollout-1.jsonl": [
        rollout("session_meta", id="t1", source="cli"),
        rollout("turn_context", turn_id="1"),
        event("I keep bees"),
        item("Good.", role="assistant"),
        rollout("event_msg", type="thread_rolled_back", num_turns=0),
    ],
    "belief_graph.json": {
        "meta": {"extracted_at": AT},
        "beliefs": [{"content": "Keeps bees", "confidence": 1, "first_seen": "2024-03-01"}],
        "knowledge_graph": [{"subject": "user", "relation": "owns", "object": "bees"}],
    },
    "plain.jsonl": [line("I keep bees", speaker="Ana"), line("Good.", role="assistant", id=2)],
}
