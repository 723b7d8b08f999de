"""Logbook entries in words. What a person claimed is always set apart from what SAVA measured."""

from collections.abc import Callable, Sequence
from datetime import datetime

from sava.core.channels import Reading, show
from sava.core.facility import About
from sava.core.outcomes import changes_table
from sava.core.reply import Block, Table, table
from sava.core.values import Lang, Text
from sava.projections.alarms import Alarm
from sava.projections.logbook import Entry
from sava.projections.olog import Mirrored
from sava.projections.setpoints import Changed

LONGEST_IN_A_LIST = 400
SHORT = "%m-%d %H:%M"
KINDS = {
    "action": Text(en="measured", ru="измерено"),
    "note": Text(en="claimed", ru="со слов"),
    "handover": Text(en="handover", ru="приёмка"),
}
OUTSIDE = Text(en="outside SAVA", ru="вне SAVA")


def picker(lang: Lang) -> Callable[[str, str], str]:
    return lambda en, ru: ru if lang == "ru" else en


def numbered(numbers: Sequence[int]) -> str:
    return ", ".join(f"#{number}" for number in numbers[-10:])


def remarks(entry: Entry, about: About, lang: Lang) -> list[str]:
    t, asked = picker(lang), entry.asked_by and entry.asked_by != entry.operator
    written = about.clock(entry.at, SHORT)
    said = (
        (entry.corrected_by, t("CORRECTED in", "ИСПРАВЛЕНО в"), numbered(entry.corrected_by)),
        (entry.corrects, t("corrects", "исправляет"), f"#{entry.corrects}"),
        (entry.reply_to, t("reply to", "ответ на"), f"#{entry.reply_to}"),
        (entry.replies, t("replies:", "ответы:"), numbered(entry.replies)),
        (entry.happened_at != entry.at, t("written", "записано"), written),
        (asked, t("asked for by", "по запросу"), entry.asked_by),
    )
    return [f"{words} {what}" for given, words, what in said if given]


def tell_entries(found: Sequence[Entry], about: About, lang: Lang = "en", *, kinds: bool = True) -> Table:
    def row(entry: Entry) -> tuple[str, ...]:
        text, notes = " ".join(entry.text.split()), remarks(entry, about, lang)
        notes += [picker(lang)("not in Olog", "нет в Olog")] * bool(entry.olog and entry.olog.problem)
        told = [text if len(text) <= LONGEST_IN_A_LIST else f"{text[:LONGEST_IN_A_LIST]}…"]
        told += (f"#{tag}" for tag in entry.tags if f"#{tag}" not in text.lower())
        told += (*(f"[{file.name}]" for file in entry.files), *[f"({'; '.join(notes)})"] * bool(notes))
        head = f"#{entry.number}", about.clock(entry.happened_at), entry.operator, entry.subsystem
        return *head, *[KINDS[entry.kind](lang)] * kinds, " ".join(told)

    return table((), map(row, found))


def tell_measured(measured: Sequence[Reading], at: datetime, about: About, lang: Lang) -> list[Block]:
    if not measured:
        return []
    t, clock = picker(lang), about.clock(at, "%H:%M:%S")
    rows = ((reading.pv, reading.show(lang) or t("no data", "нет данных")) for reading in measured)
    return [t(f"Measured by SAVA at {clock}:", f"Измерено SAVA в {clock}:"), table((), rows)]


def tell_olog(state: Mirrored, lang: Lang) -> str:
    t, cause = picker(lang), f" {state.problem(lang)}" if state.problem else ""
    if state.state == "published":
        return t(f"Published to Olog as {state.id}.", f"Опубликована в Olog под номером {state.id}.")
    return t(
        f"Not confirmed as published to Olog.{cause} It is kept in SAVA, which goes on trying.",
        f"Публикация в Olog не подтверждена.{cause} Запись сохранена в SAVA, попытки продолжаются.",
    )


def tell_entry(entry: Entry, about: About, lang: Lang) -> list[Block]:
    t = picker(lang)
    head = f"#{entry.number}", about.clock(entry.happened_at), entry.operator, entry.subsystem
    blocks: list[Block] = ["  ".join((*head, *(f"#{tag}" for tag in entry.tags), *remarks(entry, about, lang)))]
    if entry.kind == "note":
        blocks.append(t(f"Claimed by {entry.operator}:", f"Со слов {entry.operator}:"))
    blocks.append(entry.text)
    if entry.kind == "action":
        who = ", ".join(entry.confirmed_by)
        en = f"Run {entry.run}, confirmed by {who}. Writes: {entry.writes}."
        blocks.append(t(en, f"Запуск {entry.run}, подтверждение: {who}. Записей: {entry.writes}."))
    if entry.channels:
        blocks.append(changes_table(entry.channels, lang))
    blocks += [*entry.files, *tell_measured(entry.measured, entry.happened_at, about, lang)]
    return [*blocks, tell_olog(entry.olog, lang)] if entry.olog else blocks


def tell_changes(changes: Sequence[Changed], about: About, lang: Lang) -> Table:
    def row(c: Changed) -> tuple[str, ...]:
        move = f"{show(c.start)} → {show(c.to, c.units, lang)}" + f" ({c.times}×)" * (c.times > 1)
        who = OUTSIDE(lang) if c.outside else c.asked_by or "?"
        return about.clock(c.at), c.pv, move, who, ", ".join(c.confirmed_by) or "—", f"#{c.entry}" if c.entry else ""

    header = picker(lang)("When|Channel|Change|Asked by|Confirmed by|", "Когда|Канал|Изменение|Запрос|Подтверждение|")
    return table(header.split("|"), map(row, changes))


def tell_length(seconds: float, lang: Lang) -> str:
    t, (hours, minutes) = picker(lang), divmod(round(seconds / 60), 60)
    if seconds < 90:
        return f"{seconds:.0f} {t('s', 'с')}"
    return f"{hours} {t('h', 'ч')} " * (hours > 0) + f"{minutes} {t('min', 'мин')}"


def tell_alarms(found: Sequence[Alarm], about: About, lang: Lang) -> Table:
    def row(alarm: Alarm) -> tuple[str, ...]:
        ended = alarm.ended_at and tell_length((alarm.ended_at - alarm.began_at).total_seconds(), lang)
        incident = t(f"incident {alarm.incident}", f"инцидент {alarm.incident}")
        what = f"{alarm.pv} {t(alarm.text, alarm.text_ru)}"
        return about.clock(alarm.began_at), incident, ended or t("goes on", "длится"), what

    t = picker(lang)
    return table((), map(row, found))
