"""Who is on call, and following a subsystem."""

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.incidents import staff
from sava.core.facility import FACILITY
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Block, Reply, say
from sava.core.rota import EVERYTHING, SUBSCRIPTIONS, Rota, SubscriptionChanged
from sava.core.subsystems import OTHER, Subsystems
from sava.core.values import Refused, Text
from sava.services.agents.watchdog import agent


class OnCall(Args):
    """Say who is told of an incident now, who next if nobody answers, and what you are subscribed to."""

    subsystem: str = Field(default="", max_length=80, description="Such as vacuum; by default, all.")


class Subscribe(Args):
    """Be told of a subsystem's incidents even when you are not on call, or stop that."""

    subsystems: tuple[str, ...] = Field(default=(), max_length=50, description="Such as vacuum; by default, all.")
    stop: bool = False


async def _followed(call: Call) -> str:
    known = (await call.site.state(FACILITY))[Subsystems]
    names = (await call.site.state(SUBSCRIPTIONS)).get(call.actor, ())
    titles = [call.t("everything", "всё") if name == EVERYTHING else known.title(name)(call.lang) for name in names]
    return call.t("Your subscriptions: ", "Ваши подписки: ") + (", ".join(titles) or call.t("none", "нет")) + "."


@agent.tool(Role.OBSERVER, Text(en="Who is on call?", ru="Кто дежурит?"))
async def on_call(args: OnCall, call: Call) -> Reply:
    people, t = await staff(call.site), call.t
    known, wait_min = people.facility[Subsystems], people.facility[Rota].escalate_after_s / 60
    special = [args.subsystem] if args.subsystem else ["", *{s: 0 for duty in people.on_duty for s in duty.subsystems}]
    ladders = {name: people.ladder(name) for name in special}
    blocks: list[Block] = []
    if not people.on_duty:
        blocks.append(
            t(
                "Nobody is on the rota now, so every operator is told.",
                "По графику никто не дежурит: оповещаются все операторы.",
            )
        )
    for name, ladder in ladders.items():
        title = f" ({known.title(name)(call.lang)})" if name else ""
        steps = t(f"; after {wait_min:g} min with no answer: ", f"; через {wait_min:g} мин без ответа: ")
        blocks.append(t("On call", "Дежурят") + f"{title}: {steps.join(map(', '.join, ladder))}.")
    if unable := [name for duty in people.on_duty for name in duty.who if not people.able([name], Role.OPERATOR)]:
        names = ", ".join(unable)
        blocks.append(t(f"On the rota, but not operators here: {names}.", f"В графике, но не операторы: {names}."))
    data = {"on_call": ladders, "subscriptions": people.subscriptions.get(call.actor, ())}
    return say(*blocks, await _followed(call), data=data)


@agent.tool(Role.OBSERVER, Text(en="Subscribe me to vacuum", ru="Подпиши меня на вакуум"), for_model=False)
async def subscribe(args: Subscribe, call: Call) -> Reply:
    known = (*(await call.site.state(FACILITY))[Subsystems].all, OTHER)
    if set(args.subsystems) - set(known):
        names = ", ".join(known)
        raise Refused("no_subsystem", en=f"The subsystems are: {names}.", ru=f"Есть такие подсистемы: {names}.")

    def decide(followed: dict[str, tuple[str, ...]]) -> SubscriptionChanged:
        before = set(followed.get(call.actor, ()))
        before = set(known) if EVERYTHING in before else before
        named = set(args.subsystems or known)
        after = before - named if args.stop else before | named
        return SubscriptionChanged(
            name=call.actor, subsystems=(EVERYTHING,) if after >= set(known) else tuple(sorted(after))
        )

    await call.site.decide(SUBSCRIPTIONS, decide, call.origin)
    return say(await _followed(call))
