"""Causes in the control system: someone's write, a lost connection, a reading that has stopped."""

import math
from collections.abc import Iterator, Sequence
from heapq import nsmallest
from itertools import accumulate, groupby, pairwise

from sava.core.diagnosis.courses import LOOK_BACK_S, joined_change
from sava.core.diagnosis.hypotheses import Hypothesis, Remedy
from sava.core.diagnosis.kicks import foreseen
from sava.core.diagnosis.scene import Scene, Write
from sava.core.diagnosis.wording import amount, joined, lapse, said
from sava.core.listing import some_of
from sava.core.values import Text

PROMPT_S, MOST_ACTS = 10, 100


def tell_write(write: Write, units: str) -> Text:
    change = joined_change(amount(write.old, units, 6), amount(write.new, units, 6))
    who = Text.same(write.by) if write.run else Text(en="outside SAVA", ru="вне SAVA")
    what = joined([Text.same(write.pv), *[change] * (write.old != write.new)], " ")
    return said("{what} ({who})", "{what} ({who})", what=what, who=who)


def net(writes: Sequence[Write]) -> list[Write]:
    """Each channel from its first value to its last, if they differ."""
    merged: dict[str, Write] = {}
    for write in writes:
        merged[write.pv] = write._replace(old=merged.get(write.pv, write).old)
    return [write for write in merged.values() if write.old != write.new]


def _acts(scene: Scene) -> Iterator[list[Write]]:
    """One run, or outside writes close together, are one act."""
    writes = [write for write in scene.writes if not scene.layout.is_command(write.pv)]
    breaks = (b.run != a.run or (not b.run and b.at_s - a.at_s > 3) for a, b in pairwise(writes))
    for _, act in groupby(zip(accumulate(breaks, initial=0), writes, strict=False), key=lambda pair: pair[0]):
        yield [write for _, write in act]


def writes(scene: Scene) -> Iterator[Hypothesis]:
    layout = scene.layout
    for act in nsmallest(MOST_ACTS, _acts(scene), key=lambda act: abs(act[-1].at_s - scene.window.onset_s)):
        changes = net(act)
        pvs = tuple(write.pv for write in changes)
        # What had begun before the first write is not its doing.
        reached = {pv: scene.troubled[pv] for pv in scene.reach(pvs) if pv in scene.troubled}
        after = {pv for pv, c in reached.items() if act[0].at_s <= c.began_s + 3 + c.rise_s / 4}
        if not (onsets := [scene.troubled[pv].began_s for pv in scene.symptoms if pv in after]):
            continue
        lead_s = max(min(onsets) - act[-1].at_s, 0)
        strength = 0.85 if lead_s <= PROMPT_S else 0.45 * math.exp(-lead_s / LOOK_BACK_S)
        evidence = [joined(tell_write(write, layout.channel(write.pv).units) for write in changes[:4])]
        evidence.append(said("written {t} before the first sign", "запись за {t} до первого признака", t=lapse(lead_s)))
        own = any(layout.part(pv).device == layout.part(pvs[0]).device for pv in scene.symptoms)
        if (share := foreseen(scene, changes)) is not None:
            strength *= 0.4 + 0.6 * share
            en, ru = "by the response matrix it gives {n:.0%} of", "по матрице отклика это даёт {n:.0%}"
            evidence.append(said(en + " the orbit's change", ru + " изменения орбиты", n=share))
        elif all(pv in layout.correctors for pv in pvs) and scene.orbit_calm and not own:
            strength *= 0.3  # a corrector acts through the orbit
        device = some_of(list(dict.fromkeys(layout.part(pv).device for pv in pvs)), 4)
        claim = said("Someone changed {d} from outside SAVA", "уставку {d} изменили вне SAVA", d=device)
        if act[0].run:
            claim = said("{who} changed {d}", "уставку {d} изменили через SAVA ({who})", d=device, who=act[0].by)
        old = {write.pv: write.old for write in changes if write.old is not None}
        back = Remedy(said("Put {d} back", "Вернуть прежнюю уставку {d}", d=device), old) if old else None
        topic = Text.same(layout.channel(pvs[0]).description or pvs[0])
        numbers = {"lead_s": lead_s}
        yield Hypothesis("write", device, pvs, claim, tuple(evidence), strength, frozenset(after), topic, back, numbers)


def _shared_name(silent: Sequence[str], answering: Sequence[str]) -> str:
    """The shortest beginning of a name that all of these have, and none of the others."""
    for stem in accumulate(part + ":" for part in silent[0].split(":")[:-1]):
        if all(pv.startswith(stem) for pv in silent) and not any(pv.startswith(stem) for pv in answering):
            return stem[:-1]
    return ""


def connections(scene: Scene) -> Iterator[Hypothesis]:
    if not (silent := [pv for pv, course in scene.troubled.items() if course.state == "away"]):
        return
    answering = [pv for pv, course in scene.courses.items() if course.state not in ("away", "unknown")]
    devices = list(dict.fromkeys(scene.layout.part(pv).device for pv in silent))
    name, onsets = _shared_name(silent, answering) or some_of(devices, 4), [scene.troubled[pv].began_s for pv in silent]
    claim = said("the IOC of {d}, or the network to it, is down", "недоступен IOC {d} или сеть до него", d=name)
    if not answering and len(devices) > 1:
        claim = Text(en="SAVA has lost the network or the gateway", ru="у SAVA пропала сеть или шлюз")
    evidence = said(
        "channels that fell silent within {t}: {n}; others that still answer: {rest}",
        "каналов замолчало в пределах {t}: {n}; продолжают отвечать: {rest}",
        t=lapse(max(onsets) - min(onsets) + 1),
        n=len(silent),
        rest=len(answering),
    )
    topic = Text(en="A channel does not answer and has lost its IOC", ru="Канал не отвечает, потеряна связь с IOC")
    numbers = {"silent": float(len(silent))}
    yield Hypothesis(
        "connection", name, tuple(silent), claim, (evidence,), 0.95, frozenset(silent), topic, None, numbers
    )


def frozen(scene: Scene) -> Iterator[Hypothesis]:
    layout = scene.layout
    if not (stuck := [course for course in scene.troubled.values() if course.state == "frozen"]):
        return
    pvs = tuple(course.pv for course in stuck)
    devices = list(dict.fromkeys(layout.part(pv).device for pv in pvs))
    name, first = some_of(devices, 4), stuck[0]
    claim = said("the readout of {d} is stuck", "зависли показания {d}", d=name)
    if len(devices) > 1:
        claim = said(
            "the readouts of {d} stopped: a shared IOC or trigger", "зависли {d}: общий IOC или запуск", d=name
        )
    evidence = [first.told]
    if first.noise:
        evidence.append(said("its noise was {n}", "прежде шум был {n}", n=amount(first.noise, first.units, 2)))
    explains = frozenset((*pvs, *(sibling for pv in pvs for sibling in layout.siblings(pv))))
    what = layout.channel(first.pv).description
    topic = said("Stuck, repeats the same value: {what}", "Завис, повторяет одно значение: {what}", what=what)
    yield Hypothesis("frozen", name, pvs, claim, tuple(evidence), 0.9, explains, topic)
