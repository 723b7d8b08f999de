"""Opening a room for a scenario, grading what was done in it, and watching over those that run."""

import asyncio
from contextlib import suppress
from typing import Any

from sava.commands.site import Site
from sava.core.debrief import Evidence, grade, tell_debrief
from sava.core.events import Origin
from sava.core.notices import NoticeIssued
from sava.core.practice import (
    GONE,
    PRACTICES,
    Debrief,
    Ending,
    Practice,
    PracticeEnded,
    PracticeSettings,
    Rooms,
    from_room,
    leaving,
    way_back,
)
from sava.core.reply import Block, say
from sava.core.scenarios import Scenario, mistake, read_scenario
from sava.core.values import LANGS, Failed, Lang, Text, Trouble, digest
from sava.services.agents.trainer import agent

START_S, ANSWER_S, SILENT_S = 90, 20, 100
WHY: dict[Ending, Text] = {
    "idle": Text(
        en="The practice was left alone, so its twin has stopped.", ru="Тренировка простаивала, двойник остановлен."
    ),
    "lost": Text(en="The practice's twin has stopped unexpectedly.", ru="Двойник тренировки неожиданно остановился."),
}


def scenario_of(practice: Practice) -> Scenario | None:
    started = practice.started.event
    return read_scenario(started.scenario, started.toml, started.seed) if started.scenario else None


async def open_room(site: Site, id: str, trainee: str, scenario: Scenario | None, seed: int) -> None:
    faults: list[dict[str, Any]] = (
        [f.model_dump() | {"seed": seed + n} for n, f in enumerate(scenario.faults)] if scenario else []
    )
    setup = {"trainee": trainee, "seed": seed, "faults": faults, "setpoints": scenario.setpoints if scenario else {}}
    await (await site.port(Rooms)).open(id, setup)


async def until_ready(site: Site, id: str, name: str, scenario: Scenario | None) -> None:
    pvs = [*_channels(scenario), *scenario.setpoints] if scenario else []
    if cause := await (await site.port(Rooms)).call(id, "ready", START_S, pvs=pvs):
        raise mistake(name, cause)


def _channels(scenario: Scenario) -> list[str]:
    return sorted({goal.channel for goal in scenario.goals if goal.channel})


async def evidence_of(site: Site, id: str, scenario: Scenario) -> Evidence:
    rooms = await site.port(Rooms)
    return Evidence.model_validate(await rooms.call(id, "evidence", ANSWER_S, pvs=_channels(scenario)))


async def end(
    site: Site, practice: Practice, why: Ending, origin: Origin, *, graded: bool = True
) -> dict[Lang, list[Block]]:
    """Stop its twin, and return the debrief in each language. It has none if it is free, or the twin is gone."""
    debrief: Debrief | None = None
    told: dict[Lang, list[Block]] = {lang: [] for lang in LANGS}
    if practice.ended:
        return told
    if graded and (scenario := scenario_of(practice)):
        with suppress(Trouble):
            evidence = await evidence_of(site, practice.id, scenario)
            seconds = (site.now() - practice.started.at).total_seconds()
            debrief = grade(scenario, evidence, seconds, len(practice.hints))
            told = {lang: tell_debrief(scenario, debrief, evidence, lang) for lang in LANGS}
    await site.decide(PRACTICES, lambda _: PracticeEnded(id=practice.id, why=why, debrief=debrief), origin)
    await (await site.port(Rooms)).close(practice.id)
    return told


@agent.task
async def watch(site: Site) -> None:
    if site.machine == "practice":
        return
    await site.port(Rooms)  # it clears what a crash left
    looks: dict[str, asyncio.Task[None]] = {}
    try:
        while True:
            # One task each, so that a silent room holds up no other.
            for id in [id for id, look in looks.items() if look.done()]:
                looks.pop(id).result()
            for practice in (await site.state(PRACTICES)).running.values():
                if practice.id not in looks:
                    looks[practice.id] = asyncio.create_task(_look(site, practice))
            await asyncio.sleep(1)
    finally:
        for look in looks.values():
            look.cancel()


async def _look(site: Site, practice: Practice) -> None:
    try:
        news = await (await site.port(Rooms)).call(practice.id, "news", SILENT_S)
    except Failed as failure:
        if failure.problem.code not in (GONE, "practice_silent"):
            raise
        return await _lapse(site, practice, "lost")
    for notice in map(NoticeIssued.model_validate, news["notices"]):
        # For the trainee alone, and never urgent: that is kept for the machine.
        replies = {lang: from_room(reply, practice.id) for lang, reply in notice.replies.items()}
        id, thread = digest(practice.id, notice.id)[:24], notice.thread and digest(practice.id, notice.thread)[:24]
        passed = NoticeIssued(id=id, to=(practice.started.actor,), replies=replies, thread=thread)
        await site.once(passed, practice.started.sequel("trainer"))
    if news["idle_s"] > 60 * site.settings[PracticeSettings].idle_minutes:
        await _lapse(site, practice, "idle")
    return None


async def _lapse(site: Site, practice: Practice, why: Ending) -> None:
    name = practice.started.actor
    await site.log.catch_up()
    if (present := (await site.state(PRACTICES)).running.get(name)) is None or present.id != practice.id:
        return
    told, back = await end(site, present, why, practice.started.sequel(), graded=why == "idle"), way_back(site.machine)
    replies = {
        lang: say(WHY[why](lang), *told[lang], back(lang), lang=lang, machine="practice", offers=(leaving(lang),))
        for lang in LANGS
    }
    await site.once(NoticeIssued(id=practice.id, to=(name,), replies=replies), practice.started.sequel("trainer"))
