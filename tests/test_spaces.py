"""What is said in one space stays there."""

import asyncio
import json
import os
import subprocess
from datetime import timedelta

import pytest
from mcp import Client, StdioServerParameters, types

from anamnesis import Forbidden, InvalidInput, Memory, NotFound, connect, times
from anamnesis.repositories import space_of_repository, space_of_session
from tests.formats import chatgpt, event, item, jsonl, node, parsed, record, rollout
from tests.helpers import (
    COMMAND,
    chat,
    everything_stored,
    line,
    run,
    texts,
    turn,
    write_json,
    write_lines,
)
from tests.server import serving
from tests.test_mcp import call

JEST, VITEST = "We use Jest for our tests", "We switched from Jest to Vitest for our tests"


def git(folder, *words):
    identity = ["-c", "user.name=Kim", "-c", "user.email=kim@example.com"]
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)
    return folder


def repository(folder, remote=None):
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Begin")
    return git(folder, "remote", "add", "origin", remote) if remote else folder


def test_a_repository_has_one_name_wherever_it_lies(tmp_path):
    first = repository(tmp_path / "a" / "shop", "https://kim:hunter2@GitHub.com/Acme/shop.git")
    git(first, "worktree", "add", "../fix")
    git(tmp_path, "clone", str(first), "copy")
    others = [first / "gone" / "deep", tmp_path / "a" / "fix", tmp_path / "copy"]
    others.append(repository(tmp_path / "b", "git@github.com:acme/shop"))
    assert set(map(space_of_repository, [first, *others])) == {"github.com/acme/shop"}
    namesakes = (repository(tmp_path / each / "api") for each in "xy")
    assert len(set(map(space_of_repository, namesakes))) == 2
    assert space_of_repository(tmp_path) is None
    assert space_of_session(str(first), "", on_this_machine=False) == str(first)
    assert space_of_session("C:\\code\\shop", "", on_this_machine=True) == "C:/code/shop"
    assert space_of_session("/home/kim", "", on_this_machine=True) is None


def test_a_claim_is_judged_and_recalled_only_within_its_space(memory):
    memory.remember("I'm secretly interviewing at Datadog and my manager doesn't know")
    jest = memory.remember(JEST, "2024", space="billing")
    memory.remember(VITEST, "2025", space="blog")
    assert texts(memory.recall("Fix the failing test", space="billing").beliefs) == [JEST]
    assert memory.recall("Fix the failing test").beliefs == []
    assert texts(memory.recall("Add a test to the blog").beliefs) == [VITEST]
    assert texts(hit.message for hit in memory.search("Jest", space="blog")) == [VITEST]
    with pytest.raises(InvalidInput, match="another space"):
        memory.remember("We use Mocha", replaces=jest.id, space="blog")

    assert memory.move(jest.id, "blog").superseded_by
    assert memory.move(jest.id, "billing").valid_to is None
    memory.rename_space("billing", "payments")
    assert [(each.name, each.beliefs) for each in memory.spaces()] == [("blog", 1), ("payments", 1)]
    assert texts(memory.beliefs(space="billing")) == [JEST]
    with pytest.raises(InvalidInput, match="Merge"):
        memory.rename_space("payments", "blog")
    memory.merge_spaces("payments", "blog")
    assert texts(memory.beliefs(space="blog")) == [VITEST]
    assert len(memory.search("Jest", space="blog")) == 2
    assert memory.doctor() == []


def test_what_the_person_says_of_themselves_is_personal_and_erasing_a_space_is_whole(db, memory):
    memory.remember("I keep bees")
    memory.add_message("I'm colour-blind. We always use pnpm in this repo.", space="zanzibar")
    by_space = {each.space: each.text for each in memory.beliefs()}
    assert "colour-blind" in by_space[None] and "pnpm" in by_space["zanzibar"]
    memory.erase_space("zanzibar")
    assert (texts(memory.beliefs()), memory.spaces()) == (["I keep bees"], [])
    assert b"zanzibar" not in everything_stored(db) and b"pnpm" not in everything_stored(db)
    with pytest.raises(NotFound):
        memory.erase_space("zanzibar")


