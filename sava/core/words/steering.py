"""Requests to steer the beam. Each parser gives a tool's arguments, or None if the words are not for it."""

import re

from sava.core.facility import Orbit
from sava.core.reply import Offer, ToolCall
from sava.core.values import Unclear
from sava.core.words import numbers, quantities, slots
from sava.core.words import steering_words as say
from sava.core.words.answers import Choice
from sava.core.words.devices import Heard, devices, take_with_glue
from sava.core.words.manner import is_reported
from sava.core.words.saved import SNAPSHOT, known_names
from sava.core.words.sentence import Phrases, Sentence

_NOUN = re.compile(r"correction|\w+ing$|коррекци|корректировк")


def _everywhere(sentence: Sentence, phrases: Phrases) -> list[range]:
    return sentence.only(range(len(sentence.tokens))).find_all(phrases)


def said(sentence: Sentence, phrases: Phrases) -> list[str]:
    """The first word of each occurrence, even if it was taken."""
    return [sentence.tokens[span.start].word for span in _everywhere(sentence, phrases)]


def take_verbs(sentence: Sentence, *verbs: Phrases) -> bool:
    """Take those that command. A "measured" or «выполнена» stays, and so keeps the sentence from proposing."""
    found = [span for phrases in verbs for span in sentence.find_all(phrases)]
    spans = [span for span in found if not is_reported(sentence.tokens[span.start])]
    sentence.drop(*(index for span in spans for index in span))
    return bool(spans)


def correction(sentence: Sentence) -> Heard | None:
    _take_opening_complaint(sentence)
    sentence.take(slots.phrases("kick off"))
    sentence.take(say.AS_IT_IS)
    heard, world, complaints = _options(sentence), sentence.world, sentence.find_all(say.COMPLAINT)
    for span in complaints:
        take_with_glue(sentence, span)
    verbs, adjusts = said(sentence, say.CORRECT), said(sentence, say.ADJUST)
    if said(sentence, say.GOAL) and not (take_verbs(sentence, say.PLACE) or verbs or adjusts):
        return None
    sentence.take_all(say.GOAL)
    if adjusts and not verbs and _names_no_change(sentence, heard):
        return None
    # "The correction is off" and "correcting the orbit" tell, and don't ask.
    told = all(_NOUN.match(verb) for verb in verbs) and not (adjusts or said(sentence, say.DO))
    if verbs and told and (complaints or verbs[0].endswith("ing")):
        return None
    # "Reduce the beam" and "fix the beam" are not about where it goes.
    sentence.take_all(say.ORBIT)
    orbit = said(sentence, say.ORBIT) and (said(sentence, say.PATH) or said(sentence, say.AIMING))
    take_verbs(sentence, say.CORRECT, say.DO, say.ADJUST)
    offset = sentence.take_all(say.OFFSET)
    if said(sentence, say.REMOVE) and not said(sentence, say.OFFSET):
        return None
    pointed = [span.start for span in sentence.find_all(say.IT) if "'" not in sentence.word(span.start)]
    sentence.drop(*pointed)
    by_means = bool(sentence.find(say.ONLY) or sentence.find(say.EXCEPT))
    by_means = by_means or any(token.word.endswith(("ами", "ыми", "ими")) for _, token in sentence)  # «двумя первыми»
    if (chosen := devices(sentence, ignore_pickups=bool(complaints))) is None:
        return None
    sentence.take_all(say.BETWEEN)
    lines, bare = world.facility[Orbit].lines.values(), not chosen.keys() & {"correctors", "pickups"}
    just_read = any(len({*line.x.pickups, *line.y.pickups} & set(world.focus.pvs)) > 1 for line in lines)
    if offset and not orbit and not (by_means and "pickups" not in chosen) and chosen.keys() != {"planes"}:
        return None  # it may be a device's own offset
    if verbs == ["steer"] and said(sentence, say.BACK) and not (orbit or offset or just_read or heard or chosen):
        if sentence.leftover():
            return None
        raise _back_or_correct(sentence)
    if verbs == ["correct"]:  # which is also an adjective, and what one does to a setpoint
        meant = bool(pointed or by_means or heard or (bare and len(sentence.tokens) > 1 and chosen))
    else:
        meant = bool(verbs or (just_read and (pointed or bare or (by_means and _mends(adjusts)))))
    return heard | chosen if orbit or offset or meant else None


