"""An order with its reason: "the orbit has drifted, so set CL1 to 0.1", «поставь 0,1, чтобы убрать смещение»."""

import re
from collections.abc import Iterator
from itertools import islice, permutations

from sava.core.words import steering_words as say
from sava.core.words.manner import DOUBT
from sava.core.words.sentence import Phrases, Sentence

_PURPOSE = re.compile(
    r",? (?:because|so that|so (?:we|i) can|in order to"
    r"|to (?:compensate|cancel|offset|counter|correct|fix|cent(?:er|re)|see|test|check"
    r"|reduce|remove|flatten|get rid|bring|steer|make up)|for (?:a|the) (?:test|measurement|check)|as a test"
    r"|чтобы?|потому что|так как|а то|для (?:компенсации|проверки|теста|пробы|измерения))\b",
    re.IGNORECASE,
)
_THE_REST = re.compile(
    r"(?:,? (?:and|but|а|но|и)|[,.;]) (?:(?:leave|keep|don't touch|do not touch) (?:the (?:others|rest)"
    r"|everything else)"
    r"(?: alone| unchanged| as (?:they are|is|it is))?|nothing else|(?:остальн\w+|больше ничего) (?:не трогай|не меняй"
    r"|оставь(?: как есть)?))\W*$",
    re.IGNORECASE,
)
_PAUSE = re.compile(r"[,.;!] | [—–-] ")
_TROUBLE = Phrases(
    "drifting|noisy|losing|oscillating|rising|climbing|dropping|overheating|too hot|arcing|leaking|tripping",
    "гуляет|уходит|увело|унесло|теряем|теряется|растет|падает|греется|перегревается|течет|пробивает",
)
_REGRET = Phrases(
    "too high|too low|too much|too strong|too weak|too far|overshot|worse|no good|no better|my mistake|my bad",
    "многовато|маловато|слишком|перебор|недобор|плохо|хуже|ошибся|ошиблась|промахнулся|переборщил",
)
_HEARSAY = Phrases(
    "example|imagine|hypothetically|pretend|joke|kidding|maybe|perhaps|wants|told|asked|suggests|tonight|next",
    "yesterday",
    "например|представь|шутка|может|возможно|хочет|просил|предлагает|говорит|вчера|следующий",
)


def without_reason(sentence: Sentence) -> Iterator[Sentence]:
    """Only a plain reason is passed over: one with a value, a condition or a time may change the order."""
    text = sentence.text
    if rest := _THE_REST.search(text):
        yield Sentence.of(text[: rest.start()], sentence.lang, sentence.world)
    if (purpose := _PURPOSE.search(text)) and _plain(sentence, text[purpose.start() :], DOUBT, _HEARSAY):
        yield Sentence.of(text[: purpose.start()], sentence.lang, sentence.world)
    if pause := _PAUSE.search(text):
        before, after = text[: pause.start()], text[pause.end() :]
        # After an order, "too much" or «ошибся» takes it back, so there only the machine's trouble is a reason.
        for order, words, signs in ((after, before, (say.COMPLAINT, _TROUBLE, _REGRET)), (before, after, (_TROUBLE,))):
            if (reason := _plain(sentence, words, DOUBT, _HEARSAY)) and any(map(reason.find, signs)):
                yield Sentence.of(order, sentence.lang, sentence.world)


def without_remark(sentence: Sentence) -> Iterator[tuple[Sentence, Sentence]]:
    """The part on one side of a pause, and the remark on the other. Only a look may be taken from it."""
    for pause in islice(_PAUSE.finditer(text := sentence.text), 3):
        for request, words in permutations((text[pause.end() :], text[: pause.start()])):
            if remark := _plain(sentence, words):
                yield Sentence.of(request, sentence.lang, sentence.world), remark


def _plain(sentence: Sentence, words: str, *barred: Phrases) -> Sentence | None:
    aside = Sentence.of(words, sentence.lang, sentence.world)
    if any(token.kind != "word" for token in aside.tokens) or re.search(r"[:?]|\w[,.;] +\w", words):
        return None
    return None if any(map(aside.find, (say.NO_COMPLAINT, *barred))) else aside
