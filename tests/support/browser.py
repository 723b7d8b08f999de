"""The page in the system's Chromium."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)
MICROPHONE = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]


@contextmanager
def chromium():
    """Playwright keeps an event loop running meanwhile, so use it in a module-scoped fixture, with no async tests."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=MICROPHONE)


@contextmanager
def visit(browser, sava, name=None, **options):
    """The page, signed in as `name` or the owner. A script error or a request to another host fails the test."""
    link = sava.http.post("/api/codes", json={"name": name}).raise_for_status().json()["link"]
    faults = []
    with browser.new_context(**{"viewport": {"width": 1440, "height": 900}, "locale": "en-GB"} | options) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda m: m.type == "error" and "Failed to load" not in m.text and faults.append(m.text))
        page.on("request", lambda r: r.url.startswith((sava.status["web"], "data:")) or faults.append(r.url))
        page.goto(link)
        page.locator(".message, .welcome").first.wait_for()
        yield page
    assert not faults


def say(page, text):
    page.locator("textarea").fill(text)
    page.keyboard.press("Enter")
