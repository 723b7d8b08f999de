"""The page in real Chromium, on the twin."""

import json
import os
import signal
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from sava.core import reply
from sava.core.reply import Offer, Plot, Series, Source, ToolCall
from tests.support.browser import say, visit
from tests.support.installation import Installation, eventually
from tests.support.people import add_person, code_for

CORRECTOR = "MG-LA1:CL1:HKICK"
HOSTILE = "<img src=x onerror=alert(1)> & <b>bold</b>"


@pytest.fixture
def open_as(browser, shared):
    with ExitStack() as stack:

        def open_page(name, role="operator", **options):
            add_person(shared, name, role)
            return stack.enter_context(visit(browser, shared, name, **options))

        yield open_page


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def test_signing_in_and_out(browser, shared):
    add_person(shared, "Ирина")
    with browser.new_context(locale="ru-RU") as context:
        page = context.new_page()
        page.goto(shared.status["web"])
        for code in ("00000-00000", code_for(shared, "Ирина")):
            page.get_by_label("Одноразовый код").fill(code)
            page.keyboard.press("Enter")
            expect(page.locator("form [role=alert], .person")).to_contain_text(
                "неверен" if "00000" in code else "Ирина"
            )
        expect(page.locator(".mark")).to_have_text("ДВОЙНИК")
        button(page, "Выйти").click()
        expect(page.get_by_label("Одноразовый код")).to_be_visible()


def test_the_first_page_is_light_and_offers_examples(open_as):
    page = open_as("first")
    sent = page.evaluate("performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)")
    assert 20_000 < sent < 300_000
    button(page, "Check the orbit in x").click()
    page.keyboard.press("Enter")
    expect(page.locator(".reply canvas")).to_be_visible()
    expect(page.locator(".trace").first).to_contain_text("PK3")
    page.keyboard.press("ArrowUp")
    expect(page.locator("textarea")).to_have_value("Check the orbit in x")


def test_a_proposal_is_shown_whole_confirmed_by_its_digest_and_audited(open_as, shared):
    page = open_as("confirmer")
    say(page, f"set {CORRECTOR} to 0.02")
    card = page.locator(".proposal")
    proposal = shared.http.get(f"/api/proposals/{card.get_attribute('data-id')}").json()
    for block in proposal["blocks"]:
        for words in [block] if isinstance(block, str) else [cell for row in block["rows"] for cell in row]:
            expect(card).to_contain_text(words)
    expect(card.get_by_role("timer")).to_contain_text("expires in 2")
    with page.expect_request("**/confirm") as sent:
        button(card, "Confirm").click()
    assert sent.value.post_data_json == {"digest": proposal["digest"]}
    expect(card.locator(".badge")).to_have_text("Done")
    assert shared.value(CORRECTOR) == 0.02
    button(page, "Put it back").click()
    button(page, "Reject").click()
    expect(card.last).to_contain_text("Rejected by confirmer")

    page.get_by_role("link", name="Logbook").click()
    expect(page.locator(".entry th").first).to_have_text("Channel")

    page.get_by_role("link", name="Audit").click()
    expect(page.locator("main")).to_contain_text("The seals verify")
    page.locator(".step", has_text="WriteApplied").last.click()
    page.get_by_role("link", name="Follow this request").click()
    expect(page.locator(".step").first).to_contain_text(f"set {CORRECTOR} to 0.02")
    page.get_by_role("listbox").press("End")
    expect(page.locator(".detail tr", has_text=CORRECTOR).first).to_contain_text("0.02")


def test_a_run_shows_as_busy_and_stops(open_as):
    page = open_as("stopper")
    say(page, "correct the orbit")
    button(page, "Confirm").click()
    expect(page.locator("aside")).to_contain_text("Equipment busy")
    button(page.locator("aside"), "Stop").click()
    expect(page.locator(".proposal .badge")).to_have_text("Stopped")


