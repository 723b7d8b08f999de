"""Everyday turns of speech, and the plain words that rules know. Tried only when a sentence was not understood."""

import re
from functools import cache

from sava.core.words.sentence import Phrases, Sentence

_ROUGH = r"процент\w*|градус\w*|мрад|мм|вольт\w*|ампер\w*|минут\w*|час\w*"
_ADD = r"поставь|выставь|задай|сделай|установи|закрой|открой|выключи|включи|обнули|верни"
# In order: a later line sees what an earlier one wrote. None may remove a negation, a condition, a time or a value.
_IDIOMS = (
    # Words that soften a request.
    (r"(?:when|whenever|if) you(?: get| have|'ve got) a (?:chance|moment|minute|sec|second)|when you're ready", ""),
    (r"for (?:now|the moment|the time being|starters)|just in case|to be (?:safe|on the safe side)|while you're at it", ""),
    (r"if you (?:would|could|please)|if that's ok(?:ay)?|be a (?:dear|pal) and|you know|mate|buddy|after all", ""),
    (r"an? (?:notch|hair|smidge|smidgen|wee bit|little bit|tiny bit)|all the way|gently|carefully|a total of", ""),
    (r"на всякий(?: случай| пожарный)?|для начала|пока что|как (?:будет (?:время|минутка)|сможешь)|будь другом", ""),
    (r"(?:вс[её]|давай)[- ]таки|заодно|уже|уж|наконец|пожалуй|дружище|аккуратн\w+|слегка|чуток|чутка|немножко|малость", ""),
    (rf"({_ADD})(те|-ка)? пока", r"\1"),
    (r"^(?:nope|nah|no|actually|wait|right then|нет|не-а|неа|погоди|стоп|слышь|значит так|в общем|вот|смотри),", ""),
    (r"(?:не )?(?:подскажешь|подскажете|скажешь|покажешь|глянешь|посмотришь|напомнишь)(?: ли)?|не (?:знаешь|в курсе)", "покажи"),
    (r"можно(?: мне| нам)?(?= (?:\w+ ){0,3}(?:глянуть|взглянуть|посмотреть|узнать|увидеть))", ""),
    (r"(?:do|would) you (?:happen to )?know|i was wondering|(?:can|could|may) (?:i|we) (?:get|have|see)(?!.*\d\.\d)", "show"),
    # Orders.
    (r"(?:needs?|has|have) to (?:go|come|move)(?= (?:back |up |down )?(?:to|by) )", "go"),
    (r"^((?:\w+,? ){0,2})let'?s (?:have|use|do|run)(?= .* (?:at|on|for) )", r"\1set"),
    (r"(up|down) ?,(?= (?:to|by) )", r"\1"),
    (r"(?:надо|нужно)(?: бы)?(?= (?:\S+ ){0,4}\w+(?:ть|ти)\b)", ""),
    (r"^((?:\S+ ){1,3})бы(?= (?:\S+ ){0,3}\w+(?:ить|ять)\b)(?<!я бы)(?<!мы бы)(?<!ты бы)(?<!ли бы)(?<!то бы)", r"\1"),
    (r"увести|уведи|вывести|загнать|вогнать|довести|скрути|выкрутить|закинуть|вбить", "поставь"),
    (r"подкинуть|накинуть|докинуть|приподнять|подтяни|подтянуть|задери", "подними"),
    (r"скинуть|сбавить|приспустить|прибери|прижми|придуши", "опусти"),
    (rf"({_ROUGH}) (на|до|за) ([-+]?\d[\d.,]*|[а-я]+)", r"\2 \3 \1"),  # «процентов на 10» is "by about 10%"
    (r"вдвое", "в 2 раза"),
    (r"втрое", "в 3 раза"),
    (r"(?:cut|reduce|lower|drop) (.{1,60}) (?:in|by) half", r"halve \1"),
    (r"back (.{1,40}) off(?= by| \d)", r"lower \1"),
    (r"(?:fire|start) up|bring back online", "turn on"),
    (r"take (.{1,40}) (?:offline|off line)", r"turn off \1"),
    (r"(?:bring|put) (.{1,40}?)(?: back)? (?:online|on line)", r"turn on \1"),
    (r"scratch that|back (?:that|it) out|(?:move|turn|switch|bring) (?:it|that) back(?: to)?(?: where it was)?$", "undo"),
    (r"(?:to )?(?:where|what|how) (?:it was|they were)(?: before)?", "as it was"),
    (r"отыграй(?: назад| обратно)?|отмотай(?: назад)?|возвращай как было|откатывай|давай обратно", "верни"),
    # Being told later.
    (r"(?:drop|send|shoot) (?:me|us) a (?:line|note|message|text|ping)|give (?:me|us) a (?:nudge|buzz|call|yell)", "notify me"),
    (r"holler|yell|buzz|nudge(?= me)|poke(?= me)", "notify"),
    (r"крикни|кричи|шумни|дерни|дёрни|толкни|позови|звякни|стукни|отпишись|черкни", "сообщи"),
    (r"the (?:moment|minute|second)(?= \w)|any ?time", "when"),
)  # fmt: skip

# A request to look means the same without these. An order may not, so they never count as understood in one.
SMALL = Phrases(
    "i|i'm|i've|i'd|we|we're|we've|you|your|it's|that's|there|there's|here|is|are|am|be|being|been|do|does|doing|have",
    "has|got|getting|giving|putting out|producing|delivering|making|seeing|end up|ended up|coming|come|running|going",
    "actually|really|exactly|roughly|about|around|approximately|basically|anyway|ever|even|yet|already|still|currently",
    "some|any|anything|kind of|sort of|at all|by any chance|so far|these days|quick|little|bit|again|else|good|guys",
    "over there|out|up|like|that|this|those|these|know|think|need|want|see|look|tell|show|give|check|whole|overall",
    "я|мы|ты|вы|нас|вас|меня|тебя|там|тут|здесь|вот|вон|ну|же|ли|бы|то|нибудь|либо|это|этот|вообще|собственно|вроде",
    "уже|пока|примерно|приблизительно|точно|именно|случайно|часом|хоть|вдруг|нынче|так|такой|какой|какие|что|есть|себя",
    "идет|дает|выдает|получается|выходит|вышло|видно|видим|имеем|держит|покажи|скажи|подскажи|глянь|посмотри|дай|хочу",
    "целом|общем|итоге|факту|быстро|коротко|нужно|надо|интересно",
)


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(rf"(?<![\w:-])(?:{idiom})(?![\w:-])", re.IGNORECASE), plain) for idiom, plain in _IDIOMS]


def plainer(sentence: Sentence) -> Sentence | None:
    """The sentence in plain words, if it has an idiom. Text in quotes is a value, and must stay as it is."""
    if any(token.kind == "quoted" for token in sentence.tokens):
        return None
    text = typed = " ".join(sentence.text.replace("’", "'").split())
    for idiom, plain in _patterns():
        text = " ".join(idiom.sub(plain, text).split())
    return None if text == typed else Sentence.of(text.strip(" ,"), sentence.lang, sentence.world)
