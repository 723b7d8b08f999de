"""How people ask for counts, files and reports."""

from typing import Any

from sava.core.datasets import Dataset
from sava.core.values import Unclear
from sava.core.words import past, saved, slots
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.researcher import agent
from sava.services.agents.researcher.records import CountRecords, ExportData
from sava.services.agents.researcher.reporting import IncidentReport, ShiftReport, StudyReport
from sava.services.agents.researcher.words import COMPARE, SCAN, SIDES, channels_in, range_in

INCIDENT = Phrases("incident|инцидент|инцидентов|инцидентам")
DATASETS: dict[Dataset, Phrases] = {
    "setpoints": Phrases("setpoint changes|changes of setpoints|setpoints|writes|изменения уставок|уставок|уставки"),
    "entries": Phrases("logbook entries|log entries|entries|logbook|log|записи журнала|записи|записей|журнал"),
    "refusals": Phrases("refusals|отказы|отказов"),
    "alarms": Phrases("alarms|anomalies|тревоги|тревог|алармы|алармов|аномалии"),
    "incidents": INCIDENT,
    "scans": SCAN,
}
GROUPS = {
    name: Phrases(*(f"{by} {noun}" for by in ("by", "per", "each", "по") for noun in nouns.split("|")), more)
    for name, nouns, more in (
        ("hour", "hour|часам", "в час"),
        ("day", "day|дням|суткам", "daily|в день|в сутки"),
        ("week", "week|неделям", "в неделю"),
        ("operator", "operator|person|author|операторам|людям|авторам", ""),
        ("subsystem", "subsystem|system|подсистемам|системам", ""),
        ("pv", "channel|pv|каналам", ""),
        ("kind", "kind|type|видам|типам", ""),
        ("outcome", "outcome|исходам", ""),
        ("severity", "severity|важности|серьезности", ""),
        ("code", "reason|code|причинам|кодам", ""),
    )
}
COUNT = Phrases("how many|count|number of|statistics|stats|сколько|число|количество|посчитай|статистика", COMPARE)
EXPORT = "export|csv|parquet|excel|spreadsheet|выгрузи|выгрузить|выгрузка|экспорт|экспортируй|паркет|эксель|экселе"
AS_FILE = Phrases(
    EXPORT,
    "as|into|file|save|download|dump|history|samples|whole",
    "файл|сохрани|скачай|скинь|таблицу|история|отсчеты|весь|виде",
)
REPORT = "report|write up|post mortem|postmortem|отчет|отчета|отчетом|рапорт"
PRINTED = Phrases(
    "html|printable|print|printing|pdf|file|with plots|with graphs|full|download",
    "для печати|печатный|распечатай|напечатай|файл|файлом|с графиками|полный|скачать",
)
SHIFT = Phrases("shift|handover|смена|смену|сменный")
PRESENT_SHIFT = Phrases("за смену")
A_NEW_ONE = Phrases("an incident|new incident")
STUDY = Phrases(
    "study|research|analysis|analyses|experiment|measurements|findings|results",
    "исследование|исследовании|исследованию|анализ|эксперимент|измерения|результаты",
)
MAKING = Phrases(
    "make|write|prepare|generate|create|build|produce|save|as|about|this|current|these",
    "сделай|составь|подготовь|сформируй|напиши|оформи|собери|сохрани|о|об|про|виде|этому|этой|моему|текущую",
)


def _dataset(sentence: Sentence) -> Dataset | None:
    return next((name for name, words in DATASETS.items() if sentence.take_all(words)), None)


@agent.hears(whole=True)
def hear_count(sentence: Sentence) -> CountRecords | None:
    if not any(sentence.find(words) for words in DATASETS.values()):
        return None
    by, sides = slots.choices(sentence, GROUPS), sentence.take(slots.phrases(*SIDES))
    statistics = sentence.find(slots.phrases("statistics|stats|статистика"))
    sentence.take_all(COUNT)
    facts: dict[str, Any] = {"split": at} if sides and (at := slots.moment(sentence)) else {}
    if not (len(by) == 1 or facts or statistics) or not (dataset := _dataset(sentence)):
        return None
    facts |= range_in(sentence) | ({"by": by[0]} if by else {})
    return CountRecords(dataset=dataset, **facts | ({"pvs": pvs} if (pvs := channels_in(sentence)) else {}))


@agent.hears(EXPORT, whole=True)
def hear_export(sentence: Sentence) -> ExportData | None:
    parquet = any(token.word.startswith(("parquet", "паркет")) for token in sentence.tokens)
    sentence.take_all(AS_FILE)
    facts: dict[str, Any] = range_in(sentence) | {"format": "parquet" if parquet else "csv"}
    dataset, pvs = _dataset(sentence), channels_in(sentence)
    if sentence.leftover():
        return None
    if not (dataset or pvs):
        raise Unclear(
            "which",
            en="Export what: the logbook, setpoint changes, refusals, alarms, incidents, scans, or a channel?",
            ru="Что выгрузить: журнал, изменения уставок, отказы, тревоги, инциденты, сканы или канал?",
        )
    return ExportData(dataset=dataset or "samples", **facts | ({"pvs": pvs} if pvs else {}))


@agent.hears(REPORT, whole=True)
def hear_report(sentence: Sentence) -> ShiftReport | IncidentReport | StudyReport | None:
    if sentence.find(A_NEW_ONE):
        return None
    numbers, shift = saved.numbered(sentence, INCIDENT), sentence.find(SHIFT)
    sentence.take(PRESENT_SHIFT)
    printed, incident = sentence.take_all(PRINTED), sentence.take_all(INCIDENT)
    when = range_in(sentence) if slots.period(sentence.copy()) or not shift else {}
    study, titles = sentence.take_all(STUDY), [(i, token.text[1:-1]) for i, token in sentence if token.kind == "quoted"]
    for words in (MAKING, past.ASKING, SHIFT):
        sentence.take_all(words)
    if numbers or incident:
        sentence.take_all(saved.LATEST)
        return IncidentReport(number=numbers[0][1]) if numbers else IncidentReport()
    sentence.drop(*(index for index, _ in titles[:1]))
    pvs = channels_in(sentence)
    if study or titles or (pvs and (printed or when)):
        return StudyReport(**when | ({"pvs": pvs} if pvs else {}) | ({"title": titles[0][1]} if titles else {}))
    return ShiftReport(**when) if printed else None
