"""A fault of the twin, from its message in the browser to its closed incident."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, visit


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_a_trip_is_one_incident_that_is_answered_on_the_page(shared, browser):
    with visit(browser, shared) as page:
        shared.run("twin", "inject", "klystron-trip", "KL2")
        notice = page.locator(".message", has_text="Incident 1 (MAJOR)")
        expect(notice).to_contain_text("beam lost")
        expect(notice.locator(".plot canvas")).to_be_visible()
        page.get_by_role("link", name="Incidents").click()
        expect(page.locator("article.card")).to_have_count(1)
        page.get_by_role("link", name="Incident 1").click()
        expect(page.locator(".note", has_text="First")).to_contain_text("KL2-interlock")
        expect(page.locator("main .plot canvas").first).to_be_visible()
        page.get_by_role("button", name="Acknowledge").click()
        expect(page.locator("main")).to_contain_text("Acknowledged by")
        page.get_by_label("A note, or what fixed it").fill("<b>an arc</b>")
        page.get_by_role("button", name="Add note").click()
        expect(page.locator("main table").last).to_contain_text("<b>an arc</b>")
        page.get_by_role("button", name="Close", exact=True).click()
        expect(page.locator(".banners")).to_contain_text("still in alarm")
        shared.run("twin", "clear")
        expect(page.locator("main")).to_contain_text("passed, acknowledged")
        page.get_by_role("button", name="Close", exact=True).click()
        expect(page.locator("main")).to_contain_text("Closed by")
    assert not shared.json("incidents")
