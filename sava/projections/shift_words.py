"""The shift summary in words. It leads with what the next crew must act on."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from sava.core.channels import show
from sava.core.facility import About
from sava.core.reply import Block, Table, table
from sava.core.values import Lang
from sava.projections.entry_words import SHORT, numbered, picker, tell_alarms, tell_entries, tell_length
from sava.projections.logbook import Entry
from sava.projections.setpoints import NetChange
from sava.projections.shift import Open, Refusal, Summary

T = TypeVar("T")
MOST_TOLD = 40  # in each part


def open_items(still: Open, about: About, lang: Lang) -> list[tuple[str, str]]:
    t, items = picker(lang), []
    for run in still.open_runs:
        state = t("Running", "Выполняется") if run.state == "running" else t("INTERRUPTED", "ПРЕРВАН")
        items.append((state, f"{run.purpose(lang)} ({run.operator}, {run.id})"))
    for one in still.incidents[-MOST_TOLD:]:
        taken = t(f"acknowledged by {one.acknowledged_by}", f"квитирован: {one.acknowledged_by}")
        state = t("NOT ACKNOWLEDGED", "НЕ КВИТИРОВАН") if one.state == "open" else taken
        what = f"{one.pv} {one.text(lang)} ({about.clock(one.opened_at, SHORT)}, {state})"
        items.append((t(f"Incident {one.number}", f"Инцидент {one.number}"), what))
    for it in still.shelved[-MOST_TOLD:]:
        what = it.what if isinstance(it.what, str) else t(f"watch {it.what}", f"наблюдение {it.what}")
        items.append((t("Shelved", "Отложено"), f"{what} {t('until', 'до')} {about.clock(it.until, SHORT)} ({it.by})"))
    if untold := len(still.open_runs) + len(still.incidents) + len(still.shelved) - len(items):
        items.append(("…", t(f"and {untold} more", f"и ещё {untold}")))
    return items


def tell_shift(shift: Summary, about: About, lang: Lang) -> list[Block]:
    t = picker(lang)

    def part(title: str, items: Sequence[T], tell: Callable[[Sequence[T]], Table], count: int = 0) -> list[Block]:
        shown, count = items[-MOST_TOLD:], max(count, len(items))
        some = t(f" ({len(shown)} of {count})", f" ({len(shown)} из {count})") * (count > len(shown))
        return [f"{title}{some}:", tell(shown)] if items else []

    def changes(moved: Sequence[NetChange]) -> Table:
        header = t("Channel|From||To|By SAVA|Outside", "Канал|Было||Стало|Через SAVA|Извне").split("|")
        values = ((c, show(c.start, c.units, lang), show(c.to, c.units, lang)) for c in moved)
        return table(header, ((c.pv, old, "→", new, str(c.writes), str(c.outside)) for c, old, new in values))

    def listed(entries: Sequence[Entry]) -> Table:
        return tell_entries(entries, about, lang, kinds=False)

    def refusals(refused: Sequence[Refusal]) -> Table:
        return table((), ((about.clock(r.at), r.operator, t(r.text, r.text_ru)[:400]) for r in refused))

    name = t(f"Shift ({shift.title.en})", f"Смена ({shift.title.ru})") if shift.title else t("Summary", "Сводка")
    still = open_items(shift, about, lang)
    if shift.unpublished:
        still.append((t("Not in Olog", "Нет в Olog"), f"{len(shift.unpublished)}: {numbered(shift.unpublished)}"))
    actions, notes = ([e for e in shift.entries if e.kind == kind] for kind in ("action", "note"))
    down = t("not measured", "не измеряется") if shift.downtime_s is None else tell_length(shift.downtime_s, lang)
    takers = ", ".join(f"{one.operator} ({about.clock(one.at, SHORT)})" for one in shift.accepted[-MOST_TOLD:])
    nothing = t("Nothing is open now.", "Сейчас ничего не открыто.")
    return [
        f"{name} {about.clock(shift.start)} — {about.clock(shift.end)}.",
        *([t("Still open now:", "Сейчас остаётся открытым:"), table((), still)] if still else [nothing]),
        *part(t("Net setpoint changes", "Итоговые изменения уставок"), shift.changes, changes),
        *part(t("Actions, as SAVA measured them", "Действия, по данным SAVA"), actions, listed, shift.runs),
        *part(t("Notes, as people claimed", "Заметки, со слов людей"), notes, listed, shift.notes),
        *part(t("Refusals", "Отказы"), shift.refusals, refusals, shift.refused),
        *part(t("Trips", "Срабатывания"), shift.trips, lambda trips: tell_alarms(trips, about, lang), shift.tripped),
        t(
            f"Runs: {shift.runs}, notes: {shift.notes}, refusals: {shift.refused}, trips: {shift.tripped}.",
            f"Запусков: {shift.runs}, заметок: {shift.notes}, отказов: {shift.refused}, срабатываний: {shift.tripped}.",
        )
        + t(f" Downtime: {down}.", f" Простой: {down}."),
        *[t(f"Accepted by {takers}.", f"Смена принята: {takers}.")] * bool(takers),
    ]
