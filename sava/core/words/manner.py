"""How a sentence is put: politely, as a question, as a report, or as a mere thought."""

import re
from itertools import chain

from sava.core.words.sentence import Phrases, Sentence, Token, tokenize

YES = Phrases("yes|yes please|confirm|i confirm|да|подтверждаю|да подтверждаю")
NO = Phrases("no|no thanks|reject|cancel|never mind|нет|отмена|отмени|отклоняю|не надо|не нужно")

# With one of these, a sentence that ends in a question mark still asks for action.
REQUEST = Phrases(
    "any chance you could|do you mind|mind|can you|could you|would you|will you|can u|could u|would you mind|can we",
    "could we|would you be able|are you able|would it be possible|i'd appreciate it if you could",
    "можешь|можете|сможешь|ты можешь|вы можете|не мог бы ты|не могла бы ты|не могли бы вы|мог бы ты|не можешь ли ты",
)
OPENING = Phrases(
    "hey|hi|hello|good morning|good evening|morning|ok|okay|alright|right|so|well|now|and|then|next|also|please|sava",
    "i just want|i want|i want you|i need|i need you|i'd like|i'd like you|i would like|we need|we want|we'd like",
    "need|let's|lets|i want you to|i need you to|i'd like you to|i would like you to|i want to|i'd like to|we need to",
    "go ahead|help me|help us|try|quick question|quick one|sorry|be so kind|do me a favour|do me a favor|time to",
    "привет|здравствуй|здравствуйте|доброе утро|добрый день|добрый вечер|эй|слушай|ок|окей|хорошо|ладно|так|ну|итак",
    "а|и",
    "теперь|пожалуйста|сава|надо|нужно|необходимо|надо бы|нужно бы|хочу|я хочу|хотим|хотелось бы|прошу|мне|нам|давай",
    "будь добр|будь добра|будьте добры|помоги|помогите|попробуй|попробуем|пора|тогда|затем|потом",
    "oh|oops|whoops|um|uh|hmm|er|yo|great|good|fine|cool|anyway|ой|ох|упс|хм|эм|блин|стой|извини|прости|отлично|короче",
    "one sec|hold on|hang on|пора бы|мне нужен|нам нужен",
)
WISH = Phrases("let's|we need to|i need you to|надо|нужно|надо бы|нужно бы|давай|помоги")
COURTESY = Phrases(
    "pls|plz|kindly|thanks|thank you|thx|cheers|sava|quickly|real quick|right now|right away|immediately|asap|again",
    "i mean|i meant|for me|if you can|if you don't mind|if possible|when you can|will you|would you|can you|could you",
    "please|пожалуйста",
    "when you get a chance|when you have a moment|when you get a sec|when you're ready|как будет время|будь другом",
    "спасибо|плиз|плз|пж|пжл|пожалуста|сава|быстро|быстренько|срочно|немедленно|прямо сейчас|снова|опять|еще раз|же",
    "просто|имею в виду|имел в виду|имела в виду|если не трудно|если не сложно|если можно|будь добр|будьте добры",
)
DOUBT = Phrases(
    "not|don't|dont|never|no need|won't|shouldn't|mustn't|can't|cannot|without|if|whether|suppose|would happen",
    "should i|should we|why|who|how do|how to|how can|how would|can i|may i|is it safe|is it ok|did|was|were|unless",
    "не|нельзя|никогда|если|ли|почему|зачем|кто|как мне|допустим|предположим|что будет|может",
)
_HOW_TO = re.compile(
    r"how (?:to|(?:do|can|should|would) (?:i|we|you|one))\b|what (?:to do|(?:should|do) (?:i|we) do)\b"
    r"|(?:как|каким образом|чем)(?: (?:мне|нам|лучше|правильно|можно|надо|нужно))* \w+(?:ть|ться|сти|йти)\b"
    r"|что (?:мне )?делать|what(?:.s| is| are) .{1,40} for\W*$",
    re.IGNORECASE,
)
_REPORTED = re.compile(r"[a-z]{2,}[^e]ed|[а-я]{2,}[аеиуыя]л[аио]?(?:с[яь])?|[а-я]{3,}[еа]н[аоы]?")
_LOOK_REPORTED = ("обнули", "занули", "удали", "раздели", "подели")


def is_only(phrases: Phrases, text: str) -> bool:
    """Whether the text is one of the phrases and nothing else, not even a question mark."""
    tokens = tokenize(text) if len(text) < 100 else ()
    return "?" not in text and bool(tokens) and phrases.find(tokens, typos=False) == range(len(tokens))


def excuse_courtesy(sentence: Sentence) -> bool:
    """Keep polite words from counting as left over. Tells whether they make the sentence a request."""
    requests = sentence.find_all(REQUEST)
    ends, opening = {span.start: span.stop for span in (*sentence.find_all(OPENING), *requests)}, 0
    while opening in ends:
        opening = ends[opening]
    wishes = [span for span in sentence.find_all(WISH) if sentence.gap(span.start)]  # after a first clause
    sentence.idle = frozenset((*range(opening), *chain(*sentence.find_all(COURTESY), *wishes)))
    return any(span.start in sentence.idle for span in requests)


def asks_how(sentence: Sentence) -> bool:
    """ "How do I check the vacuum?" asks for the manual, and not for the check."""
    return bool(_HOW_TO.search(sentence.text, 0, 100))


def is_reported(verb: Token) -> bool:
    """ "Raised" and «поставил» share their stems with commands, but tell what was done."""
    return verb.word not in _LOOK_REPORTED and bool(_REPORTED.fullmatch(verb.word))


def in_doubt(sentence: Sentence) -> bool:
    """Whether it denies, supposes or asks about an action."""
    excuse_courtesy(sentence)
    return any(span.start not in sentence.idle for span in sentence.find_all(DOUBT))
