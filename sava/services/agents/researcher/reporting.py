"""Reports of a shift, an incident or a study."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.files import store
from sava.core.bulletins import Bulletin
from sava.core.channels import Pv
from sava.core.facility import FACILITY, PLANES, Orbit
from sava.core.incidents import INCIDENTS, IncidentExplained
from sava.core.people import Role
from sava.core.policy import POLICY
from sava.core.registry import Args
from sava.core.reply import MARKS, Block, File, Reply, say
from sava.core.reports import Document, Painter, Section
from sava.core.shifts import beam_channels, shift_at
from sava.core.values import Refused, Text
from sava.projections import incidents
from sava.projections.views import Views
from sava.services.agents.researcher import agent
from sava.services.agents.researcher.sections import MOST_QUESTIONS, Sections
from sava.services.agents.researcher.study import MOST_PLOTTED, Time

DEADLINE_S, MOST_LINES, MOST_PICKUPS, MOST_SIGNS = 180, 2, 12, 6
LONGEST, USUAL_STUDY, AROUND_INCIDENT = timedelta(days=31), timedelta(hours=12), timedelta(minutes=10)


class ShiftReport(Args):
    """Write a printable HTML report of a shift, with plots. For a summary in words, use ShiftSummary."""

    start: Time | None = Field(default=None, description="By default, the start of the shift.")
    end: Time | None = Field(default=None, description="By default, now.")


class IncidentReport(Args):
    """Write a printable HTML report of an incident: its timeline, cause, plots, and what was done."""

    number: int | None = Field(default=None, ge=1, le=2**62, description="By default, the latest.")


class StudyReport(Args):
    """Write a printable HTML report: a full analysis of channels, or else of this person's analyses and scans."""

    pvs: tuple[Pv, ...] = Field(default=(), max_length=MOST_PLOTTED)
    title: str = Field(default="", max_length=200)
    start: Time | None = Field(default=None, description="By default, 12 hours ago, or one hour with `pvs`.")
    end: Time | None = Field(default=None, description="By default, now.")


def _require_short(parts: Sections) -> None:
    if parts.end - parts.start > LONGEST:
        en, ru = f"A report covers at most {LONGEST.days} days.", f"Отчёт охватывает не больше {LONGEST.days} дня."
        raise Refused("bad_range", en=en, ru=ru)


async def _issue(parts: Sections, name: str, title: str, sections: Sequence[Section]) -> Reply:
    call, about, lang = parts.call, parts.about, parts.lang
    made = f"{about.clock(call.site.now())}, {call.actor}"
    made = parts.t(f"Made {made}, event {call.record.seq}", f"Составлен {made}, событие {call.record.seq}")
    facts = " · ".join(filter(None, (about.name, parts.title, made)))
    document = Document(title, MARKS[call.site.machine](lang).strip("[]"), facts, sections, lang)
    painter = await call.site.port(Painter)
    page = await asyncio.to_thread(document.html, [await painter.svg(plot) for plot in document.plots])
    sha256 = await store(call.site, page.encode(), call.actor)
    file = File(name=f"{name}-{about.clock(parts.start, '%Y%m%d-%H%M')}.html", media_type="text/html", sha256=sha256)
    sizes = len(sections), len(document.plots)
    summary = parts.t("Sections: {}, plots: {}.", "Разделов: {}, графиков: {}.").format(*sizes)
    data = {"file": file.model_dump(), "sections": [section.title for section in sections]}
    return say(f"{title}, {parts.title}. {summary}", file, data=data)