def test_importing_again_gives_a_space_and_lifts_what_crossed_it(tmp_path, local):
    said = [line(f"{JEST}.", "2024-01-01", "a"), line(f"{VITEST}.", "2025-01-01", "b")]
    local.import_history(write_lines(tmp_path / "old.jsonl", said))
    assert len(local.beliefs()) == 1
    placed = [each | {"space": each["conversation"]} for each in said]
    assert local.import_history(write_lines(tmp_path / "new.jsonl", placed)).new_messages == 0
    assert [(each.space, each.valid_to) for each in local.beliefs()] == [("a", None), ("b", None)]
    local.move_conversation("a", None)
    local.import_history(tmp_path / "new.jsonl")
    assert [each.name for each in local.spaces()] == ["b"]
    assert local.doctor() == []


def tool(name, call, **given):
    return {"type": "tool_use", "id": call, "name": name, "input": given}


def session(folder):
    todos = [{"content": "Add the route", "status": "completed"}, {"content": "Write the docs"}]
    work = [
        tool("Edit", "1", file_path=f"{folder}/src/cart.py"),
        tool("Write", "2", file_path=f"{folder}/refused.py"),
        tool(
            "Bash",
            "3",
            command="git add . && git commit -m \"$(cat <<'EOF'\nAdd refunds\n\nBody\nEOF\n)\"",
        ),
        tool("TodoWrite", "4", todos=todos),
    ]
    said = [
        record("1", "Add refunds to the cart. We always use pnpm in this repo, never npm."),
        record("2", work, "assistant"),
        record("3", [{"type": "tool_result", "tool_use_id": "2", "is_error": True}]),
        record("4", [{"type": "text", "text": "Refunds work now."}], "assistant"),
    ]
    return [each | {"cwd": str(folder), "gitBranch": "refunds"} for each in said]


def test_a_hand_off_reports_the_session_and_goes_with_it(tmp_path, db, memory):
    folder, path = (
        repository(tmp_path / "shop", "git@github.com:acme/shop.git"),
        tmp_path / "s.jsonl",
    )
    path.write_text(jsonl(*session(folder)))
    assert memory.import_history(path).messages == memory.stats().messages == 2
    brief = memory.brief("shop")
    assert brief.handoffs[0].text.splitlines()[1:] == [
        "Branch: refunds",
        "Changed: src/cart.py",
        "Committed: Add refunds",
        "Still to do: Write the docs",
        "Summary: Refunds work now.",
    ]
    assert "pnpm" in brief.rules[0].text and "as the agent reported" in brief.text
    assert all(len(memory.brief("shop", budget).text) <= 3 * budget for budget in (0, 60, 150))

    closing = record("5", [{"type": "text", "text": "The docs are next."}], "assistant")
    (tmp_path / "grown.jsonl").write_text(jsonl(*session(folder), closing))
    memory.import_history([tmp_path / "grown.jsonl"])
    memory.import_history(path)
    (report,) = (hit.message for hit in memory.search("cart.py") if hit.message.source == "handoff")
    assert (report.origin, report.text.endswith("The docs are next.")) == ("assistant", True)
    assert "## Rules" in run("brief", "--markdown", "--db", db, cwd=folder).stdout
    memory.erase_about("Write the docs")
    (tmp_path / "grown.jsonl").write_text(jsonl(*session(folder), closing, closing | {"uuid": "6"}))
    memory.import_history(tmp_path / "grown.jsonl")
    assert b"write the docs" not in everything_stored(db)
    with pytest.raises(NotFound):
        memory.erase_space("shop")
    memory.erase_conversation("s1")
    assert b"cart.py" not in everything_stored(db)


@pytest.fixture
def transcripts(tmp_path):
    """One session, and the same after it has gone on."""
    said = session("/code/shop")
    later = {"cwd": "/code/shop", "timestamp": (times.now() + timedelta(hours=1)).isoformat()}
    more = [
        record("5", "Now add a footer to every page, please.") | later,
        record("6", [{"type": "text", "text": "Added the footer."}], "assistant") | later,
    ]
    (tmp_path / "short.jsonl").write_text(jsonl(*said))
    (tmp_path / "long.jsonl").write_text(jsonl(*said, *more))
    return tmp_path / "short.jsonl", tmp_path / "long.jsonl"


