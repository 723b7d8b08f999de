import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, visit
from tests.support.documents import KEYWORDS_ONLY, pdf, write
from tests.support.installation import Installation


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with (
        Installation(home, settings=KEYWORDS_ONLY).running() as sava,
        chromium() as browser,
        visit(browser, sava) as page,
    ):
        yield page


def test_a_document_is_added_cited_rated_and_removed(page, tmp_path):
    write(tmp_path, {"door.md": "# Door \\<i>\n\nThe tunnel door opens with the yellow key.", "scan.pdf": pdf(None)})
    page.evaluate("location.hash = 'documents'")
    page.get_by_label("Files").set_input_files([tmp_path / "door.md", tmp_path / "scan.pdf"])
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_text("scan.pdf: it is a scan")).to_be_visible()
    page.get_by_label("Ask the documents").fill("which key opens the tunnel door?")
    page.keyboard.press("Enter")
    with page.expect_popup() as opened:
        page.locator(".sources").get_by_role("link", name="Door <i>").click()
    expect(opened.value.locator("mark")).to_have_text("The tunnel door opens with the yellow key.")
    page.get_by_label("A comment").fill("It is <b>red</b> now")
    page.get_by_role("button", name="That did not help").click()
    expect(page.get_by_text("Thank you")).to_be_visible()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("row", name="Door").get_by_role("button", name="Remove").click()
    expect(page.get_by_role("row", name="Door")).to_have_count(0)
    page.evaluate("location.hash = 'gaps'")
    expect(page.get_by_text("It is <b>red</b> now")).to_be_visible()
