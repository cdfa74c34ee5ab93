"""What holds across formats: one graph, notes, limits, plugins and finding histories."""

import gzip
import json
import random
import textwrap
from pathlib import Path

import pytest
import zstandard

from anamnesis import AnamnesisError, Memory, UnreadableHistory
from tests import formats
from tests.formats import jsonl, parsed, zipped
from tests.helpers import chat, day, line, run, texts, turn, write_json, write_lines

STORY = [
    ("I live in Berlin.", "2024-01-01T10:00:00Z"),
    ("I'm allergic to peanuts.", "2024-02-01T10:00:00Z"),
    ("I moved to Porto.", "2024-03-01T10:00:00Z"),
    ("I am allergic to peanuts.", "2024-04-01T10:00:00Z"),
    ("I work as a nurse.", "2024-05-01T10:00:00Z"),
]
WRITERS = {
    "claude-ai": lambda t, at: json.dumps([chat("c1", turn("m", t, at=at))]),
    "chatgpt": lambda t, at: json.dumps([formats.chatgpt("c2", formats.node(t, at=at))]),
    "gemini": lambda t, at: json.dumps([formats.activity(f"Prompted {t}", at=at)]),
    "claude-code": lambda t, at: jsonl(formats.record("1", t, at=at)),
    "codex": lambda t, at: jsonl(formats.rollout("session_meta", id="t"), formats.event(t, at=at)),
}
GRAPH = {
    "meta": {"extracted_at": "2025-06-01T00:00:00Z"},
    "beliefs": [
        {
            "content": "Lives in Oslo",
            "confidence": 0.6,
            "first_seen": "2023-01-01",
            "last_seen": "2024-01-01",
            "mood": "calm",
        }
    ],
    "projects": [{"description": "Building a canoe"}],
    "knowledge_graph": [
        {"subject": "user", "relation": "resides_in", "object": "Oslo"},
        {"subject": "Ana", "relation": "works_for", "object": "Acme"},
    ],
    "timeline": [{"period": "2023-01"}],
}
SAMPLES = {name: write(*STORY[0]) for name, write in WRITERS.items()} | {
    "gemini-html": formats.card("Prompted Hi", "3 Feb 2026, 16:05:06 UTC").join(
        ["<html>", "</html>"]
    ),
    "belief-graph": json.dumps(GRAPH),
    "memories": json.dumps(
        {"conversations_memory": "A b c d e f", "memory_files": [{"content": "x"}]}
    ),
}


def test_a_history_split_across_five_formats_gives_the_beliefs_of_one_file(tmp_path, memory):
    for (name, write), said in zip(WRITERS.items(), STORY, strict=True):
        (tmp_path / name).write_text(write(*said))
    memory.import_history([tmp_path / name for name in reversed(WRITERS)])

    def summary(found):
        return [
            (b.text, b.mention_count, b.valid_from, b.valid_to)
            for b in found.beliefs(include_ended=True)
        ]

    with Memory(tmp_path / "one.db") as single:
        single.import_history(write_lines(tmp_path / "one.jsonl", [line(*each) for each in STORY]))
        assert summary(memory) == summary(single)
    (peanuts,) = memory.beliefs(source="claude-code")
    assert [e.message.source for e in memory.why(peanuts.id).evidence] == ["chatgpt", "claude-code"]
    assert [b.valid_to for b in memory.beliefs(source="claude-ai", include_ended=True)] == [
        day("2024-03-01T10:00")
    ]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_reads_alike_however_it_was_saved(tmp_path, name):
    clean = SAMPLES[name]
    suffix = "html" if "html" in name else "json"
    forms = [
        clean.encode("utf-8-sig"),
        ("\r\n" + clean.replace("\n", "\r\n\r\n")).encode(),
        clean.encode("utf-16"),
        clean.replace("Berlin", "Ber\\u0000lin").encode(),
        gzip.compress(clean.encode()),
        zipped({"a.zip": zipped({f"x/a.{suffix}": clean, f"__MACOSX/x/._a.{suffix}": "\0"})}),
    ]
    expected = parsed(tmp_path, clean)
    for form in forms:
        found = parsed(tmp_path, form)
        assert (found.messages, found.notes.keys()) == (expected.messages, expected.notes.keys())
    assert expected.messages or expected.notes