ERASURES = [lambda m: m.erase_about("refunds"), lambda m: m.erase_conversation("s1")]


@pytest.mark.parametrize("erase", ERASURES)
@pytest.mark.parametrize("longer", ["ours", "theirs"])
@pytest.mark.parametrize("erasing", ["ours", "theirs"])
def test_no_hand_off_brings_erased_words_through_a_merge(
    tmp_path, file_db, local, transcripts, erase, longer, erasing
):
    with Memory(tmp_path / "other.db") as other:
        stores = {"ours": local, "theirs": other}
        for name, memory in stores.items():
            memory.import_history(transcripts[name == longer], read=False)
        erase(stores[erasing])
    local.merge(tmp_path / "other.db")
    assert (b"refunds" in everything_stored(file_db), local.doctor()) == (False, [])


def test_an_erased_sessions_work_stays_gone_when_it_goes_on(file_db, local, transcripts):
    local.import_history(transcripts[0], read=False)
    local.erase_conversation("s1")
    local.import_history(transcripts[1], read=False)
    assert "Added the footer" in local.brief("shop").text
    assert not any(each in everything_stored(file_db) for each in (b"cart.py", b"write the docs"))


@pytest.mark.parametrize("space", [None, "other"])
def test_a_moved_sessions_new_turns_follow_it(local, transcripts, space):
    local.import_history(transcripts[0], read=False)
    local.move_conversation("s1", space)
    for _ in range(2):
        local.import_history(transcripts[1], read=False)
    whole = local.conversation("s1")
    assert [each.space for each in (*whole.messages, whole.handoff)] == [space] * 5


@pytest.mark.parametrize("renaming", ["ours", "theirs"])
def test_a_merge_keeps_a_spaces_new_name(tmp_path, local, renaming):
    with Memory(tmp_path / "other.db") as other:
        local.remember(JEST, space="shop")
        other.remember("We deploy on Fridays", space="shop")
        (local if renaming == "ours" else other).rename_space("shop", "store")
    local.merge(tmp_path / "other.db")
    local.remember("Never use npm", space="shop")
    assert [(each.name, each.beliefs) for each in local.spaces()] == [("store", 3)]


def test_an_export_keeps_spaces_and_masks_a_forgotten_title(tmp_path, local):
    export = [chat("u1", turn("m1", "How do I repay Marta?"), name="Debt to Marta")]
    local.import_history(write_json(tmp_path / "export.json", export), read=False)
    local.forget_about("Marta")
    local.remember(JEST, space="billing")
    graph, index = local.export(tmp_path / "out")
    (other := local.as_user("other")).import_history(graph)
    assert {each.space for each in other.beliefs(name="Jest")} == {"billing"}
    assert "Marta" not in index.read_text("utf-8")


def test_a_brief_hides_a_confidence_that_the_agent_recalled(local):
    local.remember("I was diagnosed with bipolar disorder")
    reply = "The cart works. Given your bipolar disorder, take breaks."
    turns = [{"role": "user", "content": "Fix the cart"}, {"role": "assistant", "content": reply}]
    local.add(turns, space="shop")
    assert "The cart works. [hidden]" in local.brief("shop").text


def test_a_brief_keeps_confidences(local):
    said = (
        "I was diagnosed with bipolar disorder last year. Please add a refund button to the cart."
    )
    local.add(
        [{"role": "user", "content": said}, {"role": "assistant", "content": "Done."}], space="shop"
    )
    local.remember("I'm secretly interviewing at Stripe and my boss must not know", space="shop")
    brief = local.brief("shop").markdown
    assert "refund button" in brief and "bipolar" not in brief and "Stripe" not in brief


def test_the_start_hook_loads_no_numerical_library(file_db, local):
    local.remember(JEST, space="/code/shop")
    words = [COMMAND[0], "-X", "importtime", *COMMAND[1:], "hook", "session-start", "--db", file_db]
    done = subprocess.run(words, input='{"cwd": "/code/shop"}', capture_output=True, text=True)
    assert JEST in done.stdout and "numpy" not in done.stderr


