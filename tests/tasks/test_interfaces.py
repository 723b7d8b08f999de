"""A task on the page and in Telegram."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, say, visit
from tests.support.installation import Installation
from tests.support.telegram import BotApi
from tests.tasks import collect, describe, group


@pytest.fixture(scope="module")
def telegram():
    with BotApi().running() as api:
        yield api


@pytest.fixture(scope="module")
def sava(telegram, tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("home"), settings=telegram.settings).running() as installation:
        yield installation


def test_on_the_page(sava):
    with chromium() as browser, visit(browser, sava) as page:
        page.get_by_role("link", name="Tasks").click()
        page.get_by_role("button", name="Ask the groups").click()
        expect(page.get_by_role("button", name="Approve version 1")).to_have_count(4)
        rf = page.locator("[data-group=rf]")
        rf.get_by_role("button", name="Edit").click()
        rf.get_by_label("Blockers").fill("<b>no spare</b>")
        rf.get_by_role("button", name="Save").click()
        expect(rf.get_by_role("button", name="Approve version 2")).to_be_visible()
        page.get_by_role("button", name="Approve all").click()
        expect(page.locator("main h2")).to_contain_text("Finished")
        expect(rf).to_contain_text("Contradiction")
        page.goto(f"{sava.status['web']}/#chat")
        expect(page.locator(".message").last).to_contain_text("Blocker: <b>no spare</b>")
        say(page, "собери статус групп к 18:00")
        expect(page.locator("main")).to_contain_text("ЧЕРНОВИК 1")
        page.goto(f"{sava.status['web']}/#tasks/2")
        page.get_by_role("button", name="Cancel the task").click()
        expect(page.locator("main h2")).to_contain_text("Cancelled")


def test_in_telegram(sava, telegram):
    describe(sava, group("cold", 'members = ["anna"]'))
    anna, boris = telegram.person(sava, "anna", "operator", "ru"), telegram.person(sava, "boris")
    anna.asks("покажи задачи")
    boris.says("collect the status of the cold group within an hour")
    anna.presses(anna.sees("ЧЕРНОВИК 1"), "Утвердить: cold")
    assert "Cost: model calls 0/1" in boris.sees("cold: on track (approved by anna)")["text"]
    boris.says(f"cancel task {collect(sava, 'cold')}")
    boris.sees("an administrator can cancel")
