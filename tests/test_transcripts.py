"""Claude Code and Codex."""

import pytest
import zstandard

from tests.formats import AT, event, item, jsonl, parsed, record, rollout, zipped

META = rollout("session_meta", id="t1", source="cli")


def blocks(*texts):
    return [{"type": "text", "text": each} for each in texts]


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ([{"type": "tool_result", "content": "output"}], {}),
        ("A skill's text", {"isMeta": True}),
        ("A recap", {"isCompactSummary": True}),
        ("A sub-agent's task", {"isSidechain": True}),
        ("A plan", {"planContent": "A plan"}),
        ("Implement the following plan: x", {}),
        ("<command-message>pr</command-message>\n<command-name>/pr</command-name>", {}),
        ("<local-command-stdout>out</local-command-stdout>", {}),
        ("<bash-input>ls</bash-input><bash-stdout>a", {}),
        (blocks("[Request interrupted by user for tool use]"), {}),
        ("<task-notification><a>done</a></task-notification>", {}),
        ("Stop hook feedback: again", {}),
        ("<anamnesis-memory>I live in Oslo</anamnesis-memory>", {}),
        ("A cron job", {"origin": {"kind": "scheduler"}}),
        ("A program", {"promptSource": "sdk"}),
    ],
)
def test_machine_text_is_never_the_persons(tmp_path, content, flags):
    transcript = jsonl(record("1", content, **flags), record("2", "Typed"))
    assert parsed(tmp_path, transcript).texts == ["Typed"]


def test_a_prompt_is_taken_out_of_its_wrappers(tmp_path):
    transcript = jsonl(
        record(
            "1",
            blocks(
                "<ide_selection>x</ide_selection>", "Fix <system-reminder>y</system-reminder>it"
            ),
        ),
        record("2", "<command-name>/plan</command-name><command-args>a shop</command-args>"),
        record("3", "What is a <system-reminder> tag?"),
    )
    assert parsed(tmp_path, transcript).texts == [
        "Fix it",
        "a shop",
        "What is a <system-reminder> tag?",
    ]


def test_queued_prompts_and_refusals_count_once(tmp_path):
    def queue(operation, content=None):
        return {
            "type": "queue-operation",
            "operation": operation,
            "content": content,
            "sessionId": "s1",
            "timestamp": AT,
        }

    attached = {"type": "queued_command", "commandMode": "prompt", "prompt": "Attached"}
    refusal = "The user doesn't want to proceed with this tool use. So the user said:\nUse tabs"
    transcript = jsonl(
        *(
            queue("enqueue", "Attached"),
            queue("remove"),
            record(None, None, "attachment", attachment=attached),
        ),
        *(queue("enqueue", "Delivered"), queue("dequeue"), record("1", "Delivered")),
        *(queue("enqueue", "Withdrawn"), queue("popAll")),
        *(queue("enqueue", "Only queued"), queue("remove")),
        record("2", blocks("Done"), "assistant"),
        record("3", [{"type": "tool_result", "is_error": True, "content": refusal}]),
    )
    assert parsed(tmp_path, transcript).texts == [
        "Attached",
        "Delivered",
        "Only queued",
        "Done",
        "Use tabs",
    ]


def test_compaction_and_forks_give_the_whole_history_once(tmp_path):
    boundary = {"type": "system", "subtype": "compact_boundary", "parentUuid": None}
    files = {
        "a.jsonl": jsonl(
            record("1", "Before \udcb2"), boundary, {"type": "new"}, record("2", "After")
        ),
        "b.jsonl": jsonl(record("2", "After", thread="s2"), record("3", "Fork", thread="s2")),
    }
    found = parsed(tmp_path, zipped(files))
    assert (found.texts, found.skipped) == (["Before \ufffd", "After", "Fork"], {"new record": 1})


@pytest.mark.parametrize(
    "whole",
    [
        jsonl(record("1", "One"), record("2", blocks("Two"), "assistant"), record("3", "One")),
        jsonl(
            META,
            item("One"),
            event("One"),
            event("Two", "agent_message"),
            item("One"),
            event("One"),
        ),
    ],
    ids=["claude-code", "codex"],
)
def test_a_growing_file_imports_again_cleanly(tmp_path, local, whole):
    for end in [*range(whole.index("One") + 40, len(whole), 50), len(whole)]:
        (tmp_path / "t.jsonl").write_text(whole[:end])
        assert local.import_history(tmp_path / "t.jsonl", read=False).failed == 0
    assert local.stats().messages == 3


def completed(kind, text):
    return rollout("event_msg", type="item_completed", item={"type": kind, "content": blocks(text)})


INJECTED = item(
    "# AGENTS.md instructions for x\n<INSTRUCTIONS>y</INSTRUCTIONS>",
    "<environment_context>z</environment_context>",
)
IDE = "# Context from my IDE setup:\nfile.py\n## My request for Codex:\nAsk"
ANSWER = item("Answer", role="assistant")
BARE = [
    {"type": "message", "role": r, "content": blocks(t)}
    for r, t in (("user", "Ask"), ("assistant", "Answer"))
]
GENERATIONS = {
    "legacy": jsonl(
        META, INJECTED, item(IDE), event(IDE), event("Answer", "agent_message"), ANSWER
    ),
    "paginated": jsonl(
        META,
        INJECTED,
        item("Ask"),
        completed("UserMessage", "Ask"),
        completed("AgentMessage", "Answer"),
        ANSWER,
    ),
    "items alone": jsonl(
        META, INJECTED, item("rules", role="developer"), item("<skill>s</skill>Ask"), ANSWER
    ),
    "no envelope": jsonl(
        {"id": "t1", "timestamp": AT, "instructions": None}, {"record_type": "state"}, *BARE
    ),
    "one object": jsonl({"session": {"id": "t1", "timestamp": AT}, "items": BARE}),
}


@pytest.mark.parametrize("generation", GENERATIONS)
@pytest.mark.parametrize(
    "pack", [str.encode, lambda text: zstandard.compress(text.encode())], ids=["plain", "zst"]
)
def test_each_generation_of_codex_gives_each_message_once(tmp_path, generation, pack):
    found = parsed(tmp_path, pack(GENERATIONS[generation]))
    assert [(each.role, each.text) for each in found.messages] == [
        ("user", "Ask"),
        ("assistant", "Answer"),
    ]


@pytest.mark.parametrize(
    "turn", [[], [rollout("turn_context", turn_id="k1")]], ids=["no ids", "turn ids"]
)
def test_codex_copies_add_nothing(tmp_path, turn):
    later = "2025-01-01T00:00:00Z"
    files = {
        "1.jsonl": jsonl(META, *turn, event("Parent")),
        "2.jsonl": jsonl(
            rollout("session_meta", id="t2", forked_from_id="t1"),
            META,
            *turn,
            event("Parent", at=later),
            event("Fork", at=later),
        ),
        "3.jsonl": jsonl(rollout("session_meta", id="t3", source={"subagent": "x"}), event("Task")),
        "4.jsonl": jsonl(
            rollout("session_meta", id="t4"),
            event("Claude's"),
            event("<EXTERNAL SESSION IMPORTED>", "agent_message"),
            event("Own"),
        ),
        "5.jsonl": jsonl(
            rollout("session_meta", id="t5"),
            event("Kept"),
            event("Undone"),
            rollout("event_msg", type="thread_rolled_back", num_turns=1),
        ),
    }
    assert parsed(tmp_path, zipped(files)).texts == ["Parent", "Fork", "Own", "Kept"]
