"""Incidents in words: the message that goes out, the list, and the timeline."""

from datetime import datetime
from typing import Any, NamedTuple

from sava.core.events import Record
from sava.core.facility import About
from sava.core.incidents import (
    WATCHDOG,
    Incident,
    IncidentAcknowledged,
    IncidentAnnotated,
    IncidentClosed,
    IncidentEscalated,
    IncidentExplained,
    Sign,
    SignsAdded,
    SignsCleared,
    onset,
)
from sava.core.listing import some_of
from sava.core.reply import Offer, Reply, ToolCall, say
from sava.core.values import Lang

MOST_SIGNS, MOST_PER_STEP = 6, 10


class Step(NamedTuple):
    at: datetime
    text: str
    seq: int  # of its event


class Bulletin(NamedTuple):
    incident: Incident
    about: About
    lang: Lang

    def _t(self, en: str, ru: str) -> str:
        return ru if self.lang == "ru" else en

    def clock(self, at: datetime) -> str:
        same_day = self.about.clock(at, "%F") == self.about.clock(self.incident.records[-1].at, "%F")
        return self.about.clock(at, "%H:%M:%S" if same_day else "%Y-%m-%d %H:%M:%S")

    def sign(self, sign: Sign) -> str:
        return f"{sign.pv}: {sign.text(self.lang)}"

    @property
    def grade(self) -> str:
        if self.incident.personal:
            return self._t("watch", "наблюдение")
        if all(sign.kind == "disconnected" for sign in self.incident.signs if sign.notify):
            return self._t("no connection", "нет связи")
        return self.incident.severity.name if self.incident.severity else self._t("anomaly", "аномалия")

    @property
    def status(self) -> str:
        incident, t = self.incident, self._t
        if incident.closed_at:
            return t("closed", "закрыт")
        if incident.personal and not incident.acknowledged_by:
            return t("passed", "прошло") if incident.passed_at else t("fired", "сработало")
        by = incident.acknowledged_by
        answer = t(f"acknowledged by {by}", f"квитирован: {by}")
        if incident.waiting_since:
            answer = t("not acknowledged", "не квитирован")
        if incident.passed_at:
            return t(f"passed, {answer}", f"прошло, {answer}")
        return t(f"a jump, {answer}", f"выброс, {answer}") if incident.calm_since else answer

    @property
    def headline(self) -> str:
        incident = self.incident
        name = self._t("Incident", "Инцидент")
        return f"{'✓' if incident.passed_at else '⚠'} {name} {incident.number} ({self.grade}): {self.status}"

    @property
    def leading(self) -> list[Sign]:
        """One sign for each channel: what tripped first, what people asked for, and then the gravest."""
        incident, gravest = self.incident, dict[str, Sign]()
        for sign in sorted(incident.signs, key=lambda s: (s.personal, -s.weight, not s.notify, onset(s))):
            gravest.setdefault(sign.pv, sign)
        asked = {(s.pv, s.text): s for s in incident.signs if s.personal}
        signs = (gravest[incident.first.pv], *list(asked.values())[:3], *list(gravest.values())[:MOST_SIGNS])
        return list({(sign.pv, sign.text): sign for sign in signs}.values())[:MOST_SIGNS]

    def offers(self) -> tuple[Offer, ...]:
        incident, number = self.incident, self.incident.number
        # The button vouches only for what its message showed.
        seen = ToolCall(tool="AcknowledgeIncident", args={"numbers": [number], "seen": len(incident.signs)})
        acknowledge = Offer(
            words=self._t(f"Acknowledge incident {number}", f"Квитировать инцидент {number}"), call=seen
        )
        details = ToolCall(tool="Incidents", args={"number": number})
        show = Offer(words=self._t(f"Show incident {number}", f"Показать инцидент {number}"), call=details)
        if incident.personal and (watch := incident.first.watch).isdigit():
            remove = ToolCall(tool="Watch", args={"action": "remove", "numbers": [int(watch)]})
            return Offer(words=self._t(f"Remove watch {watch}", f"Убрать наблюдение {watch}"), call=remove), show
        return (acknowledge, show) if incident.waiting_since else (show,)

    def message(self) -> Reply:
        incident, shown, t = self.incident, self.leading, self._t
        more = len({sign.pv for sign in incident.signs} - {sign.pv for sign in shown})
        cleared = {
            key: r.event.why for r in incident.records if isinstance(r.event, SignsCleared) for key in r.event.keys
        }
        ends = {
            "normal": t(" — back to normal", " — снова в норме"),
            "unwatched": t(" — no longer watched", " — снято с наблюдения"),
        }
        lines = [
            f"{self.clock(sign.began_at)} {self.sign(sign)}"
            + (ends[cleared[sign.key]] if sign.key in cleared and sign.key not in incident.active else "")
            for sign in shown
        ]
        lines += [t(f"More channels: {more}.", f"Ещё каналов: {more}.")] * (more > 0)
        lines += list(dict.fromkeys(sign.guidance for sign in shown if sign.guidance))[:2]
        said = [
            r for r in incident.records if isinstance(r.event, IncidentEscalated | IncidentAnnotated | IncidentClosed)
        ]
        lines += [f"{self.clock(step.at)} {step.text}" for record in said[-2:] for step in self._steps(record)]
        data = {"incident": incident.number, "state": incident.state}
        return say(self.headline, *lines, offers=self.offers(), pvs=tuple(sign.pv for sign in shown), data=data)

    def explanation(self) -> Reply | None:
        if (found := self.incident.explained) is None:
            return None
        lang, name = self.lang, self._t("Incident", "Инцидент")
        summary = f"{name} {self.incident.number}. {found.summary(lang)}"
        blocks = (block for block in found.blocks.get(lang, ()) if block != found.summary(lang))
        offers, sources = found.offers.get(lang, ()), found.sources.get(lang, ())
        return say(summary, *blocks, offers=offers, sources=sources, data={"incident": self.incident.number})

    def _steps(self, record: Record[Any]) -> list[Step]:
        t, by, lines, signs = self._t, record.actor, list[str](), list[Step]()
        match event := record.event:
            case SignsAdded():
                signs = [Step(sign.began_at, self.sign(sign), record.seq) for sign in event.signs[:MOST_PER_STEP]]
                if (more := len(event.signs) - MOST_PER_STEP) > 0:
                    lines.append(t(f"More signs: {more}.", f"Ещё признаков: {more}."))
                lines += [t("Told: ", "Оповещены: ") + some_of(event.to)] * bool(event.to)
            case SignsCleared():
                keys = set(event.keys)
                pvs = some_of(list(dict.fromkeys(s.pv for s in self.incident.signs if s.key in keys)))
                ends = t("Back to normal", "Снова в норме"), t("No longer watched", "Снято с наблюдения")
                lines = [f"{ends[event.why != 'normal']}: {pvs}"]
            case IncidentAcknowledged():
                lines = [t(f"Acknowledged by {by}", f"Квитировано: {by}")]
            case IncidentEscalated():
                lines = [t("Nobody answered, so also told: ", "Никто не ответил, оповещены: ") + some_of(event.to)]
            case IncidentAnnotated():
                lines = [f"{by}: {event.text}"]
            case IncidentExplained():
                lines = [event.summary(self.lang)]
            case IncidentClosed():
                closed = t("Closed", "Закрыт") if by == WATCHDOG else t(f"Closed by {by}", f"Закрыт: {by}")
                lines = [closed + (f". {event.note}" if event.note else "")]
        return [*signs, *(Step(record.at, line, record.seq) for line in lines)]

    def timeline(self) -> list[Step]:
        return sorted((step for r in self.incident.records for step in self._steps(r)), key=lambda step: step.at)

    def facts(self) -> dict[str, Any]:
        """For scripts and the page."""
        incident, explained = self.incident, self.incident.explained
        return {
            "number": incident.number,
            "state": incident.state,
            "status": self.status,
            "severity": incident.severity.name,
            "grade": self.grade,
            "opened_at": incident.opened_at.isoformat(),
            "closed_at": incident.closed_at and incident.closed_at.isoformat(),
            "first": incident.first.model_dump(mode="json"),
            "channels": len(incident.pvs),
            "active": len(incident.active),
            "passed": bool(incident.passed_at),
            "seen": len(incident.signs),
            "told": incident.told,
            "acknowledged_by": incident.acknowledged_by or None,
            "cause": explained and explained.summary(self.lang),
        }