def test_a_second_operator_finds_the_proposal(open_as, shared):
    pv = "MG-LA1:CL3:VKICK"
    shared.run("policy", "allow", pv, "--min", -1, "--max", 1, "--second-consent")
    first, second = open_as("one"), open_as("two")
    say(first, f"set {pv} to 0.03")
    button(first, "Confirm").click()
    expect(first.locator(".proposal")).to_contain_text("a second operator must too")
    expect(second.locator(".waiting")).to_contain_text(pv)
    button(second.locator(".waiting"), "Confirm").click()
    for page in (first, second):
        expect(page.locator(".reply").last).to_contain_text("Done")
    expect(second.locator(".waiting")).to_have_count(0)


def test_text_stays_text_and_files_go_along(open_as):
    page = open_as(HOSTILE)
    page.locator("input[type=file]").set_input_files(
        {"name": "<i>.svg", "mimeType": "image/svg+xml", "buffer": b"<svg/>"}
    )
    expect(page.locator(".composer .chip")).to_contain_text("<i>.svg")
    say(page, f"Log: {HOSTILE}")
    expect(page.locator(".reply")).to_contain_text(HOSTILE)
    expect(page.locator(".request a")).to_have_text("<i>.svg")
    page.keyboard.press("Alt+3")
    page.get_by_label("What happened?").fill("a second note")
    page.keyboard.press("Enter")
    expect(page.locator(".entry").first).to_contain_text("a second note")
    expect(page.locator(".entry").nth(1)).to_contain_text(HOSTILE)
    expect(page.locator("main img")).to_have_count(0)
    page.get_by_role("link", name="Shift").click()
    expect(page.locator("main")).to_contain_text("a second note")


def test_notices_replace_their_thread_and_draw_every_block(open_as, shared, notify):
    page = open_as("watcher")
    midnight_s = 1767200400  # 2026-01-01 00:00 in Novosibirsk
    series = (
        Series(label="current", x=(midnight_s, midnight_s + 60, midnight_s + 120), y=(1, None, 3), units="mA"),
        Series(label="pressure", x=(midnight_s + 30, midnight_s + 90), y=(1e-9, 2e-9), units="mbar", style="step"),
    )
    offer = Offer(words="Read it", call=ToolCall(tool="GetPV", args={"pvs": [CORRECTOR]}))
    sources = (
        Source(source="a", title="Manual", url="/api/files/1"),
        Source(source="b", title="Trap", url="javascript:1"),
    )
    plot = Plot(title="Beam", series=series, timezone="Asia/Novosibirsk")
    notify(shared, ("watcher",), reply.say("Rising"), thread="beam")
    expect(page.locator(".notice")).to_contain_text("Rising")
    notify(
        shared, ("watcher",), reply.say("Tripped", plot, offers=(offer,), sources=sources), thread="beam", urgent=True
    )
    expect(page.locator(".notice .bad")).to_contain_text("Tripped")
    expect(page.locator(".notice")).to_have_count(1)
    expect(page.locator(".sources a")).to_have_text(["Manual"])
    page.locator(".u-over").hover(position={"x": 2, "y": 20})
    expect(page.locator(".u-legend")).to_contain_text("1 Jan 2026 00:00:00")
    expect(page.locator(".u-legend")).to_contain_text("pressure, mbar")
    say(page, "help")
    button(page, "Read it").click()
    expect(page.locator(".reply").last).to_contain_text(f"{CORRECTOR} =")


def test_a_long_conversation_pages_back_and_keeps_the_readers_place(browser, shared):
    reader = add_person(shared, "reader")
    for number in range(30):
        reader.post("/api/ask", json={"text": f"Log: note {number}."})
    with visit(browser, shared, "reader") as page:
        expect(page.locator(".message")).to_have_count(40)
        button(page, "Earlier messages").click()
        expect(page.locator(".message")).to_have_count(60)
        reading = page.locator(".request", has_text="note 10.")
        reader.post("/api/ask", json={"text": "help"})
        expect(page.locator(".message")).to_have_count(62)
        expect(reading).to_be_in_viewport()
        button(page, "↓ New messages").click()
        expect(page.locator(".reply").last).to_be_in_viewport()


