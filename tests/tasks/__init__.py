"""Driving tasks as people do, and speaking in an agent's place."""

import asyncio
import os
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from sava.commands.mail import Exchange
from sava.core.tasks.state import TASKS
from sava.infra.home import Home
from sava.wiring.assembly import discover, load_settings, open_site
from tests.support.installation import eventually

GROUPS = ("rf", "vacuum", "magnets", "diagnostics")


def within(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def call(http, tool, **args):
    asked = {"call": {"tool": tool, "args": args}, "aside": True, "lang": "en"}
    return http.post("/api/ask", json=asked).raise_for_status().json()


def collect(sava, *groups, seconds=3600, **terms):
    reply = call(sava.http, "CollectStatus", deadline=within(seconds), groups=groups, wait=False, **terms)
    assert not reply["problem"], reply["text"]
    return reply["data"]["number"]


def show(http, number):
    return http.get(f"/api/tasks/{number}?lang=en").raise_for_status().json()


def parts(sava, number):
    return {part["group"]: part for part in show(sava.http, number)["data"]["parts"]}


def reaches(sava, number, **stages):
    eventually(lambda: stages.items() <= {g: part["stage"] for g, part in parts(sava, number).items()}.items(), 60)
    return parts(sava, number)


def approve(sava, number, *groups):
    drafts = reaches(sava, number, **dict.fromkeys(groups, "drafted"))
    return call(sava.http, "ApproveDrafts", task=number, versions={g: drafts[g]["version"] for g in groups})


def recorded(sava, number, *types):
    id = sava.events("TaskOpened")[number - 1]["data"]["task"]
    return [e for e in sava.events(*types) if e["data"].get("task", e["data"].get("id", "")).startswith(id)]


def summaries(sava, number):
    """As the owner's conversation shows them."""
    messages = sava.http.get("/api/conversation", params={"limit": 500}).json()["messages"]
    notices = (message["replies"]["en"] for message in messages if message["kind"] == "notice")
    return [reply for reply in notices if reply["data"].get("number") == number]


def describe(sava, toml):
    """Add to the facility's description."""
    before = sava.http.get("/api/facility").json()["toml"]
    sava.http.put("/api/facility", json={"toml": f"{before}\n{toml}"}).raise_for_status()


def group(name, more="admins = true"):
    facts = 'subsystems = ["cooling"]\nchannels = ["CW-LA1:CW1-temp:Mea"]'
    return f'[tasks.groups.{name}]\ntitle = {{ en = "{name}", ru = "{name}" }}\n{facts}\n{more}\n'


@contextmanager
def own_process(sava, keys):
    with patch.dict(sava.env, SAVA_KEYS=str(keys)):
        process = sava.start("run", "groups")
    try:
        assert "running" in process.stdout.readline()
        yield
    finally:
        process.terminate()
        process.communicate()


def speak(sava, number, group, act, keys=""):
    """Run `act(exchange)` with the keys of a folder, by default the installation's."""

    async def run():
        home = Home(sava.home)
        async with open_site(home, discover(), load_settings(home), alone=False) as site:
            task = (await site.state(TASKS)).numbered(number)
            return await act(Exchange(site, task, task.parts[group], "test"))

    with patch.dict(os.environ, SAVA_KEYS=str(keys)):
        return asyncio.run(run())
