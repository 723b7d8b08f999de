"""Starting a practice, hints, the debrief, and leaving."""

import random
from typing import Any

from pydantic import Field

from sava.commands.calls import Call
from sava.core.people import Role
from sava.core.practice import (
    LEAVE,
    MACHINES,
    PRACTICES,
    HintGiven,
    Practice,
    PracticeLeft,
    Practices,
    PracticeSettings,
    PracticeStarted,
    Rooms,
    leaving,
    require_place,
    way_back,
)
from sava.core.registry import Args
from sava.core.reply import Block, Offer, Reply, say
from sava.core.runs import MACHINE
from sava.core.scenarios import Scenario, read_scenario
from sava.core.turns import RequestReceived
from sava.core.values import Refused, Text, Trouble, digest
from sava.services.agents.trainer import agent, library
from sava.services.agents.trainer.rooms import ANSWER_S, START_S, end, open_room, scenario_of, until_ready

FREE = Text(en="Free practice", ru="Свободная тренировка")
HINT, DONE = Text(en="Give me a hint", ru="Дай подсказку"), Text(en="Grade me", ru="Оцени меня")
OPTIONS: dict[str, Any] = {"for_model": False, "deadline_s": START_S + 2 * ANSWER_S}


class Train(Args):
    """Start a practice on a private twin, from which nothing reaches the machine."""

    scenario: str = Field(default="", max_length=300, description="Its name or topic, `next` or `random`; or none.")
    or_free: bool = Field(default=False, description="If there is no such scenario, start without one.")
    seed: int | None = Field(default=None, ge=0, le=10**9, description="The same seed gives the same faults.")


class PracticeHint(Args):
    """Give the next hint for the scenario, with its place in the manual."""


class PracticeDebrief(Args):
    """Grade the scenario and stop its twin. The person stays away from the machine."""


class EndPractice(Args):
    """Leave the practice, with its debrief, and go back to the machine."""


def offer(words: Text, args: Args, call: Call) -> Offer:
    return Offer(words=words(call.lang), call=args.call())


def menu(shelf: library.Library, call: Call) -> tuple[Offer, ...]:
    lead = call.t("Practise", "Тренировка")
    entries = shelf.entries.values()
    return tuple(
        Offer(words=f"{lead}: {e.scenario.title(call.lang)}", call=Train(scenario=e.name).call()) for e in entries
    )


def require_outside(call: Call) -> None:
    """A room has a trainer too, which hears only what the gateway did not pick out for the real one."""
    if call.site.machine == "practice":
        raise Refused("alone", en="Please say that by itself.", ru="Скажите это отдельным сообщением.")


async def _own(call: Call) -> Practice:
    require_outside(call)
    if practice := (await call.site.state(PRACTICES)).present.get(call.actor):
        return practice
    raise Refused(
        "no_practice",
        en="You are not in a practice. To start one, say “I want to practise”.",
        ru="Сейчас вы не на тренировке. Чтобы начать, скажите «Хочу потренироваться».",
    )


async def _require_in_person(call: Call) -> None:
    """Only a person's own words change where their words go."""
    turn = await call.site.log.next(f"turn.{call.record.event.turn}")
    if turn and isinstance(turn.event, RequestReceived) and turn.event.via in ("script", "agent"):
        raise Refused("not_a_person", en="Only a person can practise.", ru="Тренироваться может только человек.")


async def _require_no_own_run(call: Call) -> None:
    """It may need a Stop."""
    if (run := (await call.site.state(MACHINE)).running) and call.actor in run.started.event.confirmed_by:
        raise Refused(
            "own_run",
            en=f"Your run {run.id} is still going: wait for it, or stop it, before you practise.",
            ru=f"Ваш запуск {run.id} ещё идёт: дождитесь его или остановите, потом тренируйтесь.",
        )


def _choose(shelf: library.Library, wanted: str, state: Practices, name: str) -> library.Entry | None:
    if wanted not in ("next", "random") or not shelf.entries:
        return shelf.find(wanted)
    entries, done = list(shelf.entries.values()), state.progress.get(name, {})
    present = state.running[name].started.event.scenario if name in state.running else ""
    if wanted == "random":
        return random.choice(entries)
    return min(entries, key=lambda entry: (entry.name == present, done[entry.name].passes if entry.name in done else 0))


@agent.tool(Role.KNOWLEDGE, Text(en="I want to practise", ru="Хочу потренироваться"), **OPTIONS)
async def train(args: Train, call: Call) -> Reply:
    require_outside(call)
    await _require_in_person(call)
    await _require_no_own_run(call)
    site, id, shelf = call.site, digest(call.id)[:12], library.load(call.site.home)
    state, settings = await site.state(PRACTICES), site.settings[PracticeSettings]
    before = state.running.get(call.actor)
    if before and (before.id == id or args == Train()):
        return _brief(before, shelf, call)
    entry = _choose(shelf, args.scenario, state, call.actor) if args.scenario else None
    if args.scenario and not entry and (before or not args.or_free):
        none = call.t(
            f"There is no scenario about “{args.scenario}”. There are:", f"Сценария «{args.scenario}» нет. Есть такие:"
        )
        return say(none, *(f"• {one.words}" for one in menu(shelf, call)), offers=menu(shelf, call))
    seed = random.randrange(1, 10**6) if args.seed is None else args.seed
    scenario = read_scenario(entry.name, entry.toml, seed) if entry else None
    name, toml = entry[:2] if entry else ("", "")

    def decide(state: Practices) -> PracticeStarted:
        require_place(state, call.actor, settings)
        return PracticeStarted(id=id, scenario=name, title=scenario.title if scenario else FREE, seed=seed, toml=toml)

    decide(state)
    await open_room(site, id, call.actor, scenario, seed)
    try:
        told = (await end(site, before, "asked", call.origin))[call.lang] if before else []
        await site.decide(PRACTICES, decide, call.origin)
    except Exception:
        await (await site.port(Rooms)).close(id)
        raise
    practice = await _own(call)
    try:
        await until_ready(site, id, name, scenario)
    except Trouble as trouble:
        await end(site, await _own(call), "lost", call.origin, graded=False)
        words = trouble.problem(call.lang), way_back(site.machine)(call.lang)
        return say(*words, problem=trouble.problem, machine="practice", offers=(leaving(call.lang),))
    if args.scenario and not entry:
        told.append(call.t(f"Not understood: {args.scenario}.", f"Не понято: {args.scenario}."))
    return _brief(practice, shelf, call, *told)