def _mutated(value, shuffler):
    if shuffler.random() < 0.08:
        return shuffler.choice(
            [None, 7, -1e300, True, "", "\ud800\0", [], {}, [None], {"type": []}]
        )
    if isinstance(value, dict):
        return {k: _mutated(v, shuffler) for k, v in value.items() if shuffler.random() > 0.04}
    return [_mutated(each, shuffler) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", SAMPLES)
def test_a_mutated_file_adds_up_or_is_explained(tmp_path, local, name):
    shuffler, clean = random.Random(name), SAMPLES[name]
    for attempt in range(80):
        start = shuffler.randrange(len(clean))
        text = clean[:start] + clean[start + shuffler.choice([1, 9, 999]) :]
        if attempt % 4 and "html" not in name:
            text = jsonl(*(_mutated(json.loads(each), shuffler) for each in clean.splitlines()))
        (tmp_path / "mutant").write_text(text)
        try:
            report = local.import_history(tmp_path / "mutant", read=False)
        except AnamnesisError as error:
            assert "Berlin" not in str(error)
        else:
            assert report.found == report.conversations + report.empty + report.failed
            assert report.messages == report.new_messages + report.known_messages


@pytest.mark.parametrize(
    "wrap", [lambda memory: [memory], lambda memory: memory], ids=["array", "object"]
)
def test_claudes_memory_disputes_the_person_and_ends_nothing(tmp_path, local, wrap):
    memory = {
        "memory_files": [
            {
                "content": "---\nname: profile\n---\n**Home**\n- [stated] Lives in Porto now. Has a cat named Tom."
            }
        ]
    }
    project = {
        "uuid": "p",
        "name": "Canoe",
        "description": "A cedar boat",
        "docs": [],
        "created_at": "2024-01-02",
    }
    export = {
        "conversations.json": [
            chat("c", turn("1", "I live in Berlin."), turn("2", "Hi", at="2024-06-01"))
        ],
        "memories/1.json": wrap(memory),
        "projects/1.json": wrap(project),
        "projects/2.json": project | {"name": "Starter", "is_starter_project": True},
    }
    (tmp_path / "e.zip").write_bytes(zipped(export))
    local.import_history(tmp_path / "e.zip")
    assert [(b.text, b.origin, bool(b.disputed_by)) for b in local.beliefs()] == [
        ("I live in Berlin", "person", True),
        ("Canoe: A cedar boat", "person", False),
        ("Has a cat named Tom.", "vendor", False),
        ("Lives in Porto now.", "vendor", False),
    ]
    assert local.stats().conversations == 1


def test_a_belief_graph_comes_in_as_imported(tmp_path, local):
    path = write_json(tmp_path / "belief_graph.json", GRAPH)
    assert local.import_history(path).skipped == {"timeline entry with no statement": 1}
    oslo, ana, canoe = local.beliefs()
    assert (oslo.origin, oslo.first_seen, oslo.mention_count, oslo.relation) == (
        "imported",
        day("2023-01-01"),
        2,
        "lives_in",
    )
    assert (ana.text, ana.relation, canoe.dimension) == (
        "Ana works for Acme",
        "works_at",
        "projects",
    )
    assert "calm" in local.why(oslo.id).evidence[0].message.attachments
    local.erase(oslo.id)
    local.import_history(path)
    assert texts(local.beliefs()) == [ana.text, canoe.text]

    local.export(tmp_path / "out")
    with Memory(tmp_path / "again.db") as again:
        again.import_history(tmp_path / "out")
        assert sorted(texts(again.beliefs())) == [ana.text, canoe.text]


@pytest.mark.parametrize(
    "pack", [lambda b: zipped({"a.json": b}), zstandard.compress], ids=["zip", "zst"]
)
def test_a_bomb_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr("anamnesis.sources.archives.LEAST_ALLOWANCE", 2**20)
    with pytest.raises(UnreadableHistory, match="more than 300 times its size"):
        parsed(tmp_path, pack(b"[" + b" " * 2**23))


def test_deep_nesting_is_refused(tmp_path):
    content = zipped({"conversations.json": SAMPLES["chatgpt"]})
    for _ in range(4):
        content = zipped({"inner.zip": content})
    with pytest.raises(UnreadableHistory, match="inside 4 archives"):
        parsed(tmp_path, content)


def test_a_member_is_never_written_by_its_name(tmp_path):
    (tmp_path / "in").mkdir()
    assert parsed(tmp_path / "in", zipped({"../escaped.json": SAMPLES["chatgpt"]})).texts == [
        STORY[0][0]
    ]
    assert not list(tmp_path.rglob("escaped.json"))


def test_with_no_path_it_asks_before_reading(file_db):
    for name, folder in (("claude-code", ".claude/projects/p"), ("codex", ".codex/sessions/2024")):
        (Path.home() / folder).mkdir(parents=True)
        (Path.home() / folder / "t.jsonl").write_text(SAMPLES[name])
    done = run("import", "--db", file_db, "--no-read", "--json", input="n\ny\n")
    assert "Claude Code: " in done.stderr
    assert json.loads(done.stdout[done.stdout.index("{") :])["messages"] == 1
    with Memory(file_db) as memory:
        assert [hit.message.source for hit in memory.search("Berlin")] == ["codex"]


def test_the_manuals_plugin_is_found_by_its_entry_point(tmp_path, file_db, monkeypatch):
    manual = (Path(__file__).parent.parent / "docs" / "exports.md").read_text("utf-8")
    (tmp_path / "diary.py").write_text(
        textwrap.dedent(manual.split("```python")[1].split("```")[0])
    )
    (info := tmp_path / "diary-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: diary\nVersion: 1")
    (info / "entry_points.txt").write_text("[anamnesis.sources]\ndiary = diary")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    path = write_json(tmp_path / "d.json", [{"day": "2024-01-01", "entry": "Rain."}])
    assert (
        json.loads(run("import", path, "--db", file_db, "--no-read", "--json").stdout)["messages"]
        == 1
    )
