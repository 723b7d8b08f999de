"""People's own watches, the shelf, and imported alarm trees."""

import asyncio
from datetime import timedelta

from pydantic import AwareDatetime, Field

from sava.commands.calls import Call
from sava.commands.recorded import start_recording
from sava.core.alarm_tree import REMARKS, read_tree
from sava.core.channels import Pv
from sava.core.facility import FACILITY, About
from sava.core.incidents import INCIDENTS
from sava.core.listing import some_of
from sava.core.people import PEOPLE, Role, require_role
from sava.core.policy import POLICY
from sava.core.ports import Blobs
from sava.core.registry import Args
from sava.core.reply import Block, Offer, Reply, say, table
from sava.core.values import LANGS, Refused, Text, Unclear
from sava.core.watches import (
    WATCHES,
    AlarmsShelved,
    AlarmTreeImported,
    WatchAdded,
    Watchdog,
    Watches,
    WatchesRemoved,
)
from sava.services.agents.watchdog import agent
from sava.services.agents.watchdog.conditions import Watch, rules_for
from sava.services.agents.watchdog.incidents import Number, the_one

MOST_WATCHES = 100  # for each person
LONGEST_SHELF = timedelta(days=30)


class ShelveAlarms(Args):
    """Silence channels, an incident's channels or watches until a time, or take them off the shelf."""

    pvs: tuple[Pv, ...] = Field(default=(), max_length=5000)
    incident: Number | None = Field(default=None, description="With nothing named, the only open incident.")
    watches: tuple[Number, ...] = Field(default=(), max_length=100)
    until: AwareDatetime | None = Field(description="None takes them off the shelf; with nothing named, all.")


class ImportAlarmTree(Args):
    """Watch the channels of a Phoebus alarm tree from the object store, in place of the tree of that name."""

    sha256: str = Field(default="", pattern="^([0-9a-f]{64})?$")
    remove: bool = Field(default=False, description="Only stop watching the tree of that name.")
    tree: str = Field(default="", max_length=80, description="Its name; by default, the one in the file.")


def _past() -> Refused:
    return Refused("past", en="That time has already passed.", ru="Это время уже прошло.")


async def _add(args: Watch, call: Call) -> Reply:
    site, t = call.site, call.t
    if not args.pvs:
        raise Unclear("which_channel", en="Which channel shall I watch?", ru="За каким каналом следить?")
    if args.until and args.until <= site.now():
        raise _past()
    (await site.state(POLICY)).require_readable(*args.pvs)
    rules, readings, channels = zip(*await rules_for(site, args), strict=True)
    text = {}
    for lang in LANGS:
        groups: dict[str, list[str]] = {}
        for rule, channel in zip(rules, channels, strict=True):
            groups.setdefault(rule.describe(lang, channel.units, channel.states), []).extend(rule.channels)
        text[lang] = some_of([f"{some_of(pvs, 4)}: {condition}" for condition, pvs in groups.items()], 4)

    def decide(watches: Watches) -> WatchAdded:
        if sum(added.actor == call.actor for added in watches.asked(site.now()).values()) >= MOST_WATCHES:
            en, ru = (
                f"You have {MOST_WATCHES} watches; remove some.",
                f"У вас {MOST_WATCHES} наблюдений; уберите часть.",
            )
            raise Refused("too_many", en=en, ru=ru)
        return WatchAdded(id=call.id, number=watches.last_number + 1, rules=rules, text=Text(**text), until=args.until)

    own = (one for one in (await site.state(WATCHES)).asked(site.now()).values() if one.actor == call.actor)
    same = next((one for one in own if (one.event.rules, one.event.until) == (rules, args.until)), None)
    number = (same or await site.decide(WATCHES, decide, call.origin)).event.number
    pvs = tuple(reading.pv for reading in readings)
    await start_recording(site, pvs[:20])  # for the message's plot
    until = t(", until ", ", до ") + (await site.state(FACILITY))[About].clock(args.until) if args.until else ""
    remove = Watch(action="remove", numbers=(number,)).call()
    return say(
        t(f"Watch {number} is set. ", f"Наблюдение {number} поставлено. ") + f"{text[call.lang]}{until}.",
        t("Now: ", "Сейчас: ") + some_of([reading.show(call.lang) for reading in readings], 4) + ".",
        offers=(Offer(words=t(f"Remove watch {number}", f"Убрать наблюдение {number}"), call=remove),),
        pvs=pvs,
        data={"number": number, "rules": [rule.model_dump(exclude_defaults=True) for rule in rules]},
    )


async def _list(call: Call) -> Reply:
    site, t = call.site, call.t
    watches, facility = await site.state(WATCHES), await site.state(FACILITY)
    shelved, clock, rows, data = watches.shelved(site.now()), facility[About].clock, [], []
    for number, added in watches.asked(site.now()).items():
        text, until, shelf = added.event.text(call.lang), added.event.until, shelved.get(number)
        text += t(", until ", ", до ") + clock(until) if until else ""
        text += t(", shelved until ", ", отложено до ") + clock(shelf.until) if shelf else ""
        rows.append((str(number), added.actor, text))
        data.append({"number": number, "owner": added.actor, "text": text, "until": until})
    listed, trees = len(facility[Watchdog].watches), {name: tree.count for name, tree in watches.trees.items()}
    blocks: list[Block] = [t("Watches:", "Наблюдения:"), table((), rows)] if rows else []
    blocks = blocks or [t("Nobody has a watch of their own.", "Личных наблюдений нет.")]
    blocks.append(t(f"Rules in the facility's description: {listed}.", f"Правил в описании установки: {listed}."))
    blocks += (t(f"Channels in alarm tree {n}: {c}.", f"Каналов в дереве тревог {n}: {c}.") for n, c in trees.items())
    return say(*blocks, data={"watches": data, "rules": listed, "trees": trees})