def _brief(practice: Practice, shelf: library.Library, call: Call, *earlier: Block) -> Reply:
    started, scenario, lang = practice.started.event, scenario_of(practice), call.lang
    where = MACHINES[call.site.machine]
    private = call.t(
        f"You are on your own twin. Nothing that you say reaches {where.en} until you say “{LEAVE.en}”.",
        f"Вы на личном двойнике. Пока вы не скажете «{LEAVE.ru}», {where.ru} ваших команд не получает.",
    )
    if scenario:
        title = f"{scenario.title(lang)} ({call.t('seed', 'вариант')} {started.seed})."
        asks = call.t(
            f"Use the ordinary requests. If you are stuck, say “{HINT.en}”; when you have finished, “{DONE.en}”.",
            f"Работайте обычными запросами. Если трудно, скажите «{HINT.ru}»; когда закончите — «{DONE.ru}».",
        )
        blocks, offers = [title, scenario.brief(lang), asks, private], _helps(call)
    else:
        offers = menu(shelf, call)
        choose = call.t("Try anything, or take a scenario:", "Пробуйте что угодно или выберите сценарий:")
        blocks = [f"{FREE(lang)}. {private}", choose, *(f"• {one.words}" for one in offers)]
    data = {"practice": practice.id, "scenario": started.scenario, "seed": started.seed}
    return say(*earlier, *blocks, offers=(*offers, leaving(lang)), machine="practice", data=data)


def _helps(call: Call) -> tuple[Offer, ...]:
    return offer(HINT, PracticeHint(), call), offer(DONE, PracticeDebrief(), call)


def _in_hand(practice: Practice) -> Scenario | None:
    return None if practice.ended else scenario_of(practice)


def _no_scenario(call: Call) -> Reply:
    offers = menu(library.load(call.site.home), call)
    lead = call.t("No scenario is under way. Take one:", "Сценарий сейчас не идёт. Выберите:")
    return say(lead, *(f"• {one.words}" for one in offers), offers=(*offers, leaving(call.lang)))


@agent.tool(Role.KNOWLEDGE, **OPTIONS)
async def hint(args: PracticeHint, call: Call) -> Reply:
    practice, lang = await _own(call), call.lang
    if (scenario := _in_hand(practice)) is None:
        return _no_scenario(call)
    await (await call.site.port(Rooms)).call(practice.id, "touch", ANSWER_S)
    if not (count := len(scenario.hints)):
        return say(call.t("This scenario has no hints.", "В этом сценарии нет подсказок."))
    if len(practice.hints) < count:  # hearing the last one again costs nothing
        await call.site.decide(PRACTICES, lambda _: HintGiven(id=practice.id, call=call.id), call.origin)
    number = len((await _own(call)).hints)
    given = scenario.hints[number - 1]
    blocks, sources = [call.t(f"Hint {number} of {count}: ", f"Подсказка {number} из {count}: ") + given(lang)], []
    if found := library.section(given.manual(lang)):
        source, text = found
        cited = f"{call.t('The manual', 'Руководство')}: {source.title}, {source.heading} ({source.source})"
        blocks, sources = [*blocks, *([f"{cited}:", text] if number == count else [f"{cited}."])], [source]
    return say(*blocks, sources=tuple(sources), offers=_helps(call)[number == count :])


async def _finish(call: Call, practice: Practice, *blocks: Block, offers: tuple[Offer, ...] = ()) -> Reply:
    told = (await end(call.site, practice, "asked", call.origin))[call.lang]
    if _in_hand(practice) and not told:
        told = [call.t("The twin did not answer, so there is no grade.", "Двойник не ответил, поэтому оценки нет.")]
    ended = (await _own(call)).ended
    data = {"debrief": ended.debrief.model_dump(mode="json") if ended and ended.debrief else None}
    return say(*told, *blocks, offers=offers, data=data, machine="practice")


@agent.tool(Role.KNOWLEDGE, **OPTIONS)
async def debrief(args: PracticeDebrief, call: Call) -> Reply:
    if _in_hand(practice := await _own(call)) is None:
        return _no_scenario(call)
    offers = (
        offer(Text(en="Next scenario", ru="Следующий сценарий"), Train(scenario="next"), call),
        offer(
            Text(en="Practise again", ru="Тренироваться снова"), Train(scenario=practice.started.event.scenario), call
        ),
        leaving(call.lang),
    )
    return await _finish(call, practice, way_back(call.site.machine)(call.lang), offers=offers)


@agent.tool(Role.KNOWLEDGE, **OPTIONS)
async def end_practice(args: EndPractice, call: Call) -> Reply:
    practice, where = await _own(call), MACHINES[call.site.machine]
    await _require_in_person(call)
    back = call.t(
        f"The practice is over. From now on you are working with {where.en}.",
        f"Тренировка окончена. Теперь ваши команды получает {where.ru}.",
    )
    reply = await _finish(call, practice, back)
    await call.site.decide(PRACTICES, lambda _: PracticeLeft(id=practice.id), call.origin)
    return reply
