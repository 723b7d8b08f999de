"""The page in Chromium: from Enter to the reply on screen, its weight, and opening a long conversation."""

import statistics
from concurrent.futures import ThreadPoolExecutor

from benchmarks import installation, spread
from tests.support.browser import chromium, visit
from tests.support.people import add_person

READ, ROUNDS, OPENINGS = "read PK3 x", 100, 15
# Until the frame that holds the new reply, with its plot if it has one, has been painted.
TIME_A_TURN = """async ([text, drawn]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const input = document.querySelector("textarea");
  const newest = () => document.querySelector(".item:last-of-type .reply");
  const old = newest();
  input.value = text;
  input.dispatchEvent(new Event("input"));
  await new Promise((resolve) => setTimeout(resolve, 50 + 20 * Math.random()));
  const began = performance.now();
  input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  do await frame(); while (newest() === old || !newest()?.querySelector(drawn));
  await new Promise(setTimeout);
  return performance.now() - began;
}"""
NOTE_THE_OPENING = """new MutationObserver(() => {
  if (document.querySelector(".reply")) window.openedMs ??= performance.now();
}).observe(document, { childList: true, subtree: true })"""


def opening_ms(page):
    page.reload()
    page.locator(".reply").first.wait_for()
    return page.evaluate("window.openedMs")


def main():
    with installation(settings="[signin]\nrequests_per_s = 1000") as sava, chromium() as browser:
        for name, count in (("short", 50), ("long", 5000)):
            person = add_person(sava, name)
            with ThreadPoolExecutor(4) as pool:
                turns = [pool.submit(person.post, "/api/ask", json={"text": READ}) for _ in range(count // 2)]
            assert all(turn.result().is_success for turn in turns)
        with visit(browser, sava, "short") as short, visit(browser, sava, "long") as long:
            sent = long.evaluate("performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)")
            print(f"first page: {sent / 1000:.0f} kB with its data and headers (target 300 kB)")
            for page in (short, long):
                page.add_init_script(NOTE_THE_OPENING)
            pairs = [(opening_ms(short), opening_ms(long)) for _ in range(OPENINGS)]
            few_ms, many_ms = map(statistics.median, zip(*pairs, strict=True))
            print(f"opening: 50 messages {few_ms:.0f} ms, 5,000 messages {many_ms:.0f} ms; {many_ms / few_ms:.2f}×")
            short.close()
            for text, drawn in ((READ, "p"), ("check the orbit in x", "canvas")):
                times_ms = [long.evaluate(TIME_A_TURN, [text, drawn]) for _ in range(ROUNDS)]
                print(f"'{text}', from Enter to the screen: {spread(times_ms)} (target 100 ms at p95)")
