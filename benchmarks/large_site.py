"""Every tool's example through each interface: on the twin, then on a large site while fifty people use it."""

import statistics
import time

import psutil

from benchmarks import installation, spread, timed_ms
from benchmarks._large import CROSSINGS, crowd, large_site, resident_mb
from benchmarks.watchdog import crossings, watchers
from benchmarks.web import TIME_A_TURN
from sava.wiring.assembly import discover
from tests.support.browser import chromium, visit
from tests.support.people import add_person
from tests.support.telegram import BotApi

ROUNDS, SETTLE_S = 3, 20
LASTING = {"Train"}  # what follows would go to the practice


def examples():
    return {tool.name: tool.example for tool in discover().tools.values() if tool.example and tool.name not in LASTING}


def each_tool(sava, telegram):
    """The median by tool and interface, in ms, and the tools that declined. The first call is counted apart."""
    person, times, declined = add_person(sava, "timed"), {}, set()
    with chromium() as browser, visit(browser, sava, "timed") as page:
        for name, example in examples().items():
            account = telegram.person(sava, f"timed {name}")

            def say(text, name=name):
                if person.post("/api/ask", json={"text": text}).raise_for_status().json()["problem"]:
                    declined.add(name)

            def by_api(text):
                return timed_ms(lambda: say(text))

            def by_telegram(text, account=account):
                sent_s = time.time()
                return 1e3 * (account.asks(text)["at_s"] - sent_s)

            ways = {
                "API": by_api,
                "page": lambda text: page.evaluate(TIME_A_TURN, [text, "*"]),
                "Telegram": by_telegram,
                "terminal": lambda text: timed_ms(lambda: sava.run("ask", text, status=None)),
            }
            texts, times[name] = ([example.en, example.ru] * ROUNDS)[:ROUNDS], {"first": by_api(example.en)}
            for way, ask in ways.items():
                slow = times[name].get("API", 0) > 1500  # it waits on purpose, or is worth no more time
                times[name][way] = statistics.median(map(ask, texts[:1] if slow else texts))
    return times, declined


def main():
    with BotApi().running() as telegram, installation(settings=telegram.settings) as sava:
        small, declined_on_twin = each_tool(sava, telegram)
    with BotApi().running() as telegram, large_site(telegram.settings) as sava:
        process = psutil.Process(sava.status["pids"]["sava"])
        on_call = watchers(sava, telegram, CROSSINGS)
        time.sleep(SETTLE_S)
        with crowd(sava) as everyday:
            process.cpu_percent()
            time.sleep(120)
            print(f"fifty people, and nothing else: SAVA's process takes {process.cpu_percent():.0f}% of a core")
            print(f"  all their requests: {spread([ms for times in everyday.values() for ms in times])}")
            for words, times in sorted(everyday.items()):
                print(f"  {words}: {spread(times)}")
            print(f"  a crossing to its message meanwhile: {crossings(sava.ioc, on_call, 2)} (target 50)", flush=True)
            large, declined = each_tool(sava, telegram)
        print(f"resident, MB: {resident_mb(sava)}")
        sava.down()
        print(f"start-up: {timed_ms(sava.up) / 1e3:.1f} s")
    print(f"{'ms, twin / large site':24}" + "".join(f"{way:>14}" for way in small["GetPV"]))
    for name in small:
        print(f"{name:24}" + "".join(f"{small[name][way]:8.0f}/{ms:<5.0f}" for way, ms in large[name].items()))
    print("Declined on the twin:", *sorted(declined_on_twin), "\nDeclined on the large site:", *sorted(declined))
