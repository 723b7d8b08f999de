"""Measuring a response matrix, and showing the stored one."""

from typing import Any

import numpy as np
from pydantic import Field

from sava.commands.calls import Call
from sava.commands.responses import load_response
from sava.core.catalogue import CATALOGUE
from sava.core.channels import show
from sava.core.facility import FACILITY, PLANES, About
from sava.core.orbit import gapped, orbit_plot
from sava.core.people import Role
from sava.core.policy import POLICY
from sava.core.probing import MeasureMatrix
from sava.core.registry import Args
from sava.core.reply import Block, Offer, Reply, say, table
from sava.core.side import LISTED
from sava.core.values import Text
from sava.core.words import slots
from sava.core.words import steering as words
from sava.core.words import steering_words as vocabulary
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.controller import agent
from sava.services.agents.controller.arguments import Channels, Label, Planes
from sava.services.agents.controller.steering import Survey, choose_correctors, find_line

PLOTTED = 6
MEASURE_IT = Text(en="Measure the response matrix", ru="Измерь матрицу отклика")
ENDS = Text(
    en="Each corrector returns to its present value, and at once if the pickups lose the beam.",
    ru="Каждый корректор вернётся к нынешнему значению, а при потере пучка — сразу.",
)
ABOUT = Phrases(
    "show|display|print|plot|check|when was|how old is|age|date|status|do we have|is there",
    "still valid|still good|valid|up to date|out of date|stale|outdated",
    "покажи|выведи|проверь|построй|когда|есть ли|дата|актуальна|устарела|годится|свежая",
)
AROUND = Phrases("is|last|stored|saved|current|measured|orbit|ли|последний раз|сохраненная|текущая|измерена|измеряли")


class MeasureResponse(Args):
    """Propose measuring how the orbit responds to each corrector. The matrix is kept for later corrections."""

    line: Label | None = Field(default=None, description="By default the facility's first.")
    planes: Planes = Field(default=(), description="By default both.")
    correctors: Channels = Field(default=(), description="By default all of the line's.")
    without: Channels = Field(default=(), description="Correctors to leave out.")


class ShowResponse(Args):
    """Show the stored response matrix, its date, and whether the machine has changed since."""

    line: Label | None = Field(default=None, description="By default the facility's first.")
    planes: Planes = Field(default=(), description="By default both.")


@agent.hears(*vocabulary.MATRIX_WORDS)
def hear_measure(sentence: Sentence) -> MeasureResponse | None:
    heard = words.response(sentence)
    return None if heard is None else MeasureResponse.model_validate(heard)


@agent.hears(*vocabulary.MATRIX_WORDS, whole=True)
def hear_show(sentence: Sentence) -> ShowResponse | None:
    if not sentence.take_all(ABOUT):
        return None
    sentence.take_all(vocabulary.MATRIX)
    sentence.take_all(AROUND)
    return ShowResponse(planes=slots.planes(sentence), line=next(iter(slots.lines(sentence)), None))


@agent.tool(Role.OPERATOR, MEASURE_IT, writes=True, deadline_s=60)
async def measure_response(args: MeasureResponse, call: Call) -> Reply:
    name, line = await find_line(call, args.line, (*args.correctors, *args.without))
    correctors, survey = choose_correctors(line, args.planes, args.correctors, args.without), Survey(call, name, line)
    some = bool(args.correctors or args.without)  # the stored columns of the others then stay
    await survey.take(correctors, required=bool(args.correctors), reach=line.probe, afresh=not some)
    for side in survey.sides:
        side.matrix[:], side.inherited[:] = np.nan, False
    parameters = await survey.parameters(line=bool(args.line), planes=bool(args.planes), correctors=some)
    remarks = [remark for side in survey.sides for remark in side.remarks(call.lang)]
    purpose = survey.purpose("Response matrix", "Матрица отклика")
    return await survey.propose(purpose, MeasureMatrix(**await survey.plan_fields()), parameters, remarks, ENDS)


@agent.tool(Role.OBSERVER, Text(en="Show the response matrix", ru="Покажи матрицу отклика"))
async def show_response(args: ShowResponse, call: Call) -> Reply:
    site, t = call.site, call.t
    name, line = await find_line(call, args.line)
    label, about = (await site.state(CATALOGUE)).label, (await site.state(FACILITY))[About]
    blocks, data, wanting = list[Block](), dict[str, Any](), False
    for plane in dict.fromkeys(args.planes or PLANES):
        title = f"{t('Response matrix', 'Матрица отклика')}: {line.title(call.lang)}, {plane}"
        if (stored := await load_response(site, name, plane)) is None:
            blocks.append(f"{title}. {t('It has not been measured.', 'Не измерялась.')}")
            wanting = True
            continue
        (response, matrix, doubt), readable = stored, (await site.state(POLICY)).readable
        pickups = [pv for pv in matrix.pickups if readable(pv)]
        correctors = [pv for pv in line.optics(plane).correctors if pv in matrix.columns and readable(pv)]
        values, wanting = matrix.array(pickups, correctors), wanting or doubt is not None
        verdict = t("No setpoint that it depends on has moved.", "Уставки, от которых она зависит, не менялись.")
        if doubt:
            verdict = f"{t('It is out of date', 'Она устарела')}: {doubt(call.lang)}."
        elif not response.state:
            verdict = t("The facility's description lists no `depends_on`.", "В описании установки нет `depends_on`.")
        facts = f"{len(pickups)} × {len(correctors)}, {response.units}, {about.clock(response.at)}, {response.by}"
        blocks.append(f"{title}. {facts}. {verdict}")
        if max(values.shape) <= LISTED:
            cells = (["—" if v is None else show(v, digits=3) for v in gapped(row)] for row in values)
            rows = ((label(pv), *row) for pv, row in zip(pickups, cells, strict=True))
            blocks.append(table(("", *map(label, correctors)), rows))
        every = -(-len(correctors) // PLOTTED) or 1
        columns = dict(zip(map(label, correctors[::every]), values.T[::every], strict=True))
        blocks.append(orbit_plot(title, [label(pv) for pv in pickups], response.units, columns))
        data[plane] = {"at": response.at.isoformat(), "stale": bool(doubt), "file": f"/api/files/{response.sha256}"}
    again = MeasureResponse(line=name, planes=args.planes).call()
    return say(*blocks, offers=(Offer(words=MEASURE_IT(call.lang), call=again),) * wanting, data={"response": data})
