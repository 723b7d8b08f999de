"""The words for a practice. "Train" and "practice" are also nouns, so only a known way of asking counts."""

from sava.core.words import slots
from sava.core.words.manner import in_doubt, is_reported
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.trainer import agent
from sava.services.agents.trainer.instructing import PracticeProgress
from sava.services.agents.trainer.training import EndPractice, PracticeDebrief, PracticeHint, Train

VERBS = (
    "practise|practice|practising|practicing|train|rehearse|drill|exercise|quiz me|test me|coach me|teach me",
    "test my skills|test my knowledge|try it on the twin|try things on the twin|play with the twin",
    "проверь мои знания|попробовать на двойнике|поиграть с двойником",
    "потренироваться|тренироваться|потренируемся|потренируюсь|тренируемся|потренируй|тренируй|натренируй|потренировать",
    "попрактиковаться|практиковаться|попрактикуемся|поупражняться|поупражняемся|отработать|отработаем|поучиться",
    "порепетировать|проэкзаменуй|погоняй меня|обучи|научи меня",
)
NOUNS = (
    "practice|training|drill|exercise|scenario|lesson|sandbox|simulator|trainer|tutorial",
    "тренировка|тренировку|тренировок|тренировочный|тренажер|тренинг|практика|практику|обучение|учение|учебный|учебную",
    "упражнение|сценарий|сценарии|сценариев|урок|песочница|песочницу|симулятор|занятие",
)
PRACTICE = Phrases(*VERBS, *NOUNS)
ASKING = Phrases(
    "i|i'd|we|am|i'm|want|wanna|would|like|love|need|can|could|may|let|let's|lets|you|do|some|get|have|give|go|into",
    "start|begin|run|launch|open|enter|switch|turn|set up|up|put|take|try|ready|new|another|one|more|quick|short",
    "little|bit|session|mode|operator|safe|private|own|twin|myself|skills|first|again|trainee|here",
    "is there|somewhere|where|hands on|hands-on|task|so|simulate",
    "я|мы|хочу|хочется|хотел|хотела|бы|можно|могу|мне|меня|нас|ли|начни|начать|начнем|начинаем|запусти|запустить|включи",
    "включить|открой|открыть|перейди|перейти|переключи|войти|проведи|провести|устрой|дай|дайте|пройти|пройдем|готов",
    "нужна|нужен|режим|новый|новую|немного|немножко|чуть|один|одну|оператора|двойнике|двойник|задание|задачу|сессию|снова|где",
    "новичок|стажер|сначала|себя",
)
ABOUT = Phrases("about|how to|finding|doing|handling|dealing with|про|о|об|теме|тему")
NEXT, RANDOM = Phrases("next|следующий|следующую|следующее"), Phrases("random|any|случайный|случайную|любой|любую")
SEED = Phrases("seed|variant|вариант|сид")
NOT_ASKED = Phrases("not|don't|dont|never|no|best|good|common|bunch|pulse|не|нет|нельзя")


@agent.hears(*VERBS, *NOUNS, whole=True)
def hear_train(sentence: Sentence) -> Train | None:
    at = next(index for index in range(len(sentence.tokens)) if index not in sentence.unread)
    word, doubt = sentence.tokens[at], in_doubt(sentence.only(i for i, _ in sentence if i < at))
    if is_reported(word) or sentence.find(NOT_ASKED):
        return None
    facts: dict[str, str | int] = {}
    if (seed := sentence.find(SEED)) and sentence.word(seed.stop).isdecimal():
        facts["seed"] = int(sentence.word(seed.stop))
        sentence.drop(*seed, seed.stop)
    for name, phrases in (("next", NEXT), ("random", RANDOM)):
        if sentence.take(phrases):
            facts["scenario"] = name
    asked = bool(sentence.idle or any(span.start < at for span in sentence.find_all(ASKING)))
    for phrases in (PRACTICE, ASKING, ABOUT):
        sentence.take_all(phrases)
    if topic := sentence.leftover():
        # "Train length" and "training is at ten" ask for nothing, and "stop the practice" is another rule's.
        begins = at == 0 and (word.word not in ("train", "training") or sentence.word(1) in ("", "on", "me"))
        ends = at == len(sentence.tokens) - 1 and word.word in ("drill", "exercise", "scenario")
        begins |= ends and "?" not in sentence.text
        before = [token for token in topic if token.start < word.start]
        told = sentence.find(TOLD) or (not before and is_reported(topic[0]) and sentence.gap(at + 1) != ":")
        if (doubt and before) or told or not (asked or begins) or len(topic) > 8 or _is_other(sentence, bool(before)):
            return None
        facts["scenario"] = " ".join(token.text for token in topic)
        # A verb leaves no doubt of the wish, whereas "open the training manual" may be about a document.
        after = sentence.tokens[at - 1].word if at else ""
        if after in ("to", "me", "i", "let's", "lets") or word.word.endswith(("ться", "мся")):
            facts["or_free"] = True
        sentence.rest()
    return Train.model_validate(facts)