@agent.tool(
    Role.OBSERVER, Text(en="Printable report of this shift", ru="Отчёт за смену для печати"), deadline_s=DEADLINE_S
)
async def shift_report(args: ShiftReport, call: Call) -> Reply:
    facility, rules = await call.site.state(FACILITY), await call.site.state(POLICY)
    parts = await Sections.of(call, args.start, args.end)
    if not args.start:
        parts = await Sections.of(call, shift_at(facility, parts.end - timedelta(microseconds=1)).start, parts.end)
    _require_short(parts)
    shown = {parts.t("Beam", "Пучок"): beam_channels(facility)} | {
        f"{parts.t('Orbit', 'Орбита')} {plane}: {line.title(call.lang)}": line.optics(plane).pickups
        for line in list(facility[Orbit].lines.values())[:MOST_LINES]
        for plane in PLANES
    }
    sections = [await parts.ask_of_range(parts.t("Summary", "Сводка"), "ShiftSummary")]
    for title, every in shown.items():
        if pvs := list(filter(rules.readable, every)):
            spread = pvs[:: -(-len(pvs) // MOST_PICKUPS)]  # a ring has too many to draw
            sections.append(await parts.ask_of_range(title, "GetHistory", pvs=spread))
    sections += [section for _, section in await parts.runs()]
    sections += [*await parts.incidents(), *await parts.entries()]
    return await _issue(parts, "shift", parts.t("Shift report", "Отчёт за смену"), sections)


@agent.tool(
    Role.OBSERVER, Text(en="Report on the last incident", ru="Отчёт о последнем инциденте"), deadline_s=DEADLINE_S
)
async def incident_report(args: IncidentReport, call: Call) -> Reply:
    site, board = call.site, await call.site.state(INCIDENTS)
    if not (number := args.number or board.last_number):
        raise Refused("no_incident", en="There has been no incident.", ru="Инцидентов не было.")
    board.require_known(number)
    (incident,) = await (await site.port(Views)).query(lambda connection: incidents.numbered(connection, [number]))
    began = min(sign.began_at for sign in incident.signs)
    ended = min(incident.calm_since or site.now(), began + LONGEST)
    parts = await Sections.of(call, began - AROUND_INCIDENT, ended + AROUND_INCIDENT)
    bulletin, seqs = Bulletin(incident, parts.about, call.lang), [record.seq for record in incident.records]
    signs = [
        (parts.clock(sign.began_at.timestamp()), sign.pv, sign.text(call.lang))
        for sign in bulletin.leading[:MOST_SIGNS]
    ]
    state = f"{bulletin.grade}: {bulletin.status}. " + parts.t("Channels: ", "Каналов: ") + f"{len(incident.pvs)}."
    overview: list[Block] = [state, *parts.table("Began|Channel|What", "Начало|Канал|Что", signs)]
    source = parts.t("Events {} to {}, listed in the timeline.", "События с {} по {}, перечислены в хронологии.")
    sections = [Section(parts.t("What happened", "Что произошло"), source.format(seqs[0], seqs[-1]), overview)]
    if explanation := bulletin.explanation():
        seq = max(record.seq for record in incident.records if isinstance(record.event, IncidentExplained))
        source = parts.t(f"Event {seq}: SAVA's own findings.", f"Событие {seq}: выводы SAVA.")
        sections.append(Section(parts.t("Likely cause", "Вероятная причина"), source, explanation.blocks))
    if pvs := list(filter((await site.state(POLICY)).readable, (sign.pv for sign in bulletin.leading)))[:MOST_SIGNS]:
        sections.append(await parts.ask_of_range(parts.t("Channels", "Каналы"), "GetHistory", pvs=pvs))
    if ended > began:
        ranges = [time.isoformat() for time in (parts.start, began, began, min(ended, began + AROUND_INCIDENT))]
        title = parts.t("Before it and during it", "До инцидента и во время него")
        sections.append(await parts.ask(title, "CompareBeforeAfter", ranges=ranges))
    steps = [(parts.clock(s.at.timestamp()), s.text, str(s.seq)) for s in bulletin.timeline()]
    sections += parts.listed(parts.t("Timeline", "Хронология"), "Time|What", "Время|Что", steps, [])
    sections += [*await parts.writes(), *await parts.entries()]
    return await _issue(parts, f"incident-{number}", parts.t(f"Incident {number}", f"Инцидент {number}"), sections)


@agent.tool(Role.OBSERVER, Text(en="Study report on PK5 x", ru="Отчёт об исследовании PK5 по x"), deadline_s=DEADLINE_S)
async def study_report(args: StudyReport, call: Call) -> Reply:
    parts, pvs, sections = await Sections.of(call, args.start, args.end), list(dict.fromkeys(args.pvs)), []
    if not (args.start or pvs):
        parts = await Sections.of(call, parts.end - USUAL_STUDY, parts.end)
    _require_short(parts)
    if pvs:
        (await call.site.state(POLICY)).require_readable(*pvs)
        for tool, title in (
            ("GetStatistics", parts.t("Statistics", "Статистика")),
            ("FitTrend", parts.t("Trend", "Тренд")),
            ("GetSpectrum", parts.t("Spectrum", "Спектр")),
        ):
            sections.append(await parts.ask_of_range(title, tool, pvs=pvs))
        for pv in pvs:
            sections.append(await parts.ask_of_range(parts.t(f"Links of {pv}", f"Связи {pv}"), "Correlate", pv=pv))
    else:
        asked, measured = await parts.questions(), await parts.runs(operator=(call.actor,))
        sections = [section for _, section in sorted((*asked, *measured), key=lambda one: one[0])]
        if not sections:
            raise Refused(
                "empty_study",
                en="You made no analysis or scan in that time. Ask some questions first, or name channels.",
                ru="За это время вы ничего не анализировали и не сканировали. Задайте вопросы или назовите каналы.",
            )
        if len(asked) == MOST_QUESTIONS:
            en, ru = "Only the last {} questions are here.", "Здесь только последние {} вопросов."
            sections[0] = sections[0]._replace(blocks=[parts.t(en, ru).format(MOST_QUESTIONS), *sections[0].blocks])
    sections += await parts.entries()
    return await _issue(parts, "study", args.title or parts.t("Study report", "Отчёт об исследовании"), sections)
