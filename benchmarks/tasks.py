"""How soon a task's summary comes, and 1,000 open tasks across a kill."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import psutil

from benchmarks import installation, spread, timed_ms
from sava.infra.home import Home
from tests.support.installation import eventually
from tests.tasks import GROUPS, approve, call, collect

OPEN = 1000


def delays_ms(sava, numbers):
    """From the last answer, or else the deadline, until the log holds the summary."""
    events = sava.events("TaskOpened", "MessageSent", "NoticeIssued")
    opened = [event["data"] for event in events if event["type"] == "TaskOpened"]
    due = {task["task"]: task["contract"]["deadline"] for task in opened}
    due |= {e["data"]["task"]: e["at"] for e in events if e["data"].get("kind") == "answer"}
    told = {e["data"]["id"].partition("-")[0]: e["at"] for e in events if "-summary-" in e["data"].get("id", "")}
    ids, at = (opened[number - 1]["task"] for number in numbers), datetime.fromisoformat
    return [1e3 * (at(told[id]) - at(due[id])).total_seconds() for id in ids]


def listed(sava):
    return sava.http.get("/api/tasks", params={"limit": OPEN}).json()["data"]["tasks"]


def wait_for_all(sava, condition):
    eventually(lambda: time.sleep(1) or all(map(condition, listed(sava))), 900)


def promptness(sava):
    answered = [collect(sava) for _ in range(10)]
    for number in answered:
        approve(sava, number, *GROUPS)
    silent = [collect(sava, seconds=2 + n / 5) for n in range(10)]
    time.sleep(6)
    for name, numbers in (("the last answer", answered), ("the deadline", silent)):
        found = delays_ms(sava, numbers)
        print(f"summary after {name}: {spread(found)}, worst {max(found):.0f} ms (target 1,000)")


def survival(sava):
    def kill():
        sava.kill("sava")
        eventually(lambda: not Home(sava.home).holder())
        up_ms, ready_ms = timed_ms(sava.up), timed_ms(lambda: listed(sava))
        cpu_s = sum(psutil.Process(sava.status["pids"]["sava"]).cpu_times()[:2])
        print(f"killed: up in {up_ms:.0f} ms, all tasks listed {ready_ms:.0f} ms later; {cpu_s:.1f} s of CPU in all")

    def agree(number):
        reply = call(sava.http, "ApproveDrafts", task=number, versions={GROUPS[number % 4]: 1})
        assert not reply["problem"], reply["text"]

    first, began = len(sava.events("TaskOpened")) + 1, time.perf_counter()
    numbers = range(first, first + OPEN)
    for number in numbers:
        collect(sava, GROUPS[number % 4])
    kill()
    wait_for_all(sava, lambda task: task["parts"][0]["stage"] == "drafted")
    print(f"{OPEN} tasks of one group each, opened and drafted in {time.perf_counter() - began:.0f} s")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(agree, numbers[: OPEN // 2]))
        kill()
        list(pool.map(agree, numbers[OPEN // 2 - 20 :]))  # some of them again
    wait_for_all(sava, lambda task: task["state"] == "complete")
    time.sleep(1)
    events = sava.events("TaskOpened", "MessageSent", "NoticeIssued")
    ids = [event["data"]["task"] for event in events if event["type"] == "TaskOpened"][first - 1 :]
    answers = Counter(e["data"]["task"] for e in events if e["data"].get("kind") == "answer")
    told = Counter(e["data"]["id"].partition("-")[0] for e in events if "-summary-" in e["data"].get("id", ""))
    lost = OPEN - sum(bool(answers[id] and told[id]) for id in ids)
    print(f"lost {lost}, answered twice {sum(answers[id] > 1 or told[id] > 1 for id in ids)} (targets 0)")
    found = delays_ms(sava, numbers)
    print(f"summary after the answer, meanwhile: {spread(found)}, worst {max(found):.0f} ms")


def main():
    with installation() as sava:
        promptness(sava)
        survival(sava)
