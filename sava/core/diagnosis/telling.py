"""An explanation in words."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sava.core.diagnosis.aftermath import VERDICTS
from sava.core.diagnosis.controls import net, tell_write
from sava.core.diagnosis.courses import correlation
from sava.core.diagnosis.findings import Precedent
from sava.core.diagnosis.ranking import ENOUGH, Ranking
from sava.core.diagnosis.scene import Scene
from sava.core.diagnosis.wording import lapse, said
from sava.core.documents import Passage
from sava.core.facility import About
from sava.core.reply import Block, table
from sava.core.values import Lang, Text

MOST_ROWS, LONGEST_QUOTE = 4, 600
IN_STEP = 0.7


def summary(ranking: Ranking) -> Text:
    if ranking.cause:
        return said("Likely cause: {claim}.", "Вероятная причина: {claim}.", claim=ranking.cause.claim)
    claims = dict(zip("ab", (one.claim for one in ranking.hypotheses), strict=False))
    if not claims:
        return Text(en="I don't know the cause.", ru="Причину я не знаю.")
    if ranking.hypotheses[0].score >= ENOUGH:
        return said("I can't tell which: {a}, or {b}.", "Не могу различить: {a} или {b}.", **claims)
    return said("I don't know the cause. The best lead: {a}.", "Причину я не знаю. Лучшая зацепка: {a}.", **claims)


class Teller:
    def __init__(self, scene: Scene, ranking: Ranking, lang: Lang) -> None:
        self._scene, self._ranking, self._lang = scene, ranking, lang

    def _t(self, en: str, ru: str) -> str:
        return ru if self._lang == "ru" else en

    def _clock(self, at_s: float, form: str = "%H:%M:%S") -> str:
        return self._scene.layout.facility[About].clock(datetime.fromtimestamp(at_s, UTC), form)

    def measured(self) -> list[Block]:
        """All that comes from the machine, and nothing that people wrote."""
        return [*self._hypotheses(), *self._together(), *self._writes(), *self._blind()]

    def _hypotheses(self) -> list[Block]:
        symptoms, lang, blocks = self._scene.symptoms, self._lang, list[Block]()
        for place, one in enumerate(self._ranking.hypotheses, start=1):
            count, claim = sum(pv in one.explains for pv in symptoms), one.claim(lang)
            figures = self._t(
                f"score {one.score:.2f}; explains {count} of {len(symptoms)} channels",
                f"оценка {one.score:.2f}; объясняет каналов: {count} из {len(symptoms)}",
            )
            if one.follows:
                figures += self._t(f"; may follow from {one.follows}", f"; может быть следствием {one.follows}")
            evidence = one.evidence if place == 1 else one.evidence[:1]
            lines = f"{place}. {claim[0].upper()}{claim[1:]} ({figures})", *(f"   • {text(lang)}" for text in evidence)
            blocks.append("\n".join(lines))
        return blocks

    def _together(self) -> list[Block]:
        scene, best = self._scene, self._ranking.hypotheses[:1]
        if not (
            lead := next(
                (scene.moved[p] for p in (*(h.pvs[0] for h in best), *scene.symptoms) if p in scene.moved), None
            )
        ):
            return []
        found = ((course, correlation(lead, course) or 0) for course in scene.moved.values() if course is not lead)
        linked = sorted((pair for pair in found if abs(pair[1]) >= IN_STEP), key=lambda pair: -abs(pair[1]))
        title = self._t(f"Channels that moved with {lead.pv}: ", f"Каналов, изменившихся вместе с {lead.pv}: ")
        rows = ((course.pv, course.text(self._lang), f"r = {r:+.2f}") for course, r in linked[:MOST_ROWS])
        return [f"{title}{len(linked)}.", table((), rows)] if linked else []

    def _writes(self) -> list[Block]:
        scene = self._scene
        earlier = net([write for write in scene.writes if write.at_s <= scene.window.onset_s + 3])
        if not earlier:
            span = lapse(scene.window.onset_s - scene.window.writes_from_s)(self._lang)
            return [self._t(f"No setpoint changed in the {span} before.", f"За {span} до этого уставки не менялись.")]
        latest = sorted(earlier, key=lambda write: write.at_s)[-MOST_ROWS:]
        rows = ((self._clock(w.at_s), tell_write(w, scene.layout.channel(w.pv).units)(self._lang)) for w in latest)
        return [
            self._t("Setpoints changed before: ", "Уставок изменено до этого: ") + f"{len(earlier)}.",
            table((), rows),
        ]

    def _blind(self) -> list[Block]:
        courses = self._scene.courses.values()
        if not (count := sum(course.blind for course in courses)):
            return []
        en = f"Of the {len(courses)} channels that I looked at, {count} have no valid history from before."
        return [self._t(en, f"Нет достоверной истории до инцидента у каналов: {count} из {len(courses)}.")]

    def remembered(self, precedents: Sequence[Precedent]) -> list[Block]:
        blocks, lang = list[Block](), self._lang
        for number, at, likeness, findings, note in precedents:
            when = self._clock(at.timestamp(), "%Y-%m-%d %H:%M")
            parts = [self._t(f"Like incident {number}", f"Похоже на инцидент {number}") + f" ({when}, {likeness:.0%})"]
            parts[0] += f": {findings.cause.claim(lang)}" if findings.cause else ""
            if result := findings.outcome:
                parts.append(f"{VERDICTS[result.verdict](lang)}: {result.done(lang)}")
            parts += [self._t(f"Noted: “{note}”", f"Заметка: «{note}»")] * bool(note)
            blocks.append(". ".join(parts) + ".")
        return blocks

    def quoted(self, passage: Passage | None) -> list[Block]:
        if passage is None:
            return []
        page = self._t(f"page {passage.page}", f"стр. {passage.page}") if passage.page else ""
        place, quote = ", ".join(filter(None, (passage.title, passage.heading, page))), passage.quote[:LONGEST_QUOTE]
        return [self._t(f"Manual ({place}): “{quote}”", f"Руководство ({place}): «{quote}»")]