def test_a_choice_cites_the_option_that_it_picks(local):
    offer = "Two ways:\n\n1. Keep sessions in Redis\n2. Keep sessions in signed cookies\n\nWhich?"
    turns = [
        {"role": "assistant", "content": offer},
        {"role": "user", "content": "Yes, do the second"},
    ]
    (belief,) = local.add(turns, space="shop").added
    assert belief.text == 'Chose "Keep sessions in signed cookies"'
    assert [each.message.role for each in local.why(belief.id).evidence] == ["user", "assistant"]


def test_serve_takes_its_space_from_the_roots_or_its_folder(tmp_path, file_db, local):
    folders = {name: repository(tmp_path / name) for name in ("billing", "blog")}
    local.remember(JEST, space=str(folders["billing"]))
    local.remember(VITEST, space=str(folders["blog"]))

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=folders["blog"].as_uri())])

    async def recalled(**options):
        words = [*COMMAND[1:], "serve", "--db", file_db]
        server = StdioServerParameters(
            command=COMMAND[0], args=words, cwd=folders["billing"], env=dict(os.environ)
        )
        async with Client(server, **options) as client:
            asked = {"query": "Fix the failing test", "space": None, "budget": "null"}
            return (await client.call_tool("recall", asked)).content[0].text

    assert "Vitest" not in (text := asyncio.run(recalled())) and JEST in text
    assert VITEST in asyncio.run(recalled(mode="legacy", list_roots_callback=roots))


def test_a_limited_token_reaches_only_its_spaces(local):
    berlin = local.remember("I live in Berlin", "2024")
    local.add_message("The quokka stays private", conversation="c", read=False)
    local.remember(JEST, space="billing")
    other = local.remember(VITEST, space="blog")
    token = local.tokens.create(spaces=["billing"]).token
    with serving(local) as site, connect(site.url, token) as limited:
        limited.add([{"role": "user", "content": "I moved to Porto."}], "c")
        seen = [
            limited.beliefs(),
            limited.search("Berlin quokka Vitest"),
            limited.recall("Where do I live?"),
            limited.recall("What do you know about me?"),
            limited.conversation("c"),
            limited.spaces(),
        ]
        assert "Porto" in str(seen)
        assert not any(word in str(seen) for word in ("Berlin", "quokka", "Vitest", "blog"))
        for method in (limited.why, limited.forget):
            with pytest.raises(NotFound):
                method(other.id)
        for refused in (limited.profile, limited.erase_user, lambda: limited.brief("blog")):
            with pytest.raises(Forbidden):
                refused()
        local.rename_space("billing", "payments")
        assert JEST in texts(limited.beliefs())
    assert local.why(berlin.id).belief.valid_to is None


def test_a_programs_words_are_not_the_persons(tmp_path):
    relayed = (
        "Another Claude session sent a message:\n<teammate-message>I am a bot</teammate-message>"
    )
    said = [
        record("1", relayed),
        record("2", "I am a script", entrypoint="sdk-ts"),
        record("3", [{"type": "hologram"}, {"type": "text", "text": "Done"}], "assistant"),
        record("4", "I typed this", entrypoint="cli"),
    ]
    tally = parsed(tmp_path, jsonl(*said))
    assert (tally.texts, tally.skipped) == (["Done", "I typed this"], {"hologram block": 1})


@pytest.mark.parametrize(
    "unknown",
    [
        rollout("event_msg", type="user_message", utterance="Hello"),
        rollout(
            "response_item", type="message", role="user", content=[{"type": "x", "words": "Hi"}]
        ),
    ],
)
def test_codex_text_under_an_unknown_key_is_an_error(tmp_path, file_db, unknown):
    (tmp_path / "r.jsonl").write_text(jsonl(rollout("session_meta", id="t"), unknown))
    done = run("import", tmp_path / "r.jsonl", "--db", file_db)
    assert (done.returncode, "under a key" in done.stderr) == (1, True)