def _back_or_correct(sentence: Sentence) -> Choice:
    """With no word of the orbit, "steer it back" may as well take back the last change."""
    words = ("Put it back", "Correct the orbit") if sentence.lang == "en" else ("Верни как было", "Исправь орбиту")
    tools = ("Restore", "CalculateCorrection")
    offers = [Offer(words=each, call=ToolCall(tool=tool)) for each, tool in zip(words, tools, strict=True)]
    en, ru = "Put the last change back, or correct the orbit?", "Отменить последнее изменение или исправить орбиту?"
    return Choice("back_or_correct", offers, en=en, ru=ru)


def _names_no_change(sentence: Sentence, options: Heard) -> bool:
    """ "Pull the orbit" fetches it, and in "the orbit centre" the last word is no verb."""
    if options or said(sentence, say.GOAL) or said(sentence, say.HOME):
        return False
    spans, orbits = _everywhere(sentence, say.ADJUST), {span.stop for span in _everywhere(sentence, say.ORBIT)}
    nouns = {span.start for span in _everywhere(sentence, say.ALSO_NOUNS) if not sentence.gap(span.start)} & orbits
    return all(span.start in nouns or sentence.tokens[span.start].word in ("pull", "bring") for span in spans)


def _mends(verbs: list[str]) -> bool:
    """ "Zero only CL1" is about CL1, even after a look at the orbit."""
    return bool(verbs) and verbs[0].startswith(("fix", "flatten", "straighten", "исправ", "поправ", "выправ", "выровн"))


def _take_opening_complaint(sentence: Sentence) -> None:
    """In "we have a big offset in the orbit, fix it", all that counts before the comma is the plane and the line."""
    verbs = [span.start for words in (say.CORRECT, say.ADJUST, say.PLACE) for span in _everywhere(sentence, words)]
    pauses = [at for at in range(1, max(verbs, default=0) + 1) if sentence.gap(at) in (",", ".", ";", "!", "—")]
    clause = sentence.only(at for at in sentence.unread if pauses and at < pauses[-1])
    if not (clause.find(say.ORBIT) or clause.find(say.PATH)) or any(sentence.gap(at) == ":" for at in clause.unread):
        return
    if any(map(clause.find, (say.NO_COMPLAINT, say.EXCEPT, say.BROKEN, say.CORRECT))) or min(verbs) < pauses[-1]:
        return
    slots.lines(clause)
    slots.planes(clause)
    if not any(character.isdigit() for _, token in clause for character in token.text) and not clause.find(say.MEANS):
        sentence.drop(*clause.unread)


def amendment(sentence: Sentence) -> Heard | None:
    """Such as "and in y" or "without CL1", straight after a correction or a preview: its arguments, changed."""
    last = sentence.world.focus.call
    if last is None or last.tool not in ("CalculateCorrection", "PreviewCorrection"):
        return None
    heard, by_means = _options(sentence), bool(sentence.find(say.ONLY) or sentence.find(say.EXCEPT))
    planes = slots.planes(sentence.copy())
    take_verbs(sentence, say.SAME)
    chosen, lists = devices(sentence, amending=True), {"correctors", "pickups", "without"}
    if chosen is None or bool(chosen.keys() & lists) != by_means or not (heard or by_means or planes):
        return None
    if planes and (last.args.keys() & lists) - chosen.keys():
        return None  # those channels are of the other plane
    if "without" in chosen and not planes:
        chosen["without"] = (*last.args.get("without", ()), *chosen["without"])
    return last.args | heard | chosen


def preview(sentence: Sentence) -> Heard | None:
    sentence.take_all(say.PREVIEW)
    last = sentence.world.focus.call
    if last and last.tool == "CalculateCorrection" and not sentence.find(say.CORRECT) and not sentence.find(say.ORBIT):
        sentence.take_all(say.IT)
        return dict(last.args) if said(sentence, slots.phrases("preview|dry run|предпросмотр")) else None
    if not (sentence.find(say.CORRECT) or (sentence.find(say.ADJUST) and sentence.find(say.ORBIT))):
        return None
    heard = correction(sentence)
    sentence.take_all(say.WONDER)
    return heard


