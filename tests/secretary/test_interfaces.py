"""The page in Chromium, and the bot on the stand-in for Telegram."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, visit
from tests.support.installation import Installation
from tests.support.telegram import BotApi


@pytest.fixture(scope="module")
def telegram():
    with BotApi().running() as api:
        yield api


@pytest.fixture(scope="module")
def site(telegram, tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("home"), settings=telegram.settings).running() as installation:
        yield installation


def test_writing_correcting_searching_and_accepting_on_the_page(site):
    site.ask("log: the door sticks")
    with chromium() as browser, visit(browser, site) as page:
        page.get_by_role("link", name="Logbook").click()
        page.get_by_label("What happened?").fill("the fan smoked 2 hours ago #todo")
        page.get_by_label("Attachments").set_input_files({"name": "fan.txt", "mimeType": "text/plain", "buffer": b"x"})
        page.get_by_role("button", name="Add a note").click()
        expect(page.locator(".entry").first).to_contain_text("fan.txt")
        page.get_by_role("button", name="Correct").first.click()
        page.get_by_label("What happened?").fill("the pump smoked 2 hours ago")
        page.keyboard.press("Enter")
        expect(page.locator(".entry").nth(1)).to_contain_text("corrected in #3")
        page.get_by_label("Search").fill("вентилятор")
        page.keyboard.press("Enter")
        expect(page.locator(".entry")).to_have_count(2)
        page.evaluate("location.hash = 'logbook/1'")
        expect(page.locator(".entry")).to_have_count(1)
        page.get_by_role("link", name="Shift").click()
        page.get_by_role("button", name="I accept the shift").click()
        expect(page.get_by_role("button", name="I accept the shift")).to_have_count(0)
    _, wrong, right, handover = site.json("log")
    assert (right["happened_at"], handover["kind"]) == (wrong["happened_at"], "handover")


def test_searching_and_accepting_in_telegram(site, telegram):
    anna = telegram.person(site, "anna", lang="ru")
    site.ask("log: the cable was replaced")
    assert "the cable was replaced" in anna.asks("кто заменил кабель?")["text"]
    anna.presses(summary := anna.asks("что было за смену?"), "Принимаю смену")
    anna.sees("Смена принята", after=summary)
    assert site.json("log")[-1]["operator"] == "anna"
