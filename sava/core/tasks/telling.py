"""Tasks in words. Every figure and mark here is code's."""

from collections.abc import Iterable, Sequence

from sava.core.facility import About
from sava.core.reply import Block, Offer, Reply, Source, ToolCall, say, table
from sava.core.tasks.contract import Evidence, GroupStatus, Status, Terms
from sava.core.tasks.state import Stage
from sava.core.tasks.view import Part, TaskView
from sava.core.values import Lang, Text

STATUSES: dict[Status, Text] = {
    "on_track": Text(en="on track", ru="по плану"),
    "at_risk": Text(en="at risk", ru="под угрозой"),
    "blocked": Text(en="blocked", ru="заблокировано"),
}
STAGES: dict[Stage, Text] = {
    "asked": Text(en="its agent is silent", ru="агент молчит"),
    "understood": Text(en="drafting", ru="готовит черновик"),
    "drafted": Text(en="draft not yet approved", ru="черновик не утверждён"),
    "approved": Text(en="approved, not yet sent", ru="утверждено, не отправлено"),
    "answered": Text(en="answered", ru="ответ получен"),
    "objected": Text(en="sent the task back", ru="задача возвращена"),
    "refused": Text(en="could not answer", ru="ответить не удалось"),
}
STATES = {
    "open": Text(en="open", ru="идёт"),
    "complete": Text(en="finished", ru="завершена"),
    "quorum": Text(en="quorum reached", ru="кворум набран"),
    "deadline": Text(en="deadline passed", ru="срок вышел"),
    "cancelled": Text(en="cancelled", ru="отменена"),
}
PAGES = {"logbook": "/#logbook/{}", "incident": "/#incidents/{}"}