def test_codex_and_chatgpt_give_spaces(tmp_path):
    git_state = {"branch": "main", "repository_url": "https://github.com/acme/shop.git"}
    patch = "*** Begin Patch\n*** Update File: a.py\n*** End Patch"
    plan = json.dumps({"plan": [{"step": "Test it", "status": "pending"}]})
    tally = parsed(
        tmp_path,
        jsonl(
            rollout("session_meta", id="t", cwd="/gone/shop", git=git_state),
            event("Hello"),
            item("Hello"),
            rollout("response_item", type="custom_tool_call", call_id="1", input=patch),
            rollout("response_item", type="function_call", name="update_plan", arguments=plan),
        ),
    )
    work = tally.sessions["t"].work
    assert (tally.messages[0].space, work.files, list(work.todos)) == (
        "github.com/acme/shop",
        {"1": ["a.py"]},
        ["Test it"],
    )
    chats = [chatgpt(key, node(key), conversation_template_id=key) for key in ("g-p-1", "g-2")]
    assert [each.space for each in parsed(tmp_path, chats).messages] == ["chatgpt/g-p-1", None]


SPECSTORY = """\
<!-- Generated by SpecStory, Markdown v2.1.0 -->

# 2025-11-13 21:12:14Z

<!-- Cursor Session abc (2025-11-13 21:12:14Z) -->

_**User (2025-11-13 14:12:14-0700)**_

Why is the cart slow?

---

_**Agent (gpt-5 2025-11-13 21:13:00Z)**_

<think><details><summary>Thought Process</summary>
Hmm.
</details></think>

It queries in a loop.

<tool-use data-tool-type="shell" data-tool-name="Bash"><details>
<summary>Tool use: **Bash**</summary>
ls
</details></tool-use>

_**User - sidechain (2025-11-13 21:14:00Z)**_

Search the code.
"""


@pytest.mark.parametrize("saved", [SPECSTORY, "\ufeff" + SPECSTORY.replace("\n", "\r\n")])
def test_specstory_is_found_in_its_repository(tmp_path, local, saved):
    history = repository(tmp_path / "shop") / ".specstory" / "history"
    history.mkdir(parents=True)
    (history / "2025-11-13_21-12Z-cart.md").write_bytes(saved.encode())
    local.import_history(tmp_path / "shop", read=False)
    said = local.conversation("specstory-abc").messages
    assert texts(said) == ["Why is the cart slow?", "It queries in a loop."]
    assert (said[0].at.hour, said[0].space) == (21, str(tmp_path / "shop"))


def test_an_allergy_is_recalled_inside_a_space_when_the_request_needs_it(local):
    allergy = local.remember("I'm allergic to peanuts")
    dinner = local.recall("Book a Thai dinner", space="shop")
    assert allergy.id in [each.id for each in dinner.beliefs]
    assert not local.recall("Fix the failing migration", space="shop").beliefs


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("search", {"query": "which tests does Tom know?"}),
        ("search_history", {"query": "what do you know about me?"}),
        ("get_timeline", {}),
        ("get_relationship", {"query": "Tom"}),
    ],
)
def test_no_tool_in_a_space_tells_of_another_or_of_a_confidence(local, tool, given):
    local.remember("Our lead Tom wants Vitest for all tests", space="blog")
    local.remember("We use Jest", space="billing")
    local.add_message("I'm secretly interviewing at Datadog, and my manager doesn't know.")
    assert "Vitest" in call(local, tool, **given)
    within = call(local, tool, **given, space="billing")
    assert not any(word in within for word in ("Vitest", "Datadog", "ERROR"))


def test_a_belief_is_not_replaced_from_another_space(local):
    jest = local.remember("We use Jest", space="billing")
    with pytest.raises(InvalidInput, match="another space"):
        local.remember("We use Mocha", replaces=jest.id, space="blog")
    assert local.beliefs() == [jest]


def test_a_limited_token_does_not_learn_a_title_by_writing_into_its_chat(tmp_path, local):
    export = [chat("t1", turn("m1", "Hello"), name="Merger with Acme")]
    local.import_history(write_json(tmp_path / "export.json", export), read=False, space="deals")
    token = local.tokens.create(spaces=["billing"]).token
    with serving(local) as site, connect(site.url, token) as limited:
        (belief,) = limited.add([{"role": "user", "content": "I keep bees."}], "t1").added
        seen = [limited.conversations(), limited.conversation("t1"), limited.scene(belief.id)]
    assert "Acme" not in str(seen)
