"""How people ask after the machine as a whole."""

from sava.core.words import slots
from sava.core.words.manner import asks_how, is_only
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.watchdog import agent
from sava.services.agents.watchdog.incidents import Incidents

MACHINE = Phrases("machine|accelerator|facility|things|машина|установка|ускоритель|комплекс|дела|обстановка")
BY_ITSELF = Phrases("status|sitrep|how are we doing|статус|обстановка|доложи обстановку")
STATE = Phrases(
    "how|how's|status|state|health|healthy|ok|okay|alright|fine|happy|up with|going on|behaving",
    "как|что с|что там с|что на|состояние|статус|в порядке|нормально|жива|себя чувствует|поживает",
)
AROUND = Phrases(
    "what|what's|is|are|show|give|check|overall|general|current|doing|looking|going|running|today|tonight|everything",
    "какой|какое|какая|каково|покажи|дай|проверь|общее|текущее|там|нас|ли|сегодня|вообще",
)


@agent.hears(whole=True)
def hear_state(sentence: Sentence) -> Incidents | None:
    """ "How is the machine?" is answered with what is wrong with it."""
    if is_only(BY_ITSELF, sentence.text.rstrip("?")):
        sentence.unread.clear()
        return Incidents()
    if asks_how(sentence) or not sentence.take_all(STATE):
        return None
    named = sentence.take_all(MACHINE) | bool(slots.lines(sentence))
    sentence.take_all(AROUND)
    return Incidents() if named else None