async def _require_theirs(call: Call, numbers: tuple[int, ...]) -> None:
    asked = (await call.site.state(WATCHES)).asked(call.site.now())
    for number in numbers:
        if number not in asked:
            raise Refused("no_watch", en=f"There is no watch {number}.", ru=f"Наблюдения {number} нет.")
        if asked[number].actor != call.actor:
            require_role(await call.site.state(PEOPLE), call.actor, Role.ADMIN)


async def _remove(args: Watch, call: Call) -> Reply:
    own = [
        number
        for number, added in (await call.site.state(WATCHES)).asked(call.site.now()).items()
        if added.actor == call.actor and (not args.pvs or any(r.channels[0] in args.pvs for r in added.event.rules))
    ]
    if not (numbers := args.numbers or tuple(own)):
        raise Refused("no_watch", en="You have no such watch.", ru="У вас нет такого наблюдения.")
    which = some_of(list(map(str, numbers)))
    if len(numbers) > 1 and not (args.numbers or args.pvs or args.all):
        raise Unclear("which_watch", en=f"Which watch: {which}?", ru=f"Какое наблюдение: {which}?")
    await _require_theirs(call, numbers)
    await call.site.decide(WATCHES, lambda _: WatchesRemoved(numbers=numbers), call.origin)
    return say(call.t(f"Removed: watch {which}.", f"Убрано наблюдение {which}."), data={"removed": numbers})


@agent.tool(
    Role.OBSERVER,
    Text(
        en="Tell me if PK5 x stays above 0.5 mm for a minute", ru="Сообщи, если PK5 x будет выше 0,5 мм дольше минуты"
    ),
)
async def watch(args: Watch, call: Call) -> Reply:
    return await (_list(call) if args.action == "list" else (_add if args.action == "add" else _remove)(args, call))


@agent.tool(Role.OPERATOR, Text(en="Shelve VG3 until 18:00", ru="Отложи тревоги VG3 до 18:00"), for_model=False)
async def shelve(args: ShelveAlarms, call: Call) -> Reply:
    site, t, until, pvs, numbers = call.site, call.t, args.until, args.pvs, args.watches
    board, shelf = await site.state(INCIDENTS), (await site.state(WATCHES)).shelved(site.now())
    if until and until <= site.now():
        raise _past()
    if until and until - site.now() > LONGEST_SHELF:
        days = LONGEST_SHELF.days
        raise Refused(
            "too_long", en=f"The shelf is for {days} days at most.", ru=f"Отложить можно на {days} дней, не больше."
        )
    await _require_theirs(call, numbers)
    if args.incident or (until and not (pvs or numbers)):
        pvs += board.require_open(args.incident or the_one(list(board.open))).pvs
    if not until:
        pvs = tuple(pv for pv in (pvs if pvs or numbers else shelf) if isinstance(pv, str) and pv in shelf)
        if not (pvs or (numbers := tuple(number for number in numbers if number in shelf))):
            raise Refused("not_shelved", en="That is not shelved.", ru="Это не отложено.")
    await site.decide(WATCHES, lambda _: AlarmsShelved(pvs=pvs, watches=numbers, until=until), call.origin)
    what = some_of([*pvs, *(t(f"watch {number}", f"наблюдение {number}") for number in numbers)])
    data = {"pvs": pvs, "watches": numbers, "until": until}
    if not until:
        return say(t(f"Watched again: {what}.", f"Снова под наблюдением: {what}."), data=data)
    when = (await site.state(FACILITY))[About].clock(until)
    undo = ShelveAlarms(pvs=pvs, watches=numbers, until=None).call()
    offers = (Offer(words=t("Unshelve", "Вернуть под наблюдение"), call=undo),)
    return say(t(f"Shelved until {when}: {what}.", f"Отложено до {when}: {what}."), offers=offers, data=data)


@agent.tool(Role.ADMIN, for_model=False, deadline_s=60)
async def import_alarm_tree(args: ImportAlarmTree, call: Call) -> Reply:
    site, t = call.site, call.t
    if args.remove:
        if args.tree not in (await site.state(WATCHES)).trees:
            raise Refused("no_tree", en=f"There is no alarm tree {args.tree}.", ru=f"Дерева тревог {args.tree} нет.")
        await site.decide(WATCHES, lambda _: AlarmTreeImported.of(args.tree, ()), call.origin)
        return say(t(f"Alarm tree {args.tree} is removed.", f"Дерево тревог {args.tree} убрано."))
    if not args.sha256 or (content := await (await site.port(Blobs)).get(args.sha256)) is None:
        raise Refused("no_file", en="There is no such file.", ru="Такого файла нет.")
    tree = await asyncio.to_thread(read_tree, content)
    name, count = args.tree or tree.name or "alarms", len(tree.rules)
    replaced = (await site.state(WATCHES)).trees.get(name)
    event = await asyncio.to_thread(AlarmTreeImported.of, name, list(tree.rules.values()))
    await site.decide(WATCHES, lambda _: event, call.origin)
    return say(
        t(
            f"Alarm tree {name} is imported. Channels watched: {count}; components: {tree.components}.",
            f"Дерево тревог {name} загружено. Каналов под наблюдением: {count}, узлов: {tree.components}.",
        ),
        *[t("It replaces the earlier tree of that name.", "Оно заменило прежнее с этим именем.")] * bool(replaced),
        *(
            f"{REMARKS[kind](call.lang)}: {some_of([*dict.fromkeys(names)], 5)}."
            for kind, names in tree.remarks.items()
        ),
        data={"name": name, "channels": count, "components": tree.components}
        | {"remarks": {kind: len(set(names)) for kind, names in tree.remarks.items()}},
    )