TOLD = slots.phrases("is|was|are|were|will|has|tomorrow|yesterday|был|была|было|будет|завтра|вчера")
END = (
    "end|finish|stop|quit|exit|leave|close|cancel|abort|enough|turn off|switch off|get me out|out of|done with",
    "закончи|закончить|закончим|заканчиваем|заверши|завершить|останови|остановить|прекрати|прекратить|прерви|прервать",
    "выйти|выйди|выход|выхожу|хватит|конец|стоп|отмени|отменить|выключи|закрой|закрыть|покинуть",
)
LIST = (
    "progress|results|scores|score|grades|list|which|what|available",
    "прогресс|успехи|результаты|баллы|оценки|список|какие|доступные",
)
OTHERS = Phrases(*END, *LIST, "log|note|запиши|отметь|журнал")


def _is_other(sentence: Sentence, before: bool) -> bool:
    return before and sentence.find(OTHERS) is not None


@agent.hears(*END, whole=True)
def hear_end(sentence: Sentence) -> EndPractice | None:
    if not sentence.take_all(PRACTICE) or ("?" in sentence.text and not sentence.idle):
        return None
    sentence.take_all(slots.phrases("i|i'm|am|this|session|mode|from|я|из|режим|режима|эту"))
    return EndPractice()


@agent.hears(
    "back to the real machine|back to the machine|return to the real machine|return to the machine|back to real",
    "вернуться к машине|вернись к машине|вернуться к реальной машине|вернись к реальной машине",
    "вернуться на реальную машину|верни меня на реальную машину",
    whole=True,
)
def hear_back(sentence: Sentence) -> EndPractice | None:
    sentence.take_all(slots.phrases("go|take|switch"))
    return None if "?" in sentence.text and not sentence.idle else EndPractice()


@agent.hears(
    "hint|clue|i'm stuck|i am stuck|подсказка|подсказку|намек|намекни|я застрял|я застряла|я в тупике", whole=True
)
def hear_hint(sentence: Sentence) -> PracticeHint:
    sentence.take_all(
        slots.phrases("give|another|next|one|more|any|i|can|get|have|need|hint|дай|дайте|можно|нужна|одну")
    )
    sentence.take_all(NEXT)
    return PracticeHint()


@agent.hears(
    "debrief|grade me|grade it|grade my work|score me|check my work|how did i do|i'm done|i am done|i've finished",
    "i have finished|i'm finished|did i pass",
    "разбор|оцени меня|оцени мою работу|проверь меня|я закончил|я закончила|как я справился|как я справилась|я сдал",
    whole=True,
)
def hear_debrief(sentence: Sentence) -> PracticeDebrief | EndPractice:
    if sentence.find(slots.phrases("with")) and sentence.take_all(PRACTICE):
        return EndPractice()
    sentence.take_all(slots.phrases("give|show|grade me|дай|покажи|сделай|проведи|полетов|оцени меня"))
    sentence.take_all(PRACTICE)
    return PracticeDebrief()


@agent.hears(*LIST, "scenarios|сценарии", whole=True)
def hear_progress(sentence: Sentence) -> PracticeProgress | None:
    words = {token.word for token in sentence.tokens}
    everyone = sentence.take_all(slots.phrases("everyone|everyone's|trainees|trainees'|стажеров|стажеры|всех"))
    own = words & {"my", "мой", "мои"} and words & {
        "progress",
        "scores",
        "grades",
        "прогресс",
        "успехи",
        "баллы",
        "оценки",
    }
    if not (sentence.take_all(PRACTICE) or own or everyone or words & {"scenarios", "сценарии"}):
        return None
    if words & {"scenario", "сценарий"} and Phrases(*LIST).find(sentence.tokens) is None:
        return None
    sentence.take_all(
        slots.phrases("|".join(LIST) + "|show|is|are|there|how|what's|can|i|do|you|have|покажи|есть|мой|мои|какой")
    )
    return PracticeProgress(everyone=True) if everyone else PracticeProgress()
