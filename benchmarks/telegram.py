"""The bot against a local stand-in for Telegram: a notice's way out, a read's round trip, and drawing a day's plot."""

import time

import httpx
import numpy as np
import psutil

from benchmarks import installation, spread, timed_ms
from sava.core.reply import Offer, Plot, Series, ToolCall
from sava.ui.plots import render
from tests.support.notices import issue, notice
from tests.support.telegram import TOKEN, BotApi

ROUNDS = 40


def day(seed):
    x = tuple(1.8e9 + np.linspace(0, 86_400, 2000))
    noise = np.random.default_rng(seed).normal(size=2000)
    return Plot(title="A day", timezone="Europe/Moscow", series=(Series(label="PK3", x=x, y=tuple(noise), units="mm"),))


def main():
    first_ms = timed_ms(lambda: render(day(0)))
    print(f"a day's plot as PNG: {spread([timed_ms(lambda n=n: render(day(n))) for n in range(1, 11)])} (target 500)")
    print(f"  the first in a process, which loads matplotlib: {first_ms:.0f} ms")
    offers = tuple(Offer(words=words, call=ToolCall(tool="Help")) for words in ("Acknowledge", "Shelve"))
    with BotApi().running() as telegram, installation(settings=telegram.settings) as sava:
        began_s, loading_ms = time.time(), []
        while not telegram.polled:
            loading_ms.append(timed_ms(lambda: sava.ask("read PK3 x")))
            time.sleep(0.1)
        print(f"the bot listens {time.time() - began_s:.1f} s after `sava up`; reads meanwhile: {spread(loading_ms)}")
        people = {f"p{n}": telegram.person(sava, f"p{n}") for n in range(ROUNDS)}
        texts_ms, plots_ms, reads_ms, floor_ms = [], [], [], []
        for n, (name, person) in enumerate(people.items()):
            (record,) = issue(sava, notice([name], "PK3 is high", day(n), urgent=True, offers=offers))
            texts_ms.append(1e3 * (person.sees("high")["at_s"] - record.at.timestamp()))
            plots_ms.append(1e3 * (person.sees(kind="photo")["at_s"] - record.at.timestamp()))
            sent_s = time.time()
            reads_ms.append(1e3 * (person.asks("read PK3 x")["at_s"] - sent_s))
        behind_ms = []
        for n, (name, person) in enumerate(list(people.items())[:20]):
            issue(sava, notice([name], "With a plot", day(100 + n)))
            person.sees("With a plot")
            (record,) = issue(sava, notice([name], "Next", urgent=True))
            behind_ms.append(1e3 * (person.sees("Next")["at_s"] - record.at.timestamp()))
            time.sleep(0.3)
        with httpx.Client(base_url=f"{telegram.url}/bot{TOKEN}", trust_env=False) as bare:
            for n in range(20):
                time.sleep(0.1)
                floor_ms.append(timed_ms(lambda n=n: bare.post("sendMessage", data={"chat_id": n + 1, "text": "x"})))
        print(f"urgent notice, from before its append to its text at the server: {spread(texts_ms)} (target 50)")
        print(f"  its plot: {spread(plots_ms)}; floor, a bare sendMessage: {spread(floor_ms)}")
        print(f"  while another notice's plot is being drawn: {spread(behind_ms)}")
        print(f"a read, from update to answer: {spread(reads_ms)} (target 100)")
        resident_mb = psutil.Process(sava.status["pids"]["sava"]).memory_info().rss / 1e6
        print(f"resident, the process with the bot: {resident_mb:.0f} MB")
