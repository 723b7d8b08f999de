import pytest

from sava.services.agents.trainer import library
from tests.support.words import converse

SAID = {
    "Train": """I want to practise|I want to practice|I'd like to practice|let me practise|can I practise?|practice
    let's train|start training|start a training session|training mode|I need some practice|train me|give me an exercise
    I'm new here, can I practise somewhere safe?|could you set up a drill for me?|open the simulator|quiz me
    I want to practice on the twin|switch to practice mode|I would like some training please|run a training scenario
    хочу потренироваться|давай потренируемся|можно потренироваться?|начни тренировку|тренировка|режим тренировки
    хочу попрактиковаться|запусти тренажёр|включи учебный режим|я новичок, хочу поупражняться|дай учебное задание
    хочу пройти обучение|потренируй меня|хотел бы потренироваться на двойнике|устрой мне тренировку|режим обучения
    проверь мои знания|hands-on training please|give me a practice task|хочу потренироватся|I want to pracitce""",
    "Train orbit-error": """I want to practise orbit correction|let me practice correcting the orbit
    train me on steering|start the orbit scenario|хочу потренироваться в коррекции орбиты
    тренировка: ошибка орбиты|Practise: Orbit error
    хочу потренироваться корректировать орбиту|teach me to correct the orbit|can I practice orbit correction?""",
    "Train klystron-trip": """practise a klystron trip|give me a klystron trip drill|run the klystron-trip scenario
    давай отработаем отключение клистрона|запусти сценарий с клистроном|practice recovering from a klystron trip""",
    "Train stuck-pickup": "practise finding a stuck BPM|хочу потренироваться искать зависший пикап",
    "Train emittance": "I'd like to practise measuring the emittance|тренировка по измерению эмиттанса",
    "Train vacuum-leak": "vacuum leak drill|отработать вакуумную течь",
    "Train lost-beam": "practise beam loss|Тренировка: Пропал пучок",
    "Train next": "next scenario|следующий сценарий",
    "Train random": "give me a random scenario|запусти любой сценарий",
    "EndPractice": """end the practice|stop training|exit practice mode|I'm done with the practice|quit the simulator
    back to the real machine|закончить тренировку|хватит тренироваться|выйти из тренировки|останови тренировку""",
    "PracticeHint": "hint|give me a hint|I'm stuck|another hint please|подсказка|дай подсказку|можно подсказку?",
    "PracticeDebrief": "grade me|I'm done|how did I do?|debrief|оцени меня|я закончил|разбор тренировки",
    "PracticeProgress": """my progress|show my training results|which scenarios are there?|list the scenarios
    мой прогресс|какие есть сценарии?|результаты тренировок|show everyone's training progress""",
    "StopRun": "stop|стоп",
    "ActionRecord": "log: training of the new operator is finished|запиши: тренировка окончена",
    "other": """what is the best practice for orbit correction?|I don't want to practise|не хочу тренироваться
    bunch train length|train length|training is at ten tomorrow|I practised yesterday|тренировка была вчера
    don't end the practice|should I end the practice?|how do I practise?|what is the progress of the scan?
    who did the training?|magnet training curve|read the pulse train charge|what happens in this scenario?""",
}
CASES = [(text.strip(), kind) for kind, texts in SAID.items() for text in texts.replace("\n", "|").split("|")]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_what_is_said_about_a_practice(registry, tmp_path, text, expected):
    heard = converse(registry, text)
    calls = heard.calls if heard and not (heard.ignored and expected != "other") else []
    meant = " ".join(type(args).__name__ for args in calls)
    if meant == "Train" and (topic := calls[0].scenario):
        entry = library.load(tmp_path).find(topic)
        meant += f" {entry.name if entry else topic}"
    if expected == "other":
        assert not meant.startswith(("Train", "Practice", "EndPractice"))
    else:
        assert meant == expected


def test_a_seed_can_be_said(registry):
    (args,) = converse(registry, "practise the klystron trip with seed 7").calls
    assert (args.seed, "klystron" in args.scenario) == (7, True)
