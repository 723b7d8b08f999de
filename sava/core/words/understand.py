"""Choosing the rule that best accounts for a sentence."""

import re
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from pydantic import ValidationError

from sava.core.people import Role
from sava.core.registry import Args, Registry, Rule
from sava.core.reply import Focus
from sava.core.values import Unclear
from sava.core.words.asides import without_reason, without_remark
from sava.core.words.changes import ANY_VERB, has_imperative
from sava.core.words.idioms import SMALL, plainer
from sava.core.words.manner import DOUBT, NO, YES, asks_how, excuse_courtesy, in_doubt, is_only, is_reported
from sava.core.words.sentence import Sentence

__all__ = ["NO", "YES", "Heard", "hear", "is_only", "understand"]

_JOINT = re.compile(r"[;.?]\s|,?\s(?:and then|and|then|а потом|а затем|и|потом|затем)\s|,\s", re.IGNORECASE)
_RUSSIAN_KEYS = str.maketrans("qwertyuiop[]asdfghjkl;'zxcvbnm,.", "йцукенгшщзхъфывапролджэячсмитьбю")
MOST_JOINTS, LONGEST_COMPOUND = 4, 40


class Heard(NamedTuple):
    """One way to take a sentence: calls to make, or a question to ask first."""

    calls: list[Args]
    question: Unclear | None = None
    ignored: tuple[str, ...] = ()  # the words that it does not account for
    quoted: bool = False  # it passes the words on, as a note or a search does
    triggered: bool = False  # a word that names the action was said


def understand(sentence: Sentence, registry: Registry) -> list[Args]:
    """The calls that the sentence asks for, or none. Raises `Unclear` if the best reading needs an answer first."""
    heard = hear(sentence, registry)
    if heard and heard.question:
        raise heard.question
    return heard.calls if heard else []


def hear(sentence: Sentence, registry: Registry) -> Heard | None:
    best = _best(sentence, registry)
    if (best and not best.ignored) or len(sentence.tokens) > LONGEST_COMPOUND:
        return best
    if whole := _in_two(sentence, registry) or _reasoned(sentence, registry):
        return whole
    if (plain := plainer(sentence)) and (whole := _rephrased(plain, registry)):
        return whole
    loose = _best(plain or sentence, registry, loosely=True)
    if loose and (not loose.ignored or (best and best.quoted and len(best.ignored) > 1)):  # the search was a guess
        return loose
    return best or _retyped(sentence, registry) or _in_part(plain or sentence, registry) or loose


def _best(sentence: Sentence, registry: Registry, *, loosely: bool = False) -> Heard | None:
    """`loosely` takes only a look, which may pass over small words, and over one more that the reply then names."""
    asks = not excuse_courtesy(sentence) and "?" in sentence.text
    if loosely:
        sentence = replace(sentence, idle=sentence.idle.union(chain(*sentence.find_all(SMALL))))
    before, stems, how = sentence.world.focus.call, sentence.every_stem, asks_how(sentence)
    best: tuple[tuple[int, ...], Heard] | None = None
    for rule in registry.rules:
        if rule.phrases and rule.phrases.firsts.isdisjoint(stems):
            continue
        trigger = sentence.find(rule.phrases) if rule.phrases else range(len(sentence.tokens), 0)
        if trigger is None:
            continue
        own = sentence.copy()
        own.drop(*trigger)
        if not (heard := _try(rule, own)) or (how and not own.quoted):
            continue
        if loosely and (own.quoted or not _looks(heard, registry) or _stands(heard)):
            continue
        left, tools = own.leftover(), [registry.tool(type(args).__name__) for args in heard.calls]
        writes, acts = _writes(heard, registry), any(tool.role.includes(Role.OPERATOR) for tool in tools)
        # A negation or a "what if" is a word left over, so it never becomes a proposal.
        whole = not _one_stray_word(own) if loosely else writes or rule.whole
        if (left and whole) or (writes and asks) or len(left) * 2 > len(sentence.tokens):
            continue
        if acts and trigger and not own.quoted and is_reported(sentence.tokens[trigger.start]):
            continue
        # Words understood count for more than words merely passed on, as a note's or a search's are.
        continues = bool(before and tools and tools[0].name == before.tool and not writes)
        rank = (len(left), own.quoted, trigger.start, -len(trigger), not continues)
        if best is None or rank < best[0]:
            best = rank, Heard(heard.calls, heard.question, tuple(t.text for t in left), own.quoted, bool(trigger))
    return best[1] if best else None