def test_only_a_new_urgent_notice_pushes_an_answer_away(open_as, shared, notify):
    page = open_as("asker")

    def tell(words, thread):
        notify(shared, ("asker",), reply.say(words, *["a line"] * 60), thread=thread, urgent=True)
        expect(page.locator(".notice").get_by_text(words, exact=True)).to_be_attached()

    tell("Tripped", "beam")
    say(page, "read PK3 x")
    expect(page.locator(".reply")).to_be_in_viewport()
    tell("Still tripped", "beam")
    expect(button(page, "↓ New messages")).to_be_visible()
    expect(page.locator(".reply")).to_be_in_viewport(ratio=0.9)
    tell("Leaking", "vacuum")
    expect(page.get_by_text("Leaking")).to_be_in_viewport()


def test_page_loads_are_in_the_audit_only_when_asked_for(open_as):
    page = open_as("browser")
    page.get_by_role("link", name="Gaps").click()
    expect(page.locator("main")).to_contain_text("No gaps are known")
    page.get_by_role("link", name="Shift").click()
    button(page, "I accept the shift").click()
    expect(button(page, "I accept the shift")).to_have_count(0)
    page.get_by_role("link", name="Audit").click()
    expect(page.locator(".step", has_text="(web) AcceptShift")).to_have_count(1)
    expect(page.locator(".step", has_text="(web) DocumentGaps")).to_have_count(0)
    page.get_by_label("Page loads").check()
    expect(page.locator(".step", has_text="(web) DocumentGaps").first).to_be_attached()


def test_channel_names_complete(open_as):
    page = open_as("typist")
    page.keyboard.type("read MG-LA1:CL2:V")
    expect(page.get_by_role("option").first).to_contain_text("MG-LA1:CL2:VKICK")
    page.keyboard.press("Tab")
    expect(page.locator("textarea")).to_have_value("read MG-LA1:CL2:VKICK ")


def test_the_microphone_posts_its_recording(open_as):
    page = open_as("speaker")
    page.route("**/api/voice*", lambda route: route.fulfill(status=409, json={"error": "I heard no words."}))
    button(page, "Speak").click()
    expect(button(page, "Finish and send")).to_be_visible()
    page.wait_for_timeout(1000)
    with page.expect_request("**/api/voice*") as sent:
        button(page, "Finish and send").click()
    assert sent.value.headers["content-type"].startswith("audio/webm")
    expect(page.get_by_role("alert")).to_contain_text("I heard no words.")


def test_the_knowledge_role_on_a_phone(open_as):
    page = open_as("student", "knowledge", viewport={"width": 360, "height": 700}, is_mobile=True)
    expect(page.get_by_role("link", name="Logbook")).to_have_count(0)
    expect(page.locator("aside")).to_have_count(0)
    expect(page.locator("textarea")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_silence_shows_and_the_page_catches_up(browser, sava):
    with visit(browser, sava) as page:
        expect(page.locator(".trace").first).to_contain_text("rms")
        twin = json.loads((sava.home / "running.json").read_text())["pids"]["twin"]
        os.kill(twin, signal.SIGSTOP)
        try:
            expect(page.locator(".trace.stale").first).to_contain_text("no answer")
        finally:
            os.kill(twin, signal.SIGCONT)
        sava.down()
        expect(page.locator(".lost")).to_be_visible()
        expect(page.locator(".trace:not(.stale)")).to_have_count(0)
        say(page, "not lost")
        expect(page.get_by_role("alert")).to_contain_text("did not answer")
        expect(page.locator("textarea")).to_have_value("not lost")
        page.context.set_offline(True)
        sava.up().ask("Log: said meanwhile")
        page.context.set_offline(False)
        expect(page.locator(".request")).to_contain_text("said meanwhile")
        expect(page.locator(".lost")).to_have_count(0)


def test_a_real_machine_is_marked_and_takes_a_personal_sign_in(browser, shared, tmp_path):
    with Installation(tmp_path, "--epics", shared.status["epics"]).running() as real, visit(browser, real) as page:
        real.run("policy", "allow", CORRECTOR, "--min", -1, "--max", 1)
        add_person(real, "anna")
        expect(page.locator("header.real .mark")).to_have_text("REAL MACHINE")
        eventually(lambda: real.tool("SetPV", writes=[{"pv": CORRECTOR, "to": 0.5}])["proposal"])
        button(page, "Confirm").click()
        expect(page.locator(".reply").last).to_contain_text("personal sign-in")
        assert not real.events("WriteIntended")