def response(sentence: Sentence) -> Heard | None:
    if not take_verbs(sentence, say.MEASURE):
        return None
    take_verbs(sentence, say.AFRESH, say.MATRIX, say.ORBIT)
    heard = devices(sentence)
    return None if heard is None or "pickups" in heard else heard


def bump(sentence: Sentence) -> Heard | None:
    if not ((named := said(sentence, say.BUMP)) or sentence.find(say.ORBIT)):
        return None
    take_verbs(sentence, say.ORBIT, say.BUMP, say.SHIFT, say.BUMP_AROUND)
    sentence.take(slots.phrases("closed"))
    amounts = quantities.every(sentence)
    amounts = [each for each in amounts if each[0].units] or [each for each in amounts if each[0].value % 1]
    if len(amounts) != 1:
        return None
    ((amount, span),) = amounts
    before = sentence.word(span.start - 1)
    if before in ("to", "до") or not (named or before in ("by", "на")):
        return None  # a position, not a change
    sentence.drop(*span)
    chosen = devices(sentence) or {}
    pickups = chosen.get("pickups", ())
    if len(pickups) == 2 and len(chosen.get("planes", ())) != 1:
        raise Unclear("which_plane", en="In which plane, x or y?", ru="В какой плоскости, x или y?")
    if len(pickups) != 1 or "without" in chosen or len(chosen.get("correctors", ())) > 8:
        return None
    heard = {"pickup": pickups[0], "by": amount.value, "units": amount.units}
    return heard | {key: chosen[key] for key in ("correctors",) if key in chosen}


def _options(sentence: Sentence) -> Heard:
    heard: Heard = {"remeasure": True} if sentence.take_all(say.NEW_MATRIX) else {}
    if (names := known_names(sentence)) or sentence.find(say.REFERENCE):
        heard["reference"] = names[0] if names else ""
        for phrases in (say.REFERENCE, say.TOWARDS, SNAPSHOT):
            sentence.take_all(phrases)
    if (cutoff := number_after(sentence, say.CUTOFF, 0, 0.999)) is not None:
        heard["cutoff"] = cutoff
    shares = [number_after(sentence, say.SHARE, 1e-6, 1), *slots.choices(sentence, say.SHARES)]
    for amount, span in quantities.every(sentence):
        if amount.units == "%" and 0 < amount.value <= 100:
            shares.append(amount.value / 100)
            sentence.drop(*span)
    if rounds := count_of(sentence, say.ROUNDS, 1, 20):
        heard["iterations"] = rounds
        sentence.take_all(say.AT_MOST)
    elif sentence.take(slots.phrases("single step|single iteration|single pass|одним шагом")):
        heard["iterations"] = 1
    if len(shares := [share for share in shares if share]) > 1:
        raise Unclear("which_share", en="What share of the step?", ru="Какую долю шага?")
    if shares:
        heard["fraction"] = shares[0]
        sentence.take_all(say.STEP)
        sentence.take_all(say.SHARE)
    return heard


def number_after(sentence: Sentence, label: Phrases, least: float, most: float) -> float | None:
    """Take such as "gain of 0.5"."""
    for span in sentence.find_all(label):
        number = numbers.at(sentence, span.stop + (sentence.word(span.stop) in ("of", "=", "в")))
        if number and least <= number.value <= most:
            sentence.drop(*range(span.start, number.span.stop))
            return number.value
    return None


def count_of(sentence: Sentence, noun: Phrases, least: int, most: int) -> int | None:
    """Take such as "three iterations"."""
    nouns = {span.start: span for span in sentence.find_all(noun)}
    for value, span in numbers.every(sentence) if nouns else ():
        if span.stop in nouns and least <= value <= most and value == int(value):
            sentence.drop(*span, *nouns[span.stop])
            return int(value)
    return None
