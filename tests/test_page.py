"""The page, in Chromium. With ANAMNESIS_TEST_SCREENSHOTS set, each view is saved in that folder."""

import os
import re
import shutil
import threading
import uuid
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from anamnesis import Memory
from anamnesis.example import EXAMPLE
from anamnesis.providers.llm import Llm
from anamnesis.providers.presets import endpoint
from tests.helpers import eventually, everything_stored, line, texts, write_lines
from tests.provider import Says, Streams, claim, finding
from tests.server import client, serving
from tests.test_chat import CUT, chunk

pytestmark = pytest.mark.slow

VIEWS = (
    "Home", "Beliefs", "Review", "Timeline", "Graph", "People", "Spaces", "Conversations", "Recall",
    "Chat", "Identity", "Import",
)  # fmt: skip
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
MARKUP = "<img src=x onerror=alert(1)>"
DARK = ("review", "people-one", "why")
SERIOUS_VIOLATIONS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
  return violations.filter((each) => ["serious", "critical"].includes(each.impact));
}"""
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """One server. Its `dump` holds a memory that is filled once, and copied for each test."""
    folder = tmp_path_factory.mktemp("page")
    with pytest.MonkeyPatch.context() as patch:
        for name in [each for each in os.environ if re.match("ANAMNESIS_(?!TEST)", each)]:
            patch.delenv(name)
        for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
            patch.setenv(name, str(folder))
        with Memory(folder / "memory.db", user="first") as memory:
            memory.import_history(EXAMPLE)
            memory.remember("I live in Lyon", "2026-01-05", origin="assistant")
            memory.remember("I'm training for a marathon", "2021-01-01")
            memory.remember("Always run ruff before committing", space="acme/shop")
            memory.anchor("soul", "I say so when I do not know.")
            memory.reflect([{"name": "asks-first", "context": "moving"}], "Helped with the move.")
            memory.dump(folder / "dump.jsonl")
            with serving(memory, per_address="9000 per second") as served:
                served.memory, served.dump = memory, folder / "dump.jsonl"
                yield served


@pytest.fixture
def empty(site):
    return site.memory.as_user(f"Zoë {uuid.uuid4().hex[:4]}")


@pytest.fixture
def filled(site, empty):
    empty.import_history(site.dump)
    return empty


@pytest.fixture
def visit(browser, site):
    """Signs in, and opens a view. No script may fail, break the policy or call another host."""
    problems = []

    def opened(memory, view="", *, at=site, read_only=False, **options):
        context = browser.new_context(viewport={"width": 1200, "height": 760}, **options)
        context.set_default_timeout(20_000)
        page = contexts.enter_context(context).new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: "Content Security" in line.text and problems.append(line))
        page.on("request", lambda r: r.url.startswith(at.url) or problems.append(r.url))
        sign_in(page, at, memory.tokens.create(read_only=read_only))
        page.goto(f"{at.url}/#{view}")
        return settled(page)

    with ExitStack() as contexts:
        yield opened
    assert problems == []


def sign_in(page, site, token):
    form, headers = {"token": token.token}, {"Origin": site.url}
    return page.request.post(f"{site.url}/sign-in", form=form, headers=headers, max_redirects=0)


def settled(page):
    page.locator("main[aria-busy=false] h1").wait_for()
    return page


def go(page, view):
    page.get_by_role("navigation").get_by_text(view).click()
    expect(page.locator("main[aria-busy=false] h1")).to_have_text(view)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def row(page, words):
    return page.locator("main li", has_text=words)


def submit(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")


def drop(page, path):
    box, chromium = page.locator(".drop").bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        place = {"x": box["x"] + 20, "y": box["y"] + 20}
        chromium.send("Input.dispatchDragEvent", {"type": kind, "data": data} | place)


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def shoot(page, name):
    if folder := os.environ.get("ANAMNESIS_TEST_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def every_screen(page):
    for view in VIEWS:
        go(page, view)
        yield view.lower()
        if view in ("People", "Spaces", "Conversations"):
            page.locator(".tile, .belief").first.click()
            page.get_by_role("button", name="Erase").click()
            shows(page, "This destroys")
            yield f"{view.lower()}-one"
    go(page, "Beliefs")
    page.get_by_role("link", name="Porto").click()
    shows(page, "How it was decided")
    yield "why"


def test_every_screen_fits_and_has_no_serious_violation(visit, filled):
    axe = pytest.importorskip("axe_playwright_python.base")
    page = visit(filled)
    page.evaluate(axe.AXE_SCRIPT)
    for name in every_screen(page):
        # Axe is slow, so each screen is checked once: the phone's, in one of the two schemes.
        shoot(page, f"desktop-{name}")
        page.set_viewport_size({"width": 375, "height": 760})
        page.emulate_media(color_scheme="dark" if name in DARK else "light")
        shoot(page, f"phone-{name}")
        assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth"), name
        assert page.evaluate(SERIOUS_VIOLATIONS) == [], name
        page.set_viewport_size({"width": 1200, "height": 760})


def test_a_belief_is_explained_corrected_and_erased(visit, filled):
    page = visit(filled, "beliefs", timezone_id="Pacific/Honolulu")
    page.get_by_role("link", name="Porto").click()
    why = page.get_by_role("dialog")
    expect(why.locator("mark")).to_contain_text("moved to Porto")
    expect(why).to_contain_text(re.compile("7 Sept? 2025, 23:20.*Replaced.*Berlin.*built-in model"))
    assert not any(each.id in why.text_content() for each in filled.beliefs(include_ended=True))

    why.get_by_label("What is true now?").fill("I live in Braga")
    button(why, "Correct").dblclick()
    expect(why.locator("h1")).to_have_text("I live in Braga")
    button(why, "Mark as intimate").click()
    shows(why, "Mark as ordinary")
    (braga,) = filled.beliefs(name="Braga")
    assert (braga.mention_count, braga.intimate) == (1, True)

    button(why, "Erase…").click()
    why.get_by_label("Keep what it replaced ended").check()
    button(why, "Erase for good").click()
    expect(why).to_be_hidden()
    assert filled.beliefs(name="Braga") == filled.beliefs(name="Porto") == []


def test_triage_by_keyboard_keeps_its_place_and_can_be_undone(visit, filled):
    page = visit(filled, "beliefs?order=least_certain")
    page.set_viewport_size({"width": 1200, "height": 400})
    words = page.locator(".triage .words")
    listed = words.all_inner_texts()
    assert "Porto" in listed[0] and "anxious" in listed[1]
    for key in "jjjjjjj":
        page.keyboard.press(key)
    scrolled = page.evaluate("() => scrollY")
    page.keyboard.press("f")
    expect(page.locator(":focus .words")).to_have_text(listed[7])
    assert page.evaluate("() => scrollY") == scrolled > 0
    page.keyboard.press("u")
    expect(words).to_have_text(listed)

    for key in "xjxf":
        page.keyboard.press(key)
    expect(words).to_have_text(listed[:7] + listed[9:])
    page.keyboard.press("e")
    submit(page, "What is true now?", "I keep bees")
    shows(page, "Corrected")
    expect(page.locator(".belief:focus")).to_have_count(1)
    button(page, "Undo").click()
    expect(words).to_have_text(listed[:7] + listed[9:])

    page.get_by_label("Select all shown").check()
    button(page.get_by_role("group", name="Selection"), "Forget").click()
    shows(page, "Every belief is forgotten")
    page.get_by_role("link", name="forgotten belief").click()
    button(row(page, "peanuts"), "Restore").click()
    shows(page, "Restored 1 belief")
    assert texts(filled.beliefs()) == ["I'm allergic to peanuts"]


def test_the_search_date_and_space_are_shared_and_survive_back_and_reload(visit, filled):
    page = visit(filled, "beliefs")
    words = page.locator(".triage .words")
    page.get_by_label("Search beliefs").fill("pean")
    expect(words).to_have_text(["I'm allergic to peanuts"])
    page.go_back()
    expect(page.get_by_label("Search beliefs")).to_have_value("")
    page.get_by_label("Space").select_option("acme/shop")
    expect(words).to_have_text(["Always run ruff before committing"])
    page.go_back()

    page.get_by_label("Date", exact=True).fill("2025-06-01")
    expect(row(page, "Berlin").locator(".belief")).to_have_class("belief")
    go(page, "Graph")
    page.reload()
    expect(page.locator(".graph")).to_contain_text("Berlin")
    expect(page.locator(".graph")).not_to_contain_text("Porto")
    go(page, "Timeline")
    shows(page, "5 beliefs true on 1 Jun 2025")
    expect(page.locator(".interval:not(.off)")).to_have_count(5)
    page.get_by_label("Meaning of the date").select_option("Known on")
    shows(page, "No belief was known on 1 Jun 2025")
    expect(page.locator(".interval")).to_have_count(0)


def test_a_long_list_says_so_and_stays_open_after_a_change(visit, empty):
    for number in range(25):
        empty.anchor("soul", f"Version {number}")
    empty.reflect([{"name": f"pattern {number}", "context": "work"} for number in range(22)])
    page = visit(empty, "identity")
    shows(page, "20 of 22")
    history = page.locator("section", has_text="History")
    button(history, "Show more").click()
    history.locator("details").nth(24).click()
    button(history, "Restore").click()
    expect(history.locator("details")).to_have_count(26)
    assert empty.self().soul == "Version 0"


def test_review_keeps_what_is_shown_as_later_and_confirms_one_belief(visit, empty):
    empty.remember("I'm training for a marathon", "2021-01-01")
    empty.remember("I work at Acme", "2024-01-01")
    empty.remember("I start at Globex next week", "2024-06-01")
    assert empty.remember("I work at Acme", origin="assistant").mention_count == 2
    page = visit(empty)
    page.get_by_role("link", name="Settle them").click()
    expect(page.locator(".dispute")).to_contain_text(re.compile("Earlier.*Globex.*Later.*Acme"))
    button(page, "Only the later").click()
    expect(page.locator(".dispute")).to_have_count(0)
    assert empty.beliefs(name="Acme") and not empty.beliefs(name="Globex")
    button(page, "Undo").click()
    shows(page, "Undone")
    assert empty.beliefs(name="Acme") and empty.beliefs(name="Globex")

    others = [each for each in empty.beliefs() if "marathon" not in each.text]
    button(row(page, "marathon"), "Still true").click()
    expect(row(page, "marathon")).to_have_count(0)
    assert [each for each in empty.beliefs() if "marathon" not in each.text] == others


def test_a_subject_and_a_conversation_are_forgotten_and_erased_after_a_preview(visit, filled):
    page = visit(filled, "people")
    page.get_by_role("link", name="Ana sister").click()
    button(page, "Forget all of this…").click()
    button(page, "Forget these").click()
    shows(page, "Nothing is known of this, or it is forgotten")
    assert filled.beliefs(name="Ana") == []
    button(page, "Undo").click()
    expect(page.locator(".triage li")).to_have_count(2)
    button(page, "Erase all of this…").click()
    shows(page, "This destroys 2 beliefs")
    assert len(filled.beliefs(name="Ana")) == 2
    button(page, "Erase for good").click()
    shows(page, "Erased 2 beliefs")

    go(page, "Conversations")
    page.get_by_label("Search messages").fill("quick lunch")
    row(page, "No longer true: I live in Berlin").first.click()
    expect(page.locator(".turn.chosen")).to_contain_text("quick lunch")
    page.get_by_label("Find in this conversation").fill("LENTIL")
    expect(page.locator(".turn mark")).to_have_text(["lentil"])
    button(page, "Forget its beliefs…").click()
    page.get_by_label("I'm allergic to peanuts").uncheck()
    button(page, "Forget these").click()
    shows(page, "Forgot 1 belief")
    page.get_by_label("Find in this conversation").fill("")
    expect(page.locator(".covered").first).to_have_text("hidden")
    button(page, "Erase it…").click()
    shows(page, "words in 4 messages")
    assert "Lunch ideas" in [each.title for each in filled.conversations()]
    button(page, "Erase for good").click()
    shows(page, "Erased 1 belief")
    assert "Lunch ideas" not in [each.title for each in filled.conversations()]


def test_two_people_are_merged_and_split_again(visit, empty):
    empty.remember("My brother Josh is a roofer")
    empty.remember("My friend Tui plays rugby")
    page = visit(empty, "people")
    page.get_by_role("link", name="Josh brother").click()
    submit(page, "Also known as", "Tui")
    shows(page, "Josh and Tui are one now")
    expect(page.locator(".triage li")).to_have_count(2)
    page.get_by_role("button", name="is someone else").click()
    expect(page.locator(".triage li")).to_have_count(1)
    assert sorted(each.name for each in empty.entities()) == ["Josh", "Tui"]


def test_spaces_are_renamed_and_merged_and_a_belief_is_moved(visit, empty):
    empty.remember("Always run ruff before committing", space="shop")
    empty.remember("We deploy on Fridays", space="blog")
    page = visit(empty, "spaces")
    page.locator(".tile", has_text="shop").click()
    submit(page, "A new name", "acme/store #2")
    expect(page.locator("main h1")).to_have_text("acme/store #2")
    submit(page, "Merge it into", "blog")
    expect(page.locator("main h1")).to_have_text("blog")
    expect(page.locator(".triage li")).to_have_count(2)
    page.get_by_role("link", name="ruff").click()
    page.get_by_role("dialog").get_by_role("combobox").select_option("")
    shows(page, "It is personal now")
    assert [each.space for each in empty.beliefs()] == [None, "blog"]


def test_identity_drafts_outlive_other_saves_views_and_conflicts(visit, filled):
    page = visit(filled, "identity")
    shows(page, "the assistant named “default”")
    soul, anchors = (page.locator("section", has_text=name).first for name in ("Soul", "Anchors"))
    button(soul, "Edit soul").click()
    soul.get_by_role("textbox").fill("I am bold.")
    button(anchors, "Edit anchors").click()
    anchors.get_by_role("textbox").fill("- Mine")
    filled.anchor("anchors", "Theirs")
    filled.anchor("soul", "I am kind.")
    button(anchors, "Save").click()
    expect(anchors.get_by_role("listitem")).to_have_text(["Theirs", "Mine"])

    go(page, "Spaces")
    go(page, "Identity")
    button(soul, "Save").click()
    expect(soul).to_contain_text("I am kind.")
    expect(soul.get_by_role("textbox")).to_have_value("I am bold.")
    button(soul, "Save mine in its place").click()
    shows(page, "Saved the soul")
    assert filled.self().soul == "I am bold."


def test_a_failure_is_told_plainly_and_a_retry_stores_once(visit, empty):
    def lose_the_reply(route):
        route.fetch()
        route.fulfill(status=502, content_type="text/html", body="<h1>Bad Gateway</h1>")

    page = visit(empty, "beliefs")
    shows(page, "Nothing is remembered yet")
    page.route("**/api/v1/beliefs", lambda route: route.abort(), times=1)
    submit(page, "A fact about you", f"I like {MARKUP}")
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer")
    button(page, "Dismiss").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    page.route("**/api/v1/beliefs", lose_the_reply, times=1)
    button(page, "Remember").click()
    expect(page.get_by_role("alert")).to_contain_text("error 502")
    button(page, "Remember").dblclick()
    shows(page, "Remembered.")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert [each.mention_count for each in empty.beliefs()] == [1]
    expect(page.locator(".words")).to_have_text(f"I like {MARKUP}")


def test_a_tab_acts_only_for_its_user_and_no_session_outlives_a_sign_out(visit, site, filled):
    page, other = visit(filled, "beliefs"), site.memory.as_user("other")
    (first,) = page.context.cookies()
    limited = sign_in(page, site, other.tokens.create(spaces=["acme/shop"]))
    assert limited.status == 403 and "limited to some spaces" in limited.text()
    sign_in(page, site, other.tokens.create())
    submit(page, "A fact about you", "I keep bees")
    shows(page, f"no longer signed in as {filled.user}")
    assert other.beliefs() == filled.beliefs(name="bees") == []

    (second,) = page.context.cookies()
    button(page, "Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    for cookie in (first, second):
        sent = {"Cookie": f"{cookie['name']}={cookie['value']}"}
        assert client(site).get("/api/v1/user", headers=sent).status_code == 401


def test_a_read_only_sign_in_is_shown_nothing_that_writes(visit, filled):
    page = visit(filled, read_only=True)
    for view in ("review", "people/Ana", "spaces/acme%2Fshop", "identity", "chat", "import"):
        page.evaluate("view => { location.hash = view }", view)
        expect(page).to_have_title(re.compile(view.partition("/")[0], re.IGNORECASE))
        expect(settled(page).locator("main :is(button, input, textarea)")).to_have_count(0)
    go(page, "Beliefs")
    page.get_by_role("link", name="Porto").click()
    shows(page, "How it was decided")
    expect(page.get_by_role("button")).to_have_text(["Sign out", "Close"])


def test_each_file_gets_its_own_report_which_outlives_a_reload(tmp_path, visit, site, empty):
    (folder := tmp_path / "export" / ("é" * 60)).mkdir(parents=True)
    history = write_lines(folder / "chats.jsonl", [line("Hello there", role="assistant")])
    (pdf := tmp_path / "cv.pdf").write_bytes(b"%PDF-1.4\n\xe2\xe3\xcf")
    (notes := tmp_path / "notes.txt").write_text("Hello")
    page = visit(empty, "import")
    drop(page, folder.parent)
    expect(page.locator(".job", has_text="export")).to_contain_text("Stored 1 new message")
    page.get_by_label("Choose a folder").set_input_files(folder.parent)
    expect(page.locator(".job", has_text="export").first).to_contain_text("Stored 0 new")
    page.get_by_label("Choose files").set_input_files([pdf, notes, site.dump, history])
    page.get_by_label("Choose files").set_input_files(history)
    expect(page.locator(".job:has(.quiet)", has_text="chats.jsonl")).to_have_count(2)
    page.reload()
    for name, report in (
        ("cv.pdf", "The file is a PDF"),
        ("notes.txt", "The file does not begin as JSON does"),
        ("dump.jsonl", "run `anamnesis import FILE`"),
        ("chats.jsonl", "Stored 0 new messages"),
    ):
        expect(page.locator(".job", has_text=name).first).to_contain_text(report)


def test_chat_is_kept_follows_other_writers_and_loses_what_is_erased(visit, empty):
    empty.remember("I live in Berlin", "2024-01-01")
    page = visit(empty, "chat")
    page.keyboard.type("I moved to Porto.")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("Any tips?")
    page.keyboard.press("Enter")
    log, panel = page.get_by_role("log"), page.get_by_label("Live memory")
    expect(log).to_contain_text("No model is answering")
    expect(panel.locator(".belief.over")).to_contain_text("Berlin")
    empty.erase(empty.beliefs()[0].id)
    expect(page.locator("main")).not_to_contain_text("Porto")
    page.reload()
    expect(log.locator(".user")).to_have_text("erased.\nAny tips?")


def test_a_models_markdown_is_safe_and_its_reply_can_be_stopped(visit, empty, provider):
    released = threading.Event()

    def slowly():
        while not released.wait(0.05):
            yield chunk(content="More. ")

    said = f"**Bold** {MARKUP} [x](javascript:alert(1)) ![y](https://example.com/y)\n\n- a\n  - b\n\n```\n<b>\n```"
    answers = iter([Says(said), Streams(slowly())])
    provider.answer = lambda _: next(answers)
    with serving(empty, Llm(endpoint("openai:m", provider.url))) as site:
        page = visit(empty, "chat/c", at=site)
        submit(page, "Say something", "Hi")
        log = page.get_by_role("log")
        expect(log.locator("strong, li li, pre")).to_have_text(["Bold", "b", "<b>"])
        expect(log).to_contain_text(MARKUP)
        expect(log.locator("img, a")).to_have_text(["y"])
        expect(button(page, "Send")).to_be_visible()
        submit(page, "Say something", "Go on")
        shows(log, "More. More.")
        button(page, "Stop").click()
        shows(log, CUT)
        released.set()
        expect(log.locator(".turn")).to_have_count(4)


def test_importing_correcting_review_and_erasing_with_an_llm_reader(tmp_path, visit, db, provider):
    released, reading = threading.Event(), finding(claim("I live in Porto"), claim("I keep bees"))
    provider.answer = lambda request: released.wait(30) and reading(request)
    history = write_lines(tmp_path / "chats.jsonl", [line("I live in Porto. I keep bees.", id="1")])
    with Memory(db, reader="openai:m", base_url=provider.url) as memory, serving(memory) as site:
        page = visit(memory, "import", at=site)
        shows(page, "are sent to openai:m")
        page.get_by_label("Choose files").set_input_files(history)
        eventually(lambda: page.wait_for_timeout(20) or provider.requests)
        page.goto(site.url)
        shows(page, "Your history is being read")
        shows(page, re.compile(r"\d of 1 message"))
        released.set()
        shows(page, "I live in Porto")

        memory.remember("I live in Lyon", origin="assistant")
        go(page, "Review")
        button(page, "Only the earlier").click()
        shows(page, "The later one is forgotten")
        go(page, "Beliefs")
        button(row(page, "Porto"), "Correct").click()
        submit(page, "What is true now?", "I live in Braga")
        shows(page, "Corrected")
        page.get_by_role("link", name="bees").click()
        button(page, "Erase…").click()
        button(page, "Erase for good").click()
        shows(page, "Erased 1 belief")
        assert texts(memory.beliefs()) == ["I live in Braga"]
    assert b"bees" not in everything_stored(db)
