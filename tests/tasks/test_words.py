import pytest

from tests.support.words import converse

SIX = {"deadline": "2026-03-11T18:00:00Z"}
IN_AN_HOUR = {"deadline": "2026-03-11T17:30:00Z"}


@pytest.mark.parametrize(
    ("text", "tool", "args"),
    [
        ("Collect the status of the four groups by 18:00", "CollectStatus", SIX),
        ("could you please gather status reports from all groups by 6 pm?", "CollectStatus", SIX),
        ("I need a status from each of the 4 groups before 18:00", "CollectStatus", SIX),
        ("ask the groups for their status within an hour", "CollectStatus", IN_AN_HOUR),
        ("collect the status of the groups >> by 18:00", "CollectStatus", SIX),
        ("собери статус групп >> к 18:00", "CollectStatus", SIX),
        ("collect status from RF and vacuum by 18:00", "CollectStatus", SIX | {"groups": ["rf", "vacuum"]}),
        ("collect the status of all groups by 18:00, quorum 3", "CollectStatus", SIX | {"completion": "QUORUM(3)"}),
        ("collect status from at least two groups by 18:00", "CollectStatus", SIX | {"completion": "QUORUM(2)"}),
        ('ask all groups about "start-up on Monday" by 18:00', "CollectStatus", SIX | {"goal": "start-up on Monday"}),
        ("Собери статус четырёх групп к 18:00", "CollectStatus", SIX),
        ("собери статусы со всех групп до 18:00", "CollectStatus", SIX),
        ("собери статус по четырем группам к 18 часам", "CollectStatus", SIX),
        ("нужен статус всех групп к 18:00", "CollectStatus", SIX),
        ("опроси группы о «пуске» к 18:00", "CollectStatus", SIX | {"goal": "пуске"}),
        ("опроси группы в течение часа", "CollectStatus", IN_AN_HOUR),
        ("запроси статус у ВЧ и вакуумщиков к 18:00", "CollectStatus", SIX | {"groups": ["rf", "vacuum"]}),
        ("собери статус групп к 18:00, достаточно трёх", "CollectStatus", SIX | {"completion": "QUORUM(3)"}),
        ("show the tasks", "ListTasks", {}),
        ("какие задачи?", "ListTasks", {}),
        ("show task 3", "ShowTask", {"task": 3}),
        ("how is task #3 going?", "ShowTask", {"task": 3}),
        ("что с задачей 3", "ShowTask", {"task": 3}),
        ("show me the drafts", "ShowTask", {}),
        ("show the RF draft", "ShowTask", {}),
        ("покажи черновики", "ShowTask", {}),
        ("cancel task 2", "CancelTask", {"task": 2}),
        ("отмени задачу", "CancelTask", {}),
        ("approve all four drafts", "ApproveDrafts", {}),
        ("утверждаю", "ApproveDrafts", {"just_shown": True}),
        ("approve all", "ApproveDrafts", {}),
        ("approve the RF draft of task 2", "ApproveDrafts", {"task": 2, "groups": ["rf"]}),
        ("утверждаю черновик вакуума", "ApproveDrafts", {"groups": ["vacuum"]}),
        ("mark the magnets draft as at risk", "ReviseDraft", {"group": "magnets", "status": "at_risk"}),
        (
            "RF draft: blocked, KL2 has no spare; help: a crane; ready by Friday",
            "ReviseDraft",
            {"group": "rf", "status": "blocked", "blockers": ["KL2 has no spare"], "help": "a crane"}
            | {"ready_by": "2026-03-13"},
        ),
        (
            "черновик вакуума: под угрозой; течь в секции 2; готовность завтра",
            "ReviseDraft",
            {"group": "vacuum", "status": "at_risk", "blockers": ["течь в секции 2"], "ready_by": "2026-03-12"},
        ),
        ("list the groups", "ListGroups", {}),
    ],
)
def test_understood(registry, text, tool, args):
    (call,) = (heard.call() for heard in converse(registry, *text.split(" >> ")).calls)
    assert (call.tool, {name: value for name, value in call.args.items() if value}) == (tool, args)


@pytest.mark.parametrize(
    "text",
    [
        "don't collect the status of the groups by 18:00",
        "collect the status of the five groups by 18:00",
        "collect the status of the groups",
        "get the vacuum status",
        "не утверждай черновики",
        "who approved the drafts?",
        "should I cancel task 2?",
        "log: RF draft: blocked",
    ],
)
def test_no_task_is_touched(registry, text):
    heard = converse(registry, text)
    assert not heard or all(registry.tool(args.call().tool).agent != "coordinator" for args in heard.calls)
