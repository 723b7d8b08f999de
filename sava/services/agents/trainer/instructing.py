"""Progress for trainees and instructors, and checking that a scenario is fair."""

from typing import Any

from pydantic import Field

from sava.commands.calls import Call
from sava.core.debrief import grade, tell_debrief
from sava.core.people import PEOPLE, Role, require_role
from sava.core.practice import PRACTICES, PracticeSettings, Rooms, Standing, require_place
from sava.core.registry import Args
from sava.core.reply import Reply, say, table
from sava.core.scenarios import Scenario, read_scenario, with_results
from sava.core.values import Lang, Refused, digest
from sava.services.agents.trainer import agent, library
from sava.services.agents.trainer.rooms import evidence_of, open_room, until_ready
from sava.services.agents.trainer.training import menu, require_outside

STEP_S, CHECK_S = 100, 170


class PracticeProgress(Args):
    """List the practice scenarios, and how this person has done at each."""

    everyone: bool = Field(default=False, description="Every trainee's results; for administrators.")


class CheckScenario(Args):
    """Check on a private twin that doing nothing fails a scenario, and that its reference solution passes."""

    scenario: str = Field(max_length=300)
    seed: int = Field(default=1, ge=0, le=10**9)
    lang: Lang = Field(default="en", description="Of the reference solution.")


@agent.tool(Role.KNOWLEDGE)
async def progress(args: PracticeProgress, call: Call) -> Reply:
    require_outside(call)
    shelf, state = library.load(call.site.home), await call.site.state(PRACTICES)
    titles = {name: entry.scenario.title(call.lang) for name, entry in shelf.entries.items()}
    if args.everyone:
        require_role(await call.site.state(PEOPLE), call.actor, Role.ADMIN)
        found = [(name, *one) for name, own in sorted(state.progress.items()) for one in own.items()]
    else:
        found = [(call.actor, one, state.progress.get(call.actor, {}).get(one, Standing())) for one in titles]
    header = call.t("Trainee|Scenario|Tries|Passes|Best", "Кто|Сценарий|Попыток|Зачётов|Лучший балл").split("|")
    rows = [
        (name, titles.get(one, one), str(done.attempts), str(done.passes), str(done.best) if done.passes else "—")
        for name, one, done in found
    ]
    skip, mistakes = int(not args.everyone), [refusal.problem(call.lang) for refusal in shelf.mistakes.values()]
    lead = call.t("Practice scenarios and results:", "Сценарии тренировок и результаты:")
    listed = table(header[skip:], (row[skip:] for row in rows)) if rows else call.t("None yet.", "Пока нет.")
    data = {"progress": [{"trainee": name, "scenario": one} | vars(done) for name, one, done in found]}
    return say(lead, listed, *mistakes, offers=menu(shelf, call), data=data | {"mistakes": mistakes})


@agent.tool(Role.ADMIN, for_model=False, deadline_s=CHECK_S)
async def check_scenario(args: CheckScenario, call: Call) -> Reply:
    require_outside(call)
    site, id = call.site, digest(call.id)[:12]
    if (entry := library.load(site.home).find(args.scenario)) is None:
        raise Refused("no_scenario", en=f"There is no scenario {args.scenario}.", ru=f"Сценария {args.scenario} нет.")
    require_place(await site.state(PRACTICES), "", site.settings[PracticeSettings])
    scenario, rooms = read_scenario(entry.name, entry.toml, args.seed), await site.port(Rooms)
    await open_room(site, id, call.actor, scenario, args.seed)
    try:
        await until_ready(site, id, entry.name, scenario)
        idle = grade(scenario, await evidence_of(site, id, scenario), 0, 0)
        said = await _solve(rooms, id, scenario, args.lang)
        solved = grade(scenario, evidence := await evidence_of(site, id, scenario), 0, 0)
    finally:
        await rooms.close(id)
    flaws = {
        call.t("doing nothing passes", "бездействие даёт зачёт"): idle.passed,
        call.t("the reference solution fails", "образцовое решение не проходит"): not solved.passed,
        call.t("it writes more than it says", "в нём больше записей, чем указано"): solved.writes
        > scenario.reference.writes,
        call.t("a step is refused or not understood", "шаг отклонён или не понят"): any(not ok for ok, _ in said),
    }
    found = "; ".join(flaw for flaw, has in flaws.items() if has)
    fair = call.t("doing nothing fails, and the reference solution passes", "бездействие — незачёт, образец — зачёт")
    details = [*(text for _, text in said), *tell_debrief(scenario, solved, evidence, call.lang)] if found else []
    data = {"fair": not found, "nothing": idle.model_dump(mode="json"), "reference": solved.model_dump(mode="json")}
    return say(f"{entry.name}: {found or fair}.", *details, data=data)


async def _solve(rooms: Rooms, id: str, scenario: Scenario, lang: Lang) -> list[tuple[bool, str]]:
    """Whether each step did something, and how it was answered."""
    results: dict[str, Any] = {}
    said = []
    for step in scenario.reference.steps:
        text = with_results(step(lang), results)
        reply = Reply.model_validate(await rooms.call(id, "ask", STEP_S, ask={"text": text, "lang": lang}))
        understood = bool(reply.calls) and not reply.question
        if reply.proposal:
            reply = Reply.model_validate(await rooms.call(id, "confirm", STEP_S, proposal=reply.proposal.id))
        results |= reply.data
        said.append((understood and not reply.problem, f"> {text}\n{reply.text[:500]}"))
    return said
