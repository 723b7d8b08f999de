"""Everyday turns of speech, and the plain words that rules know. Tried only when a sentence was not understood."""

import re
from functools import cache

from sava.core.words.sentence import Phrases, Sentence

LONGEST = 300  # characters
_UNIT = r"(?:мега|кило|милли|микро)?(?:процент|градус|радиан|ватт|вольт|ампер|метр|минут|час)\w*|мрад|мкрад|мм|мвт|кв"
_ORDER = r"(?:(?:по|вы)ставь|задай|сделай|установи|(?:за|от)крой|вы?ключи|обнули|верни|подними|опусти)(?:те)?"
_FAILED = r"(?:has |just |is )*(?:tripped|faulted|down)|(?:опять |снова )?(?:выбило|вылетел|отвалился|в блокировке)"
_PLEASE = r"(?:please |(?:can|could) (?:you|we) |now |just )*"
_DONE = "set|changed|put|moved|raised|lowered|increased|reduced|decreased|brought"
_DEVICE = r"[a-zа-я]+ ?\d{1,2}"

# Each is a pattern and what replaces it. None may remove a negation, a condition, a time or a value.
_SOFTENERS = {
    r"for (?:now|the moment|the time being|starters)|just in case|to be (?:safe|on the safe side)|after all": "",
    r"if you (?:would|could|please)|if that's ok(?:ay)?|while you're at it|mate|buddy": "",
    r"an? (?:notch|hair|smidge|smidgen|wee bit|little bit|tiny bit)|all the way|gently|carefully": "",
    r"на всякий(?: случай| пожарный)?|для начала|вс[её][- ]таки|заодно|пожалуй|дружище|аккуратн\w+": "",
    r"слегка|чуток|чутка|немножко|малость|до сих пор|(?:можешь|можете)(?= \w+ть\W*$)": "",
    r"(?:and|then) (?:we'll |let's )?see(?: what happens| how it goes)?(?=\W*$)|temporarily": "",
    r"(?:и|а там) (?:посмотрим|глянем|поглядим)(?:,? что (?:будет|получится))?(?=\W*$)|временно": "",
    r"(?:and|then) (?:let me know|tell me|report back)(?: when (?:it's )?done| the result)?(?=\W*$)": "",
    r"и (?:скажи|доложи|сообщи|отпишись)(?:,? что (?:получилось|вышло)| результат)?(?=\W*$)": "",
    r"(\w+), (?:please|пожалуйста),": r"\1",
    rf"({_ORDER})(?:-ка)? (?:пока(?: что)?|уже|уж|наконец|лучше|тогда)": r"\1",
    r"^(?:nope|nah|no|actually|wait|right then|нет|не-а|неа|погоди|стоп|слышь|значит так|в общем|вот|смотри),": "",
    r"^(?:got it|i see|(?:i've )?seen it|noted|roger|вижу|поняла?|ясно|понятно|ага|угу),": "",
    r"^(?:(?:that|it) )?(?:didn't (?:help|work)|не помогло|не то|не сработало),": "",
}
_LOOKS = {
    r"не (?:подскажешь|скажешь|покажешь|глянешь|посмотришь|напомнишь|знаешь|помнишь|в курсе)(?: ли)?": "покажи",
    r"можно(?: мне| нам)?(?= (?:\w+ ){0,3}(?:глянуть|взглянуть|посмотреть|узнать|увидеть))": "",
    r"(?:do|would) you (?:happen to )?(?:know|remember)|i was wondering": "show",
    r"what (?:was|were) (.+) again": r"what is \1",
    r"what did (?:we |i )?(?:set |leave )?(.+?) (?:end up (?:at|on)|to|at)(?=\W*$)": r"what is \1",
    r"(сколько|что|как\w+ \w+) (?:мы|я) (?:там )?(?:поставил|выставил|задал|оставил)[аи]?": r"\1",
    r"как (?:прошла )?ночь(?: прошла)?": "что было за ночь",
    r"while i was (?:away|out|gone|at \w+|on (?:a |my )?break)|since i left": "this shift",
    r"(?:тут |здесь )?без меня|пока меня не было|пока я (?:обедал|отходил|спал)а?": "за смену",
    r"что((?: \w+){1,5}) (произошло|случилось|происходило|было)": r"что \2\1",
    r"^(?:when did|since when (?:has|is)) (.+) (?:start|begin|been) (\w+ing)": r"history of \1 \2",
    r"^когда (?:начал|стал)[аои]? (?:расти|падать|плыть|уходить|греться)": "история",
    r"^доложи|уточни|озвучь|назови|продиктуй": "покажи",
    r"(?:open|current|known) (?:issues|problems|faults)|неприятности|косяки|траблы": "alarms",
    r"weird|strange|funny|fishy|out of the ordinary|(?:необычно|странно|подозрительно)(?:е|го)": "anomalies",
    r"(?:on|during) (?:nights|the night shift)": "overnight",
    r"на экран|on(?: the)? screen(?=\W*$)": "",
    r"не (\w+(?:л|л[аои]|лся|л[аои]сь|[еи]т|[еи]тся)) ли": r"\1 ли",  # «не растёт ли» denies nothing
    r"(?:that|which) (?:haven't|have not|aren't|are not)(?: been)? ack(?:nowledg)?ed(?: yet)?": "unacknowledged",
    r"(?:getting|running) (?:hotter|warmer)|(?:heating|warming) up": "temperature rising",
    r"getting (?:colder|cooler)|cooling down": "temperature falling",
    r"перегрел\w+|перегрева\w+": "температура",
    r"(себя) (вел[аои]?|ведет|ведёт)": r"\2 \1",
    r"не (?:квитирован|подтвержден|закрыт)ы": "неквитированные",
    r"(?:last|latest) (?:trip|fault)(?=\W*$)": "last incident",
    r"the reason (?:for|behind)": "the cause of",
    r"лазил|копался|ковырял\w*|шатал|дергал": "менял",
}
_ORDERS = {
    r"(?:needs?|has|have) to (?:go|come|move)(?= (?:back |up |down )?(?:to|by) )": "go",
    r"^((?:\w+,? ){0,2})let'?s (?:have|use|do|run)(?= .* (?:at|on|for) )": r"\1set",
    rf"^({_PLEASE})(?:wind|pop|whack|chuck|slap|throw|try)(?= .*(?:\d|zero))": r"\1set",
    r"so (?:that )?(?:it's|it is|it reads)": "to",
    r"^(?:i|we) (?:want|need) (.+?) (?:turned |switched )?(on|off)\W*$": r"turn \2 \1",
    r"^(?:i|we) (?:want|need) (.+?) (open|close|shut)(?:e?d)?\W*$": r"\2 \1",
    rf"^(?:i'd like|i want|i need|we need|{_PLEASE}have) (.+) (?:{_DONE})(?= to )": r"set \1",
    r"^(.+) should be (.+?)[,.] (?:please )?(?:set|do|fix|change) (?:it|that)": r"set \1 to \2",
    r"(давай(?:те|-ка)? (?:\S+ ){0,3}?(?:от|за|пере)кро)ем": r"\1й",
    r"(?:have a go at|try|take a shot at) (flatten|correct|fix|straighten|center|steer|zero|lower|open)ing": r"\1",
    r"get (the (?:\w+ )?orbit) (?:sorted(?: out)?|fixed|corrected|flattened|straightened(?: out)?)": r"fix \1",
    r"(up|down)(?:wards?| ?,)(?= (?:to|by) )": r"\1",
    r"(?:надо|нужно)(?: бы)?(?= (?:\S+ ){0,4}\w+(?:ть|ти)\b)": "",
    r"^(орбиту|траекторию|пучок) бы(?= (?:\S+ ){0,3}\w+ть\b)": r"\1",
    r"увести|уведи|загнать|вогнать|довести|скрути|выкрутить|закинуть|вбить|влепи|всади": "поставь",
    r"подкинуть|накинуть|докинуть|приподнять|подтяни|подтянуть|задери": "подними",
    r"скинуть|сбавить|приспустить|прибери|прижми|придуши": "опусти",
    r"(?:прогони|крутани|прокрути|погоняй)(?= коррекцию)": "запусти",
    r"^(?:много|мало|многовато|маловато|перебор|недобор), (?:давай|лучше)(?= -?\d)": "нет, поставь",
    r"^(?:that's |that was )?(?:too (?:much|far|little|high|low)|not enough), (?:try|make it|go to)": "no, set it to",
    r"(?:cut|reduce|lower|drop) (.+) (?:in|by) half": r"halve \1",
    r"back (.+) off(?= by| \d)": r"lower \1",
    r"^shut (.+) (?:off|down)(?=\W*$)": r"turn off \1",
    rf"^({_PLEASE})use (-?[\d.]+(?: \w+)?) (?:for|on) (.+)": r"\1set \3 to \2",
    r"^((?:\w+,? )?)попробу(?:й|ем)(?= (?!.*ть\b).*\d,\d)": r"\1поставь",
    r"^(?:now |try |the )*(?:opposite|other) sign$|^(?:а |теперь |давай )*с (?:другим|обратным) знаком$": "invert it",
    r"(?:redo|rerun|repeat)(?= the (?:\w+ ){0,2}correction)": "run",
    r"(?:под|от)рихтуй|причеши|подчисти|вылижи": "поправь",
    r"^(the (?:\w+ )?orbit) (?:needs|has) to be (?:corrected|fixed|flattened|straightened)": r"correct \1",
    r"на уров(?:не|ень)(?= -?\d)": "в",
    r"которые (?:были|стояли)(?= до | раньше)": "",
    r"^(.+) (?:is|are) (?:a bit |way )?too (?:high|low|strong|weak)[,.] (.*?\w+) (?:it|them)": r"\2 \1",
    r"^(open|close) (.+?)(?: back)? up$": r"\1 \2",
    r"what (?:we|you|i) (?:just did|have just done|did last)": "the last change",
    r"fire up|start up": "turn on",
    r"take (.+) off ?line": r"turn off \1",
    r"(?:bring|put) (.+?)(?: back)? on ?line": r"turn on \1",
    rf"^(?:the )?({_DEVICE}) (?:{_FAILED})[,.] {_PLEASE}(?:reset|сбрось)(?: it| его)?": r"reset \1",
    r"back (?:that|it) out|(?:move|turn|switch|bring) (?:it|that) back$": "undo",
    r"(?:to )?(?:where|what|how) (?:it was|they were)(?: before)?(?=\W*$)": "as it was",
    r"то,? что (?:я|мы|ты) (?:сейчас |только что )?(?:с|на)делал[аи]?": "последнее действие",
    r"отыграй|отмотай|откатывай|возвращай(?= как| обратно| назад)|давай(?= обратно$| как было$)": "верни",
    r"shut (.+) up(?= for| until)": r"mute \1",
}
_AMOUNTS = {
    rf"({_UNIT}) (на|до|за) ([-+]?\d+(?:[.,]\d+)?|[а-я]+)": r"\2 \3 \1",  # «процентов на 10» is "by about 10%"
    r"(by|на) (?:a couple(?: of)?|пару)": r"\1 2",
    r"вдвое": "в 2 раза",
    r"втрое": "в 3 раза",
}
_WATCHES = {
    r"(?:drop|send|shoot|give) (?:me|us) a (?:line|note|message|text|ping|nudge|buzz|call|yell)": "notify me",
    r"(?:i want|i'd like) a heads[- ]up|holler|yell|buzz|(?:nudge|poke)(?= me)": "notify",
    r"крикни|кричи|шумни|д[её]рни(?= меня)|толкни(?= меня)|позови|звякни|стукни|отпишись": "сообщи",
    r"посматривай|приглядывай|пригляди|карауль|покарауль|паси": "следи",
    r"the (?:moment|minute)(?= \w)|any ?time(?= \w)": "when",
    r"(?:is|gets) (opened|shut)(?=\W*$)": r"\1",
    r"overheats?|перегреется": "temperature alarms",
    r"заработает|оживет|оживёт": "включится",
    r"stop (?:bugging|nagging|pinging|telling) me about": "stop watching",
    r"beam goes(?=\W*$)": "beam is lost",
}
_IDIOMS = _SOFTENERS | _LOOKS | _ORDERS | _AMOUNTS | _WATCHES  # a later one sees what an earlier one wrote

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
    return [(re.compile(rf"(?<![\w:-])(?:{idiom})(?![\w:-])", re.I), plain) for idiom, plain in _IDIOMS.items()]


def plainer(sentence: Sentence) -> Sentence | None:
    """The sentence in plain words, if it has an idiom. Text in quotes is a value, and must stay as it is."""
    if len(sentence.text) > LONGEST or any(token.kind == "quoted" for token in sentence.tokens):
        return None
    text = typed = " ".join(sentence.text.replace("’", "'").split())
    for idiom, plain in _patterns():
        text = " ".join(idiom.sub(plain, text).split())
    return None if text == typed else Sentence.of(text.strip(" ,"), sentence.lang, sentence.world)
