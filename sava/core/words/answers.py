"""Taking what a person says next as the answer to SAVA's own question."""

from collections.abc import Sequence
from contextlib import suppress

from sava.core.registry import Registry
from sava.core.reply import Offer
from sava.core.talk import Exchange
from sava.core.values import Unclear
from sava.core.words import finder
from sava.core.words.manner import NO, YES, is_only
from sava.core.words.sentence import Phrases, Sentence
from sava.core.words.understand import Heard, hear

PLACES = tuple(map(Phrases, ("first|former|первый", "second|latter|второй", "third|третий|третье")))
CHOOSING = Phrases("one|option|вариант")
OWN_REQUEST = Phrases("read|show|check|what|what's|how|покажи|проверь|прочитай|что|какой|какая|как|сколько")
MOST_QUESTIONS = 3


class Choice(Unclear):
    """A question with its possible answers."""

    def __init__(self, code: str, offers: Sequence[Offer], *, en: str, ru: str) -> None:
        super().__init__(code, en=en, ru=ru)
        self.offers = tuple(offers)


def hear_in_turn(sentence: Sentence, earlier: Sequence[Exchange], registry: Registry) -> Heard | None:
    """An answer is read as the end of the request that was asked about, so every guard applies to the two together."""
    alone, asked = hear(sentence, registry), _open_questions(earlier)
    if not asked or is_only(NO, sentence.text) or is_only(YES, sentence.text):
        return alone
    reply = asked[-1].reply
    assert reply
    if (offer := _chosen(sentence, reply.offers)) and offer.call:
        return Heard([registry.tool(offer.call.tool).parse(offer.call.args)])
    if alone and not alone.ignored and (alone.triggered or sentence.find(OWN_REQUEST)):
        return alone
    for first in range(len(asked)):
        begun = " ".join(exchange.request.text.rstrip(" .!?") for exchange in asked[first:])
        asks = "?" in asked[first].request.text or "?" in sentence.text
        whole = Sentence.of(f"{begun} {sentence.text}{'?' * asks}", sentence.lang, sentence.world)
        joined = hear(whole, registry)
        if not joined or joined.ignored or _strays(joined, sentence):
            continue
        if not joined.question or not alone or joined.question.problem(reply.lang) != reply.question:
            return joined
    return alone


def _open_questions(earlier: Sequence[Exchange]) -> list[Exchange]:
    asked: list[Exchange] = []
    for exchange in reversed(earlier[-MOST_QUESTIONS:]):
        if not (exchange.reply and exchange.reply.question and exchange.request.text):
            break
        asked.insert(0, exchange)
    return asked


def _chosen(sentence: Sentence, offers: Sequence[Offer]) -> Offer | None:
    """By its place in the list, or, where the offers are channels, by any words that single one out."""
    own, names = sentence.copy(), [offer.words for offer in offers]
    own.take_all(CHOOSING)
    counted = own.copy()
    places = [place for place, words in enumerate(PLACES) if counted.take(words)]
    if len(places) == 1 and not counted.leftover():
        return offers[places[0]] if places[0] < len(offers) else None
    with suppress(Unclear):
        pvs = finder.channels(own, writing=True, like=names) if names else ()
        if len(pvs) == 1 and pvs[0] in names and not own.leftover() and "?" not in own.text:
            return offers[names.index(pvs[0])]
    return None


def _strays(joined: Heard, answer: Sentence) -> bool:
    """Asked which of CL2's channels, "CL3 x" changes the subject: it does not mean both correctors."""
    writes = [write["pv"] for args in joined.calls for write in args.call().args.get("writes", ())]
    with suppress(Unclear):
        if writes and (named := finder.channels(answer.copy(), writing=True)):
            return not set(writes) <= set(named)
    return False
