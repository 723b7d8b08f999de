"""Whether what was done about an incident has helped."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sava.core.diagnosis.controls import net, tell_write
from sava.core.diagnosis.courses import Course, level
from sava.core.diagnosis.findings import Outcome, Verdict
from sava.core.diagnosis.ranking import Ranking
from sava.core.diagnosis.scene import Scene, Write
from sava.core.diagnosis.wording import joined, said
from sava.core.history import Floats
from sava.core.reply import Block, table
from sava.core.values import Lang, Text

LEFT_OVER = 0.2  # of a channel's excursion, that still counts as back
MOST_ROWS = 6
VERDICTS: dict[Verdict, Text] = {
    "helped": Text(en="It helped", ru="Помогло"),
    "partly": Text(en="It helped in part", ru="Помогло частично"),
    "no": Text(en="It has not helped", ru="Не помогло"),
}


class Recovery(NamedTuple):
    course: Course
    now: float
    back: bool


def judged_by(scene: Scene, ranking: Ranking) -> list[str]:
    """The incident's channels, after the one where the cause shows."""
    own = ranking.cause.pvs[:1] if ranking.cause else ()
    return [pv for pv in dict.fromkeys((*own, *scene.symptoms)) if not scene.layout.is_setpoint(pv)]


def is_cure(scene: Scene, ranking: Ranking, writes: Sequence[Write]) -> bool:
    """Whether these could be an attempt at one. A measurement, which puts everything back, is none."""
    layout = scene.layout
    pvs = [write.pv for write in (*net(writes), *(write for write in writes if layout.is_command(write.pv)))]
    devices = {layout.part(pv).device for pv in scene.symptoms} | {one.device for one in ranking.hypotheses}
    remedies = {pv for one in ranking.hypotheses if one.remedy for pv in one.remedy.pvs}
    planes = {layout.pickups[pv] for pv in scene.symptoms if pv in layout.pickups and pv in scene.moved}
    touched = (pv in remedies or layout.part(pv).device in devices or layout.correctors.get(pv) in planes for pv in pvs)
    return bool(judged_by(scene, ranking)) and any(touched)


def recovery(course: Course, lately: Floats, in_alarm: bool) -> Recovery:
    now = level(lately)
    if in_alarm or math.isnan(now):
        back = False
    elif course.state == "frozen":
        back = now != course.after
    elif course.state == "moved" and abs(course.change) > 3 * course.noise:
        back = abs(now - course.before) <= max(LEFT_OVER * abs(course.change), 3 * course.noise)
    else:  # no level is known from before the trouble, so the end of its alarm is all there is to go by
        back = True
    return Recovery(course, now, back)


def outcome(scene: Scene, act: str, writes: Sequence[Write], recoveries: Sequence[Recovery]) -> Outcome:
    back, channels = sum(one.back for one in recoveries), len(recoveries)
    shown = net(writes) or writes[-1:]  # a command is back at its old value at once
    done = joined(tell_write(write, scene.layout.channel(write.pv).units) for write in shown[:3])
    done = joined([done, Text.same(f"… ({len(shown)})")]) if len(shown) > 3 else done
    verdict: Verdict = "helped" if back >= 0.8 * channels else "partly" if back >= 0.25 * channels else "no"
    return Outcome(act=act, done=done, verdict=verdict, back=back, channels=channels)


def headline(result: Outcome) -> Text:
    return said(
        "{verdict}: {back} of {channels} channels are back to normal after {done}.",
        "{verdict}: в норму вернулось каналов {back} из {channels} после записи {done}.",
        verdict=VERDICTS[result.verdict],
        back=result.back,
        channels=result.channels,
        done=result.done,
    )


def details(recoveries: Sequence[Recovery], lang: Lang) -> Block:
    header: Mapping[Lang, tuple[str, ...]] = {
        "en": ("Channel", "Before", "At worst", "Now", ""),
        "ru": ("Канал", "До", "В худший момент", "Сейчас", ""),
    }
    marks = Text(en="not back", ru="не в норме"), Text(en="back", ru="в норме")
    rows = (
        (course.pv, *(course.show(value)(lang) for value in (course.before, course.after, now)), marks[back](lang))
        for course, now, back in sorted(recoveries, key=lambda one: one.back)[:MOST_ROWS]
    )
    return table(header[lang], rows)
