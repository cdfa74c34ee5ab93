"""The page, in Chromium. With ANAMNESIS_TEST_SCREENSHOTS set, each view is saved in that folder."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from anamnesis.admin.access import new_credential
from anamnesis.example import EXAMPLE
from tests.helpers import run, texts
from tests.server import serving

VIEWS = ("Beliefs", "Timeline", "Graph", "Review", "Recall", "Chat", "Identity", "Import")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, local):
    problems = []
    with (
        serving(local) as site,
        browser.new_context(viewport={"width": 1200, "height": 760}) as context,
    ):
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: "Content Security" in line.text and problems.append(line))
        page.on("request", lambda r: r.url.startswith(site.url) or problems.append(r.url))
        page.goto(site.url)
        shoot(page, "sign-in")
        page.goto(
            f"{site.url}/sign-in?code={site.keyring.issue(new_credential('link', 'default'))}"
        )
        yield page
    assert problems == []


def shoot(page, name):
    if folder := os.environ.get("ANAMNESIS_TEST_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def go(page, view):
    page.get_by_role("navigation").get_by_text(view).click()
    expect(page.locator("main[aria-busy=false] h1")).to_have_text(view)


def tour(page, name):
    for view in VIEWS:
        go(page, view)
        assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth"), view
        shoot(page, f"{name}-{view.lower()}")


def submit(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")


def test_import_why_time_travel_and_a_correction(page, local):
    expect(page.get_by_text("Nothing is remembered yet")).to_be_visible()
    tour(page, "empty")
    page.locator("input[type=file]").set_input_files(EXAMPLE)
    expect(page.get_by_text("Stored 22 new messages")).to_be_visible()

    go(page, "Beliefs")
    page.get_by_role("button", name="Porto").click()
    why = page.get_by_role("dialog")
    expect(why.locator("mark")).to_contain_text("moved to Porto")
    expect(why).to_contain_text(re.compile("Replaced.*I live in Berlin.*supersession"))
    shoot(page, "why")
    page.keyboard.press("Escape")

    go(page, "Timeline")
    page.get_by_label("Date", exact=True).fill("2025-06-01")
    expect(page.locator(".belief", has_text="Berlin")).to_be_visible()
    expect(page.locator(".belief", has_text="Porto")).to_have_count(0)
    shoot(page, "time-travel")

    go(page, "Graph")
    page.locator("svg a", has_text="Ana").locator("circle").click()
    expect(page.locator("svg")).to_contain_text("works as")

    go(page, "Recall")
    submit(page, "A request to an assistant", "Book a Thai dinner")
    expect(page.locator(".card", has_text="Bearing").first).to_contain_text("peanuts")
    shoot(page, "recalled")

    go(page, "Beliefs")
    page.get_by_role("button", name="Porto").click()
    submit(page, "What is true now?", "I live in Braga")
    expect(why.locator("h1")).to_have_text("I live in Braga")
    why.get_by_role("button", name="Forget").click()
    why.get_by_role("button", name="Restore").click()
    expect(why.get_by_role("button", name="Forget")).to_be_visible()
    assert texts(local.beliefs(name="Braga")) == ["I live in Braga"]
    page.once("dialog", lambda confirm: confirm.accept())
    why.get_by_role("button", name="Erase").click()
    expect(why).to_be_hidden()
    assert local.beliefs(name="Braga") == []

    local.remember("I live in Lyon", origin="assistant")
    local.anchor("soul", "# Soul\n\nI say so when I do not know.")
    local.reflect([{"name": "asks-first", "context": "moving house"}], "Helped with the move.")
    tour(page, "full")
    page.set_viewport_size({"width": 375, "height": 720})
    page.emulate_media(color_scheme="dark")
    tour(page, "phone")
    go(page, "Review")
    page.get_by_role("button", name="Only the later").click()
    expect(page.get_by_text("Which is true now?")).to_have_count(0)
    assert local.beliefs(name="Porto") == []


def test_the_live_panel_follows_the_chat_and_other_processes(page, local, file_db):
    local.remember("I live in Berlin", "2024-01-01")
    go(page, "Chat")
    submit(page, "Say something", "I moved to Porto")
    panel = page.get_by_label("Live memory")
    expect(page.get_by_role("log")).to_contain_text("No model is answering")
    expect(panel.locator(".belief.over")).to_contain_text("Berlin")
    expect(panel).to_contain_text("supersession")
    run("remember", "I keep bees", "--db", file_db)
    expect(panel).to_contain_text("I keep bees")
    shoot(page, "chat")


def test_markup_stays_text(page, local):
    markup = "<img src=x onerror=alert(1)>"
    local.add_message(f"🐝🐝 I work as a nurse. What does {markup} do?")
    local.remember(f"I like {markup}")
    local.anchor("soul", markup)
    for view in ("Timeline", "Identity", "Beliefs"):
        go(page, view)
        expect(page.locator("main")).to_contain_text(markup)
    page.get_by_role("button", name="nurse").click()
    expect(page.locator("mark")).to_have_text("I work as a nurse")
    assert page.locator("img").count() == 0
