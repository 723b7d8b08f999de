"""The words for scans. Each parser gives a tool's arguments, or None if the words are not for it."""

import math
from itertools import pairwise
from typing import Any

from sava.core.emittance import Emittance
from sava.core.facility import PLANES, Orbit
from sava.core.units import convert
from sava.core.values import Unclear
from sava.core.words import finder, quantities, slots
from sava.core.words.quantities import Quantity
from sava.core.words.sentence import Phrases, Sentence
from sava.core.words.steering import count_of, said, take_verbs
from sava.core.words.steering_words import AFRESH, MEASURE, ORBIT

SCAN = (
    "scan|sweep|vary",
    "скан|сканируй|сканировать|сканирование|просканируй|просканируйте|просканировать|отсканируй|прогони|проварьируй",
    "сними зависимость|измерь зависимость",
)
EMITTANCE = (
    "emittance|quad scan|quadrupole scan",
    "эмиттанс|эмитанс|скан квадруполя|сканирование квадруполя|сканированием квадруполя|квадрупольный скан",
)
_EMITTANCE = Phrases(*EMITTANCE)
_BY_SCAN = Phrases("quad scan|quadrupole scan|scan|скан квадруполя|сканирование квадруполя|квадрупольный скан|скан")
_AROUND = Phrases("do|run|make|perform|start|range|over|сделай|выполни|проведи|запусти|диапазоне|пределах")
_OF_BEAM = Phrases("beam|normalised|normalized|transverse|by|using|via|пучка|нормализованный|поперечный|методом|через")
_AGAINST = Phrases(
    "against|versus|vs|while reading|while watching|while measuring|read|watch|measure|record|monitor",
    "look at|observe|plot",
    "измеряя|измеряй|меряй|смотри|смотря|глядя|наблюдая|наблюдай|записывая|записывай|снимая|снимай|следи за|читай",
    "читая|контролируя|против|относительно",
)
_POINTS, _STEPS = Phrases("point|точка|точек|точкам|точках"), Phrases("step|шаг|шагов")
_SAMPLES = Phrases("sample|shot|average|отсчет|отсчетов|выстрел|усреднений")
_EACH = Phrases("each|per point|at each point|averaging|за|в каждой точке|в точке|на точку")
_SETTLE = Phrases("wait|waiting|settle|settling|dwell|pause|delay|жди|ожидание|паузой|пауза|выдержкой|задержкой")
_STEP_OF = Phrases("step of|steps of|step size|step|increments of|шагом|шаг")
_EITHER_WAY = Phrases("±|+ / -|+ /|plus or minus|plus minus|плюс минус")
_PRESENT = Phrases("by|around the present value|around the current value|around its value|вокруг текущего значения")


def _after(sentence: Sentence, label: Phrases) -> Quantity | None:
    """Take a label and the quantity that follows it."""
    starts = {span.start: (amount, span) for amount, span in quantities.every(sentence)}
    for words in sentence.find_all(label):
        if found := starts.get(words.stop):
            sentence.drop(*words, *found[1])
            return found[0]
    return None


def _range(sentence: Sentence) -> dict[str, Any] | None:
    if half := _after(sentence, _EITHER_WAY):
        sentence.take_all(_PRESENT)
        return {"start": -abs(half.value), "stop": abs(half.value), "units": half.units, "relative": True}
    amounts = quantities.every(sentence)
    for (first, one), (last, other) in pairwise(amounts):
        between = [sentence.word(index) for index in range(one.stop, other.start)]
        opening = sentence.word(one.start - 1) in ("from", "between", "от", "с", "между")
        if between in (["to"], ["до"]) or (opening and between in (["and"], ["и"], ["по"])):
            units = last.units or first.units
            if (start := convert(first.value, first.units or units, units)) is not None:
                sentence.drop(*range(one.start - opening, other.stop))
                return {"start": start, "stop": last.value, "units": units}
    return None


def scan(sentence: Sentence) -> dict[str, Any] | None:
    if (heard := _range(sentence)) is None:
        return None
    if settle := _after(sentence, _SETTLE):
        if (seconds := convert(settle.value, settle.units or "s", "s")) is None or not 0 <= seconds <= 600:
            return None
        heard["settle_s"] = seconds
    if samples := count_of(sentence, _SAMPLES, 1, 100):
        heard["samples"] = samples
    if points := count_of(sentence, _POINTS, 2, 1001):
        heard["points"] = points
    elif step := _after(sentence, _STEP_OF):
        size = convert(abs(step.value), step.units or heard["units"], heard["units"] or step.units)
        steps = abs(heard["stop"] - heard["start"]) / size if size else math.inf
        if not 1 <= steps <= 1000 or not math.isclose(steps, round(steps)):
            en, ru = "That step does not divide the range. How many points?", "Шаг не делит диапазон. Сколько точек?"
            raise Unclear("scan_step", en=en, ru=ru)
        heard |= {"points": round(steps) + 1, "units": heard["units"] or step.units}
    elif steps := count_of(sentence, _STEPS, 1, 1000):
        heard["points"] = steps + 1
    sentence.take_all(_EACH)
    take_verbs(sentence, _AROUND)
    against = sentence.find(_AGAINST)
    sentence.take_all(_AGAINST)
    split = against.start if against else len(sentence.tokens)
    knob, read = (sentence.only(i for i in sentence.unread if (i < split) == first) for first in (True, False))
    setpoints, readings = finder.channels(knob, writing=True), finder.channels(read)
    if not readings and read.take_all(ORBIT):
        lines = sentence.world.facility[Orbit].lines
        line = lines.get(next(iter(slots.lines(read) or lines), ""))
        planes = slots.planes(read) or PLANES
        readings = tuple(pv for plane in planes for pv in line.optics(plane).pickups) if line else ()
    sentence.unread = knob.unread | read.unread
    if not setpoints or (against and not readings):
        return None
    if len(setpoints) > 1:
        names = ", ".join(setpoints[:6])
        raise Unclear("which", en=f"Which channel shall I scan: {names}?", ru=f"Какой канал сканировать: {names}?")
    return heard | {"pv": setpoints[0]} | ({"readings": readings} if readings else {})


def emittance(sentence: Sentence) -> dict[str, Any] | None:
    if not (take_verbs(sentence, MEASURE) or said(sentence, _BY_SCAN)):
        return None
    sentence.take_all(_OF_BEAM)
    take_verbs(sentence, _EMITTANCE, _BY_SCAN, _AROUND, AFRESH)
    stations, planes = sentence.world.facility[Emittance].stations, slots.planes(sentence)
    named = {*slots.lines(sentence), *slots.choices(sentence, {name: slots.phrases(name) for name in stations})}
    own = {pv: name for name, one in stations.items() for pv in (one.quadrupole, one.size_x, one.size_y)}
    named |= {own.get(pv, pv) for pv in finder.channels(sentence, list(own))}
    heard = {"station": next(iter(named), None), "planes": planes}
    return None if len(named) > 1 else {key: value for key, value in heard.items() if value}