class Teller:
    def __init__(self, about: About, lang: Lang) -> None:
        self._about, self._lang = about, lang

    def _t(self, en: str, ru: str) -> str:
        return ru if self._lang == "ru" else en

    def _goal(self, view: TaskView) -> str:
        goal = view.contract.goal
        return self._t(goal, "статус") if goal == Terms.model_fields["goal"].default else goal

    def headline(self, view: TaskView) -> str:
        goal, due, state = self._goal(view), self._about.clock(view.contract.deadline), STATES[view.state](self._lang)
        rule = self._t(f", quorum {n}", f", кворум {n}") if (n := view.contract.quorum) else ""
        return self._t(
            f"Task {view.number} ({view.asker}: {goal}, by {due}{rule}): {state}. ",
            f"Задача {view.number} ({view.asker}: {goal}, срок {due}{rule}): {state}. ",
        ) + self._t(
            f"Answers: {view.answered} of {len(view.parts)}.", f"Ответов: {view.answered} из {len(view.parts)}."
        )

    def cost(self, view: TaskView) -> str:
        cost, contract = view.cost, view.contract
        calls, tokens = f"{cost.model_calls}/{contract.model_calls}", f"{cost.tokens}/{contract.tokens}"
        spent = self._t(" The budget allows no more wording.", " На новое изложение бюджета нет.") * cost.exhausted
        return self._t(
            f"Cost: model calls {calls}, tokens {tokens}, messages {cost.messages}, retries {cost.retries}.{spent}",
            f"Затраты: вызовов модели {calls}, токенов {tokens}, сообщений {cost.messages}, "
            f"повторов {cost.retries}.{spent}",
        )

    def task(self, view: TaskView) -> Reply:
        """The summary once it has ended, and until then its state; with the person's own drafts."""
        lang, blocks = self._lang, [self.headline(view)]
        if missing := ", ".join(part.title(lang) for part in view.parts if part.missing):
            blocks.append(self._t(f"MISSING: {missing}.", f"НЕТ ОТВЕТА: {missing}."))
        for part in view.parts:
            lead = self._t("CONTRADICTION", "ПРОТИВОРЕЧИЕ")
            blocks += [f"{lead}, {part.title(lang)}: {clash(lang)}." for clash in part.contradictions]
        if view.wording:
            blocks.append(
                self._t("In the model's words, unchecked: ", "Словами модели (не проверено): ") + view.wording
            )
        blocks += map(self._part, view.parts)
        if own := next((part.title(lang) for part in view.parts if part.mine), None):
            en = f"Nothing goes out until you say “approve the drafts”. To change one: “{own} draft: at risk; why”."
            ru = f"Ответ уйдёт после слов «утверди черновики». Поправить: «черновик {own}: под угрозой; причина»."
            blocks.append(self._t(en, ru))
        sources = tuple(self._sources(view.parts))
        data = view.model_dump(mode="json")
        return say(*blocks, self.cost(view), sources=sources, offers=self.offers(view), data=data, lang=lang)

    def news(self, view: TaskView, part: Part) -> Reply:
        """One group's draft, or its objection."""
        offers, sources = (self._approval(view, [part]),) if part.report else (), tuple(self._sources([part]))
        return say(self.headline(view), self._part(part), sources=sources, offers=offers, lang=self._lang)

    def _part(self, part: Part) -> str:
        lang, report = self._lang, part.report
        if report is None:
            mark = self._t(" (LATE)", " (С ОПОЗДАНИЕМ)") * part.late
            lines = [f"{part.title(lang)}: {STAGES[part.stage](lang)}{mark}."]
        elif part.approved_by:
            mark = self._t("LATE, ", "С ОПОЗДАНИЕМ, ") * part.late + self._t("approved by", "утверждение:")
            lines = [f"{part.title(lang)}: {STATUSES[report.status](lang)} ({mark} {part.approved_by})."]
        else:
            mark = self._t("DRAFT", "ЧЕРНОВИК")
            lines = [f"{part.title(lang)}, {mark} {part.version}: {STATUSES[report.status](lang)}."]
        lines += self._details(report) if report else []
        if (said := part.understanding) and not part.approved_by and (said.lacks or not report):
            lacks = ", ".join(lack(lang) for lack in said.lacks) or self._t("nothing", "ничего")
            lines.append(
                self._t(f"Will return {said.returns}; lacks {lacks}.", f"Вернёт {said.returns}; не хватает: {lacks}.")
            )
        return "\n  ".join((*lines, *(note(lang) for note in part.notes)))

    def _details(self, report: GroupStatus) -> list[str]:
        lang, as_of = self._lang, self._about.clock(report.as_of, "%m-%d %H:%M")
        lines = [self._t("Blocker: ", "Мешает: ") + blocker(lang) for blocker in report.blockers]
        lines += [self._t("Help needed: ", "Нужна помощь: ") + report.help(lang)] if report.help else []
        ready = report.ready_by or self._t("no date", "даты нет")
        lines.append(self._t(f"Ready by: {ready}. As of {as_of}.", f"Готовность: {ready}. По данным на {as_of}."))
        return [*lines, self._t("Sources: ", "Источники: ") + ", ".join(map(self._cite, report.sources))]

    def _cite(self, source: Evidence) -> str:
        kind, _, name = source.id.partition(":")
        words = {"logbook": self._t("entry ", "запись "), "incident": self._t("incident ", "инцидент ")}
        return words.get(kind, "") + name

    def _sources(self, parts: Iterable[Part]) -> Iterable[Source]:
        for part in parts:
            for source in part.report.sources if part.report else ():
                kind, _, name = source.id.partition(":")
                url, title = PAGES.get(kind, "").format(name), source.says(self._lang)
                yield Source(source=source.id, title=title, heading=part.title(self._lang), url=url)

    def offers(self, view: TaskView) -> tuple[Offer, ...]:
        shown = [part for part in view.parts if part.mine and part.report]
        return tuple(self._approval(view, parts) for parts in [shown] * (len(shown) > 1) + [[part] for part in shown])

    def _approval(self, view: TaskView, parts: Sequence[Part]) -> Offer:
        what = f": {parts[0].title(self._lang)}" if len(parts) == 1 else self._t(" all", " все")
        args = {"task": view.number, "versions": {part.group: part.version for part in parts}}
        return Offer(words=self._t("Approve", "Утвердить") + what, call=ToolCall(tool="ApproveDrafts", args=args))

    def listing(self, views: Sequence[TaskView]) -> Block:
        if not views:
            return self._t("There are no tasks.", "Задач нет.")
        header = self._t(
            "Task|Who|Goal|Deadline|State|Answers|Tokens|", "Задача|Кто|Цель|Срок|Состояние|Ответы|Токены|"
        )
        yours = self._t("your approval is awaited", "ждёт вашего утверждения")

        def row(v: TaskView) -> Iterable[str]:
            yield from (str(v.number), v.asker, self._goal(v)[:60], self._about.clock(v.contract.deadline))
            yield from (STATES[v.state](self._lang), f"{v.answered}/{len(v.parts)}", str(v.cost.tokens))
            yield yours * any(part.mine for part in v.parts)

        return table(header.split("|"), map(row, views))
