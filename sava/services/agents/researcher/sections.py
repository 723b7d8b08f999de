"""The parts that reports are made of. Each comes from events, and names them."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from sava.commands.calls import dispatch
from sava.core.channels import show
from sava.core.datasets import Dataset
from sava.core.events import Record, Stored, decode
from sava.core.listing import some_of
from sava.core.outcomes import OUTCOMES
from sava.core.reply import Block, Plot, Reply, ToolCall
from sava.core.reports import Section
from sava.core.runs import RunEnded
from sava.core.turns import RequestReceived, ToolCalled, ToolSucceeded
from sava.core.values import digest
from sava.projections.entry_words import KINDS
from sava.projections.selection import Selection
from sava.projections.views import Views
from sava.services.agents.researcher import agent
from sava.services.agents.researcher.study import Study

MOST_ROWS, MOST_RUNS, MOST_QUESTIONS = 300, 10, 30
LONGEST_ENTRY = 2000
ASKED_OF = "researcher", "historian", "analyst"
NOT_FINDINGS = {"ShiftReport", "IncidentReport", "StudyReport", "ExportData", "SaveSnapshot"}


@dataclass(frozen=True)
class Sections(Study):
    def _result(self, title: str, seq: int, tool: str, reply: Reply) -> Section:
        source = self.t(f"Event {seq}: the result of {tool}", f"Событие {seq}: результат {tool}")
        if used := ", ".join(map(str, reply.data.get("events", ()))):
            source += self.t(f", from events {used}", f", по событиям {used}")
        if reply.pvs:
            source += self.t(". Channels: ", ". Каналы: ") + some_of(reply.pvs, 12)
        return Section(title, source + ".", reply.blocks)

    async def ask(self, title: str, tool: str, **args: Any) -> Section:
        """Through the log, so that what the report shows is on record with its arguments."""
        call, asked = self.call, ToolCall(tool=tool, args=args)
        id = digest(call.id, title, tool)[:24]
        facts = {"turn": call.record.event.turn, "lang": self.lang, "chosen_by": agent.spec.name}
        reply = await dispatch(call.site, asked, call.origin, id=id, **facts)
        result = await call.site.log.last(f"call.{call.site.registry.tool(tool).agent}.{id}")
        assert result
        return self._result(title, result.seq, tool, reply)

    async def ask_of_range(self, title: str, tool: str, **args: Any) -> Section:
        return await self.ask(title, tool, start=self.start.isoformat(), end=self.end.isoformat(), **args)

    async def rows(self, dataset: Dataset, **filters: Sequence[str]) -> tuple[list[Any], list[Block]]:
        chosen = Selection(dataset, self.start, self.end, filters)

        def first(connection: Connection) -> tuple[list[Any], int]:
            (count,) = chosen.counts_between(connection, (self.start, self.end))
            return list(chosen.page(connection, 0, MOST_ROWS)), count

        rows, count = await (await self.call.site.port(Views)).query(first)
        en = f"These are the first {MOST_ROWS} of {count}; `sava export {dataset}` has all."
        ru = f"Это первые {MOST_ROWS} из {count}; все выгрузит `sava export {dataset}`."
        return rows, [self.t(en, ru)] * (count > len(rows))

    def listed(
        self, title: str, en: str, ru: str, rows: Sequence[tuple[str, ...]], notes: list[Block]
    ) -> list[Section]:
        source = self.t("Each row names its event.", "В каждой строке указано её событие.")
        return [Section(title, source, [*self.table(f"{en}|Event", f"{ru}|Событие", rows), *notes])] * bool(rows)

    async def entries(self, **filters: Sequence[str]) -> list[Section]:
        found, notes = await self.rows("entries", **filters)

        def told(row: Any) -> tuple[str, ...]:
            corrects = self.t(f"Corrects #{row.corrects}: ", f"Исправляет #{row.corrects}: ") * bool(row.corrects)
            text = corrects + row.text[:LONGEST_ENTRY] + "…" * (len(row.text) > LONGEST_ENTRY)
            at = self.clock(row.happened_at.timestamp())
            return f"#{row.id}", at, row.operator, KINDS[row.kind](self.lang), text, str(row.seq)

        rows = list(map(told, found))
        return self.listed(self.t("Logbook", "Журнал"), "Entry|Time|Who||Text", "Запись|Время|Кто||Текст", rows, notes)

    async def incidents(self) -> list[Section]:
        found, notes = await self.rows("incidents")

        def told(row: Any) -> tuple[str, ...]:
            closed = self.clock(row.closed_at.timestamp()) if row.closed_at else "—"
            return str(row.id), self.clock(row.at.timestamp()), closed, row.pv, str(row.seq)

        header = "Incident|Opened|Closed|First channel", "Инцидент|Открыт|Закрыт|Первый канал"
        return self.listed(self.t("Incidents", "Инциденты"), *header, list(map(told, found)), notes)

    async def writes(self) -> list[Section]:
        found, notes = await self.rows("setpoints", source=("sava", "outside"))

        rows, by_run = list[tuple[str, ...]](), defaultdict(list)
        for row in found:  # a scan's many writes are one line
            by_run[row.run or row.id, row.pv].append(row)
        for writes in by_run.values():
            first, last = writes[0], writes[-1]
            old, new = first.old_state or first.old_value, last.new_state or last.new_value
            move = f"{show(old)} → {show(new, last.units or '', self.lang)}"
            move += self.t(f", in {len(writes)} writes", f", записей: {len(writes)}") * (last is not first)
            who, seqs = first.operator or self.t("outside SAVA", "вне SAVA"), dict.fromkeys((first.seq, last.seq))
            rows.append((self.clock(first.at.timestamp()), first.pv, move, who, "–".join(map(str, seqs))))
        title = self.t("Setpoint changes", "Изменения уставок")
        return self.listed(title, "Time|Channel|Change|Who", "Время|Канал|Изменение|Кто", rows, notes)

    async def runs(self, **filters: Sequence[str]) -> list[tuple[int, Section]]:
        """The latest that measured something, by their event."""
        found, sections = (await self.rows("entries", kind=("action",), **filters))[0], list[tuple[int, Section]]()
        for row in reversed(found):
            record = await self.call.site.log.next(RunEnded.aggregate, row.seq - 1)
            if record and isinstance(ended := record.event, RunEnded) and _has_plot(ended.reply):
                where = f"#{row.id}, {self.clock(row.at.timestamp())}, {row.operator}"
                source = self.t(
                    f"Event {row.seq}: logbook entry {where}.", f"Событие {row.seq}: запись журнала {where}."
                )
                lead = f"{OUTCOMES[ended.outcome](self.lang)}."
                sections.append((row.seq, Section(ended.purpose(self.lang), source, [lead, *ended.reply.blocks[1:]])))
            if len(sections) == MOST_RUNS:
                break
        return sections[::-1]

    async def questions(self) -> list[tuple[int, Section]]:
        """The latest analyses that this person asked for, as they were answered then."""
        log, called = self.call.site.log, dict[str, ToolCalled]()
        answered = deque[tuple[ToolCalled, Record[Any]]](maxlen=MOST_QUESTIONS)

        def take(batch: list[Stored]) -> None:
            for record in map(decode, batch):
                if record.actor != self.call.actor:
                    continue
                if isinstance(event := record.event, ToolCalled):
                    if event.chosen_by not in ASKED_OF and event.call.tool not in NOT_FINDINGS:
                        called[event.id] = event
                elif isinstance(event, ToolSucceeded) and event.id in called and not event.reply.question:
                    answered.append((called.pop(event.id), record))

        first, last = [await log.last_before(moment, log.position) for moment in (self.start, self.end)]
        async for batch in log.read(first, last, [f"call.{name}.*" for name in ASKED_OF]):
            await asyncio.to_thread(take, batch)
        sections = []
        for asked, record in answered:
            request = await log.next(f"turn.{asked.turn}")
            words = request.event.text[:200] if request and isinstance(request.event, RequestReceived) else ""
            section = self._result(words or asked.call.tool, record.seq, asked.call.tool, record.event.reply)
            sections.append((record.seq, section))
        return sections


def _has_plot(reply: Reply) -> bool:
    return any(isinstance(block, Plot) for block in reply.blocks)
