import pytest

from tests.support.words import converse

X, Y, PK3, CL3 = "BI-LA3:PK5-fastAvX:Mea", "BI-LA3:PK5-fastAvY:Mea", "BI-LA1:PK3-fastAvX:Mea", "MG-LA1:CL3:HKICK"
MIDNIGHT, HOUR_AGO, YESTERDAY = "2026-03-11T00:00:00Z", "2026-03-11T15:30:00Z", "2026-03-10T00:00:00Z"
AT, NOW = "2026-03-11T14:05:00Z", "2026-03-11T16:30:00Z"
HEARD = {
    "statistics of PK5 x for the last hour": ("GetStatistics", {"pvs": [X], "start": HOUR_AGO}),
    "what is the median of PK5 x today?": ("GetStatistics", {"pvs": [X], "start": MIDNIGHT}),
    "mean and standard deviation of PK5": ("GetStatistics", {"pvs": [X, Y]}),
    "построй гистограмму ПК5 по x за час": ("GetStatistics", {"pvs": [X], "start": HOUR_AGO}),
    "how fast is PK5 x drifting?": ("FitTrend", {"pvs": [X]}),
    "is there a trend in PK5 y since midnight?": ("FitTrend", {"pvs": [Y], "start": MIDNIGHT}),
    "с какой скоростью уходит PK5 по x?": ("FitTrend", {"pvs": [X]}),
    "show the power spectrum of PK5 x": ("GetSpectrum", {"pvs": [X]}),
    "is PK5 x oscillating?": ("GetSpectrum", {"pvs": [X]}),
    "покажи спектр PK5 по y за последний час": ("GetSpectrum", {"pvs": [Y], "start": HOUR_AGO}),
    "plot PK5 x today >> spectrum of that": ("GetSpectrum", {"pvs": [X], "start": MIDNIGHT}),
    "spectrum of PK5 x today >> and in y?": ("GetSpectrum", {"pvs": [Y], "start": MIDNIGHT}),
    "спектр PK5 по x >> а за сегодня?": ("GetSpectrum", {"pvs": [X], "start": MIDNIGHT}),
    "what moves with PK5 x?": ("Correlate", {"pv": X}),
    "which channels correlate with PK5 x over the last hour?": ("Correlate", {"pv": X, "start": HOUR_AGO}),
    "correlate PK5 x with CL3 HKICK today": ("Correlate", {"pv": X, "against": [CL3], "start": MIDNIGHT}),
    "is PK5 x correlated with PK3 x?": ("Correlate", {"pv": X, "against": [PK3]}),
    "does PK5 x move with PK3 x?": ("Correlate", {"pv": X, "against": [PK3]}),
    "correlation between PK5 x and PK5 y": ("Correlate", {"pv": X, "against": [Y]}),
    "what correlates with PK5 x with a lag of up to 2 minutes": ("Correlate", {"pv": X, "lag_s": 120}),
    "с чем коррелирует PK5 по x?": ("Correlate", {"pv": X}),
    "корреляция между PK5 x и CL3 HKICK за час": ("Correlate", {"pv": X, "against": [CL3], "start": HOUR_AGO}),
    "compare PK5 x before and after 14:05": ("CompareBeforeAfter", {"pvs": [X], "at": AT}),
    "compare PK5 x 5 minutes before and after entry 3": (
        "CompareBeforeAfter",
        {"pvs": [X], "entry": 3, "window_s": 300},
    ),
    "dump PK5 x for today to csv": (
        "ExportData",
        {"dataset": "samples", "format": "csv", "pvs": [X], "start": MIDNIGHT},
    ),
    "выгрузи PK5 x в эксель": ("ExportData", {"dataset": "samples", "format": "csv", "pvs": [X]}),
    "what changed after 14:05?": ("CompareBeforeAfter", {"at": AT}),
    "сравни PK5 по x до и после 14:05": ("CompareBeforeAfter", {"pvs": [X], "at": AT}),
    "что изменилось после записи №3": ("CompareBeforeAfter", {"entry": 3}),
    "compare PK5 x today with yesterday": (
        "CompareBeforeAfter",
        {"pvs": [X], "ranges": [YESTERDAY, MIDNIGHT, MIDNIGHT, NOW]},
    ),
    "сравни PK5 x вчера и сегодня": (
        "CompareBeforeAfter",
        {"pvs": [X], "ranges": [YESTERDAY, MIDNIGHT, MIDNIGHT, NOW]},
    ),
    "where is the peak of the last scan?": ("AnalyseScan", {}),
    "compare scans 4 and 2": ("AnalyseScan", {"entry": 4, "other": 2}),
    "проанализируй скан №4": ("AnalyseScan", {"entry": 4}),
    "how many refusals by operator today?": (
        "CountRecords",
        {"dataset": "refusals", "by": "operator", "start": MIDNIGHT},
    ),
    "записи журнала по подсистемам": ("CountRecords", {"dataset": "entries", "by": "subsystem"}),
    "compare alarms before and after 14:05": ("CountRecords", {"dataset": "alarms", "split": AT}),
    "export PK5 x for the last hour as parquet": (
        "ExportData",
        {"dataset": "samples", "pvs": [X], "start": HOUR_AGO, "format": "parquet"},
    ),
    "выгрузи изменения уставок за сегодня": (
        "ExportData",
        {"dataset": "setpoints", "start": MIDNIGHT, "format": "csv"},
    ),
    "отчёт за смену для печати": ("ShiftReport", {}),
    "printable report": ("ShiftReport", {}),
    "shift report as HTML": ("ShiftReport", {}),
    "printable report for yesterday": ("ShiftReport", {"start": YESTERDAY, "end": MIDNIGHT}),
    "make a report on incident 3": ("IncidentReport", {"number": 3}),
    "составь отчёт по инциденту №3": ("IncidentReport", {"number": 3}),
    'write a study report "Orbit jitter"': ("StudyReport", {"title": "Orbit jitter"}),
    "отчёт по PK5 x за последний час": ("StudyReport", {"pvs": [X], "start": HOUR_AGO}),
}


def calls(registry, text):
    heard = converse(registry, *text.split(" >> "))
    return [(call.tool, call.args) for call in (args.call() for args in (heard.calls if heard else ()))]


@pytest.mark.parametrize("text", HEARD)
def test_a_request_is_heard(registry, text):
    assert calls(registry, text) == [HEARD[text]]


def test_every_example_leads_to_its_tool(registry):
    for tool in registry.agents["researcher"].tools:
        for words in (tool.example.en, tool.example.ru):
            assert [name for name, _ in calls(registry, words)] == [tool.name], words


@pytest.mark.parametrize(
    "text",
    [
        "shift report please",
        "отчёт за прошлую смену",
        "plot PK5 x today",
        "compare PK3 x and PK4 x",
        "what is a power spectrum?",
        "how do I export the logbook?",
        "read the spectrometer",
        "что показывает спектрометр?",
        "note: PK5 x correlates with the cooling water",
        "scan CL1 HKICK from -0.1 to 0.1 against PK5 x",
        "spectrum of the moon",
        "how fast can the klystron be reset?",
        "show the logbook",
        "report an incident",
    ],
)
def test_other_requests_are_left_alone(registry, text):
    assert not [name for name, _ in calls(registry, text) if registry.tool(name).agent == "researcher"]
