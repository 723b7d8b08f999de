"""Drafting a group's status from its own logbook entries, incidents and channels, as far as the token allows."""

import asyncio
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from sava.commands.read import read
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.channels import Reading, Severity
from sava.core.facility import FACILITY, About
from sava.core.incidents import INCIDENTS, Board
from sava.core.people import PEOPLE
from sava.core.policy import POLICY
from sava.core.tasks.contract import (
    MOST_BLOCKERS,
    SCOPES,
    STATUS_SCHEMA,
    Contract,
    Evidence,
    GroupStatus,
    Line,
    Scope,
    Status,
    Terms,
    Understanding,
)
from sava.core.tasks.groups import Group
from sava.core.values import Refused, Text
from sava.projections import logbook
from sava.projections.views import Views

MOST_CHANNELS, CALM_CHANNELS_CITED, ENTRIES_CITED = 200, 2, 5
LOOK_BACK = timedelta(hours=24)
Finding = tuple[Severity, Evidence]

LACKS: dict[Scope, Text] = {
    "read:logbook": Text(en="the logbook", ru="журнала"),
    "read:incidents": Text(en="incidents", ru="инцидентов"),
    "read:channels": Text(en="channels", ru="каналов"),
}
OWN_GOAL = Text(en="a member's word on the goal itself", ru="слова сотрудника о самой цели")
WHO = Text(en="It has no member who is an operator. Who approves?", ru="В группе нет операторов. Кто утвердит ответ?")
FROM_WHAT = Text(en="It has nothing to read. What shall it report from?", ru="Читать нечего. По чему отчитываться?")


async def understand(site: Site, group: Group, contract: Contract, granted: tuple[Scope, ...]) -> Understanding:
    has = {"read:channels": await _channels(site, group)}
    usable = tuple(scope for scope in granted if has.get(scope, group.subsystems))
    lacks = [LACKS[scope] for scope in SCOPES if scope not in usable]
    return Understanding(
        goal=contract.goal,
        deadline=contract.deadline,
        returns=STATUS_SCHEMA,
        lacks=(*lacks, *[OWN_GOAL] * (contract.goal != Terms.model_fields["goal"].default)),
        question=WHO if not group.approvers(await site.state(PEOPLE)) else None if usable else FROM_WHAT,
        consults=group.consults,
        scope=granted,
    )


async def draft(site: Site, group: Group, contract: Contract, granted: tuple[Scope, ...]) -> GroupStatus:
    findings: list[Finding] = []
    in_incidents: set[str] = set()
    if "read:incidents" in granted:
        board = await site.state(INCIDENTS)
        findings += _incidents(group, board)
        in_incidents = {f"channel:{sign.pv}" for signs in group.incidents(board).values() for sign in signs}
    if "read:channels" in granted and (pvs := await _channels(site, group)):
        findings += _readings(await read(site, pvs))
    if "read:logbook" in granted:
        c = logbook.entries.c
        own = c.subsystem.in_(group.subsystems), c.at >= site.now() - LOOK_BACK
        entries = await (await site.port(Views)).query(lambda db: logbook.find(db, *own, limit=ENTRIES_CITED))
        findings += map(_entry, entries)
    if not findings:
        raise Refused("no_source", en="It found nothing to cite.", ru="Не нашлось, на что сослаться.")
    troubles = [source for severity, source in sorted(findings, key=lambda f: -f[0]) if severity]
    worst = max(severity for severity, _ in findings)
    status: Status = "blocked" if worst == Severity.MAJOR else "at_risk" if worst else "on_track"
    zone = (await site.state(FACILITY))[About].timezone
    return GroupStatus(
        version="GroupStatus/1",
        status=status,
        blockers=tuple(source.says for source in troubles if source.id not in in_incidents)[:MOST_BLOCKERS],
        ready_by=None if troubles else contract.deadline.astimezone(zone).date(),  # only a person can promise a repair
        help=None,
        sources=(*troubles[: 2 * MOST_BLOCKERS], *(source for severity, source in findings if not severity)),
        as_of=site.now(),
    )


async def _channels(site: Site, group: Group) -> list[str]:
    catalogue, readable = await site.state(CATALOGUE), (await site.state(POLICY)).readable
    named = await asyncio.to_thread(dict.fromkeys, (pv for glob in group.channels for pv in catalogue.matching(glob)))
    return list(islice(filter(readable, named), MOST_CHANNELS))


def _finding(severity: Severity, id: str, en: str, ru: str) -> Finding:
    en, ru = (text if len(text) <= 300 else f"{text[:299]}…" for text in (" ".join(en.split()), " ".join(ru.split())))
    return severity, Evidence(id=id, says=Line(en=en, ru=ru), alarming=bool(severity))


def _incidents(group: Group, board: Board) -> Iterator[Finding]:
    for number, signs in group.incidents(board).items():
        incident = board.open[number]
        began_here = incident.first in signs  # a knock-on effect of another's trouble only puts it at risk
        major = began_here and any(sign.severity == Severity.MAJOR and sign.key in incident.active for sign in signs)
        pv, text = signs[0].pv, signs[0].text
        en, ru = f"incident {number}: {pv} {text.en}", f"инцидент {number}: {pv} {text.ru}"
        yield _finding(Severity.MAJOR if major else Severity.MINOR, f"incident:{number}", en, ru)


def _readings(readings: list[Reading]) -> list[Finding]:
    def told(r: Reading) -> Finding:
        unwell = r.severity or r.flaw not in (None, "busy")
        severity = Severity.MAJOR if r.severity == Severity.MAJOR else Severity.MINOR if unwell else Severity.NONE
        return _finding(severity, f"channel:{r.pv}", f"{r.pv}: {r.show('en')}", f"{r.pv}: {r.show('ru')}")

    findings = list(map(told, readings))
    return [f for f in findings if f[0]] + [f for f in findings if not f[0]][:CALM_CHANNELS_CITED]


def _entry(entry: logbook.Entry) -> Finding:
    severity = Severity.MINOR if entry.outcome in ("failed", "unknown") else Severity.NONE
    told = f"{entry.number}: {entry.text}"
    return _finding(severity, f"logbook:{entry.number}", f"entry {told}", f"запись {told}")
