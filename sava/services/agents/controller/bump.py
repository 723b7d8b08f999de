"""Proposing a closed bump."""

import asyncio

from pydantic import Field

from sava.commands.calls import Call
from sava.core.bump import DOWNSTREAM, MakeBump, nearest
from sava.core.channels import Pv
from sava.core.facility import FACILITY, Line, Optics, Orbit, Plane
from sava.core.orbit import Vector, small
from sava.core.people import Role
from sava.core.probing import Abandoned
from sava.core.registry import Args
from sava.core.reply import Reply
from sava.core.side import Side
from sava.core.units import convert
from sava.core.values import Refused, Text
from sava.core.words import steering as words
from sava.core.words import steering_words as vocabulary
from sava.core.words.sentence import Sentence
from sava.services.agents.controller import agent
from sava.services.agents.controller.arguments import Position
from sava.services.agents.controller.correction import ITERATIONS
from sava.services.agents.controller.steering import Survey, choose_correctors, find_line, require_among

CANDIDATES = 8
ENDS = Text(
    en="If the bump can't be closed or the pickups lose the beam, the correctors return to their present values.",
    ru="Если бамп не замкнётся или пикапы потеряют пучок, корректоры вернутся к нынешним значениям.",
)


class ClosedBump(Args):
    """Propose moving the beam at one pickup with three or four correctors, leaving the orbit elsewhere as it is."""

    pickup: Pv = Field(description="Its position channel, which gives the plane.")
    by: Position = Field(description="From where the beam is now.")
    units: str = Field(default="", max_length=20, description="Of `by`; empty for the pickup's own.")
    correctors: tuple[Pv, ...] = Field(default=(), max_length=CANDIDATES, description="By default the nearest.")


@agent.hears(*vocabulary.BUMP_WORDS, *vocabulary.SHIFT_WORDS)
def hear_bump(sentence: Sentence) -> ClosedBump | None:
    heard = words.bump(sentence)
    return None if heard is None else ClosedBump.model_validate(heard)


@agent.tool(
    Role.OPERATOR,
    Text(en="Make a 0.5 mm bump at PK5 in x", ru="Сделай бамп 0,5 мм на PK5 по x"),
    writes=True,
    deadline_s=60,
)
async def closed_bump(args: ClosedBump, call: Call) -> Reply:
    name, line = await find_line(call, None, [args.pickup])
    require_among([args.pickup], {*line.x.pickups, *line.y.pickups}, "pickups", "пикапов")
    plane: Plane = "x" if args.pickup in line.x.pickups else "y"
    place = line.optics(plane).pickups.index(args.pickup)
    if line.continues and len(line.optics(plane).pickups) - place <= DOWNSTREAM:
        following = (await call.site.state(FACILITY))[Orbit].lines[line.continues]
        name, line = f"{name}+{line.continues}", _joined(line, following)
    optics = line.optics(plane)
    if not line.ring and len(optics.pickups) - place <= DOWNSTREAM:
        raise Refused(
            "open_bump",
            en=f"Fewer than two pickups follow {args.pickup}, so nothing could show that a bump there is closed.",
            ru=f"После {args.pickup} меньше двух пикапов, поэтому замкнутость бампа нечем проверить.",
        )
    (correctors,) = choose_correctors(line, [plane], args.correctors, ()).values()
    if not args.correctors:
        around = nearest((place + 0.5) / len(optics.pickups), CANDIDATES, len(correctors), line.ring)
        correctors = [correctors[index] for index in around]
    if len(correctors) < 3:
        raise Refused(
            "few_correctors", en="A closed bump takes three correctors.", ru="Для бампа нужны три корректора."
        )
    survey = Survey(call, name, line)
    await survey.take({plane: correctors}, required=bool(args.correctors), reach=line.reach)
    (side,) = survey.sides
    units, label = side.plan.units, side.plan.labels[place]
    if (height := convert(args.by, args.units or units, units)) is None:
        en, ru = (
            f"{label} is in {units or '—'}, not {args.units}.",
            f"Единицы {label}: {units or '—'}, не {args.units}.",
        )
        raise Refused("wrong_units", en=en, ru=ru)
    if abs(height) <= 3 * side.pickups.noise:
        en, ru = f"That is within the noise of {label}.", f"Это в пределах шума {label}."
        raise Refused("too_small", en=en, ru=ru)
    shape = {"pickup": args.pickup, "height": height, "ring": line.ring, "iterations": ITERATIONS}
    plan = MakeBump(**await survey.plan_fields(), **shape)
    orbits = await asyncio.to_thread(_foresee, plan, side)
    parameters = await survey.parameters(line=False, planes=True, correctors=bool(args.correctors))
    purpose = Text(
        en=f"Closed bump of {small(height, units, 'en')} at {label}, {plane}",
        ru=f"Замкнутый бамп {small(height, units, 'ru')} на {label}, {plane}",
    )
    return await survey.propose(purpose, plan, parameters, side.show(orbits, call.lang), ENDS)


def _foresee(plan: MakeBump, side: Side) -> dict[str, Vector]:
    """With a stored matrix, an impossible bump is refused before anything moves."""
    try:
        plan.require_top(side)
        if side.unmeasured.any():
            return {"now": side.orbit}
        predicted = side.orbit + side.matrix @ plan.predict(side)
        if why := plan.misses(side, predicted):
            raise Abandoned(why)
    except Abandoned as abandoned:
        raise Refused("no_bump", en=abandoned.why.en, ru=abandoned.why.ru) from None
    return {"now": side.orbit, "predicted": predicted}


def _joined(line: Line, following: Line) -> Line:
    def both(first: Optics, second: Optics) -> Optics:
        return Optics(pickups=first.pickups + second.pickups, correctors=first.correctors + second.correctors)

    title = Text(en=f"{line.title.en} + {following.title.en}", ru=f"{line.title.ru} + {following.title.ru}")
    planes = {"x": both(line.x, following.x), "y": both(line.y, following.y)}
    slower = {key: max(getattr(line, key), getattr(following, key)) for key in ("settle_s", "period_s")}
    rest = {"title": title, "beam": following.beam, "depends_on": line.depends_on + following.depends_on}
    return line.model_copy(update=planes | slower | rest)
