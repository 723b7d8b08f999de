"""Asking why, asking for the remedy, and asking whether it helped."""

from sava.core.words import numbers
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.analyst import agent
from sava.services.agents.analyst.explaining import ExplainIncident
from sava.services.agents.analyst.remedies import CheckRemedy, RemedyIncident

INCIDENT = Phrases("incident|alarm|инцидент|инцидента|инциденту|инциденте|тревога|тревоги|тревогу|авария|аварии")
WHICH = Phrases("number|no|last|latest|current|open|номер|последний|последнего|текущий|текущего")
IT = Phrases("it|that|this|это|этот|эту|этого|его")
WHY = (
    "why|cause|caused|root cause|how come|explain|analyse|analyze|diagnose|investigate|what went wrong",
    "почему|отчего|причина|из-за чего|объясни|разбери|разберись|проанализируй|в чем дело",
)
ASKING = Phrases(
    "what|what's|whats|is|was|did|do|does|we|have|has|got|get|there|so|but|likely|find|happen|happened|happening",
    "в чем|чем|какая|какова|так|но|была|был|найди|вероятная|случилось|случился|произошло|произошел|возник|сработала",
)
# What has just happened, as against how things work, which the documents answer.
MISHAP = Phrases(
    "beam lost|beam was lost|beam is lost|lost the beam|lose the beam|beam gone|no beam|beam trip|beam tripped",
    "beam drop|beam dropped|orbit move|orbit moved|orbit moving|orbit drifting|orbit jump|it trip",
    "пропал пучок|пучок пропал|нет пучка|потеряли пучок|ушла орбита|орбита ушла|уехала орбита|орбита уехала",
)
FIX = (
    "fix|mend|remedy|apply the fix|apply the remedy|propose a fix|propose a remedy",
    "исправь|устрани|устранить|почини",
)
HELPED = (
    "did it help|did that help|did this help|has it helped|did the fix help|did the fix work|did the remedy help",
    "did the remedy work|did it work|did that work|is it fixed|помогло|помогло ли",
)
WHY_AGAIN, IN_GENERAL, SO = Phrases(*WHY), Phrases("does|do"), Phrases("so|well|ну|как|ли")
OWN = ("ExplainIncident", "RemedyIncident", "CheckRemedy", "Incidents")


def _which(sentence: Sentence) -> tuple[bool, dict[str, int]]:
    """Whether an incident is spoken of, and its number if that is said or was just discussed."""
    named, last = bool(sentence.take(INCIDENT)), sentence.world.focus.call
    latest = named and sentence.take_all(WHICH)
    sentence.drop(*(index for index, token in sentence if named and token.text in "#№"))
    sentence.take_all(IT)
    if named and len(found := numbers.every(sentence)) == 1 and found[0].value == int(found[0].value):
        sentence.drop(*found[0].span)
        return True, {"number": int(found[0].value)}
    if last and last.tool in OWN and not latest:
        return True, {"number": last.args["number"]} if last.args.get("number") else {}
    return named, {}


@agent.hears(*WHY, whole=True)
def hear_why(sentence: Sentence) -> ExplainIncident | None:
    if sentence.take(MISHAP) and sentence.find(IN_GENERAL):
        return None
    sentence.take_all(ASKING)
    sentence.take_all(WHY_AGAIN)
    return ExplainIncident(**_which(sentence)[1])


@agent.hears(*FIX)
def hear_fix(sentence: Sentence) -> RemedyIncident | None:
    spoken_of, which = _which(sentence)
    return RemedyIncident(**which) if spoken_of else None


@agent.hears(*HELPED, whole=True)
def hear_helped(sentence: Sentence) -> CheckRemedy:
    sentence.take_all(SO)
    return CheckRemedy(**_which(sentence)[1])