def _try(rule: Rule, sentence: Sentence) -> Heard | None:
    try:
        found = rule.hear(sentence)
    except Unclear as question:
        return Heard([], question)
    except (ValidationError, OverflowError):  # it said more, or larger, than the tool takes
        return None
    return Heard([found] if isinstance(found, Args) else list(found)) if found else None


def _writes(heard: Heard, registry: Registry) -> bool:
    return any(registry.tool(type(args).__name__).writes for args in heard.calls)


def _reasoned(sentence: Sentence, registry: Registry) -> Heard | None:
    """The order must name its own channels, or "CL2 is off, zero it" would zero the one spoken of before."""
    for order in without_reason(sentence):
        heard = _best(replace(order, world=replace(order.world, focus=Focus())), registry)
        if heard and heard.calls and not heard.ignored and not heard.quoted and _is_plain_order(order, heard, registry):
            return heard
    return None


def _is_plain_order(sentence: Sentence, heard: Heard, registry: Registry) -> bool:
    """Once words were passed over, a write needs its verb: "CL1 HKICK 0.2 for now" may be news."""
    return heard.triggered or has_imperative(sentence) or not _writes(heard, registry)


def _rephrased(plain: Sentence, registry: Registry) -> Heard | None:
    """A note or a search must get the words as they were typed, so neither is taken from a paraphrase."""
    heard = _best(plain, registry)
    if heard is None or heard.ignored:
        heard = _in_two(plain, registry) or _reasoned(plain, registry)
    return heard if heard and not heard.quoted and _is_plain_order(plain, heard, registry) else None


def _stands(heard: Heard) -> bool:
    """An observer may ask for these, but they outlast the reply."""
    return any(type(args).__name__ in ("Watch", "Subscribe") for args in heard.calls)


def _one_stray_word(sentence: Sentence) -> bool:
    left = sentence.leftover()
    if len(left) != 1 or not left[0].text.isalpha():
        return False
    stray = sentence.only((sentence.tokens.index(left[0]),))
    return len(sentence.tokens) > 3 and not (stray.find(DOUBT) or stray.find(ANY_VERB))


def _retyped(sentence: Sentence, registry: Registry) -> Heard | None:
    """Russian typed on the English layout. Only a request to look is guessed at."""
    if not sentence.text.isascii():
        return None
    heard = _best(Sentence.of(sentence.text.lower().translate(_RUSSIAN_KEYS), "ru", sentence.world), registry)
    if not heard or heard.ignored or heard.quoted or heard.question or len(sentence.text) < 6:
        return None
    return heard if _looks(heard, registry) else None


def _looks(heard: Heard, registry: Registry) -> bool:
    return {registry.tool(type(args).__name__).role for args in heard.calls} == {Role.OBSERVER}


def _in_part(sentence: Sentence, registry: Registry) -> Heard | None:
    """ "Something is up, show me the orbit": the look is taken, and the reply names the words passed over."""
    for request, remark in without_remark(sentence):
        heard = _best(request, registry)
        if heard and not heard.ignored and not heard.quoted and len(request.tokens) > 2 and _looks(heard, registry):
            return heard._replace(ignored=tuple(token.text for token in remark.leftover()))
    return None


def _in_two(sentence: Sentence, registry: Registry) -> Heard | None:
    """ "Check the orbit and correct it": a look, and then one more thing, each understood whole."""
    text, world = sentence.text, sentence.world
    for joint in islice(_JOINT.finditer(text), MOST_JOINTS):
        first = _best(Sentence.of(text[: joint.start()], sentence.lang, world), registry)
        if not first or first.ignored or first.question or "?" in joint[0]:
            continue
        if _writes(first, registry):  # what follows would run before the proposal is confirmed
            continue
        focus = Focus(call=first.calls[-1].call(), pvs=getattr(first.calls[-1], "pvs", ()))
        second = _best(Sentence.of(text[joint.end() :], sentence.lang, replace(world, focus=focus)), registry)
        if not second or second.question or second.ignored:
            continue
        if not (_writes(second, registry) and (first.quoted or in_doubt(sentence))):  # "if it is bad, close the valve"
            return Heard(first.calls + [args for args in second.calls if args not in first.calls], triggered=True)
    return None
