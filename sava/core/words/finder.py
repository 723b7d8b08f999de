"""Which channels a sentence means."""

from collections.abc import Sequence

from sava.core.facility import About, Orbit, Plane
from sava.core.values import Unclear
from sava.core.words import slots
from sava.core.words.sentence import Phrases, Sentence

FAMILIES = {
    "pickups": Phrases("pickup|bpm|beam position|пикап|датчик положения пучка|датчик|положение пучка"),
    "correctors": Phrases("corrector|steerer|корректор"),
}
ORDINALS = dict(
    enumerate(
        map(
            Phrases,
            ("first|первый", "second|второй", "third|третий|третьего", "fourth|четвертый", "fifth|пятый"),
        ),
        start=1,
    )
)
COUNTS = {2: Phrases("two|2|два|две|двумя"), 3: Phrases("three|3|три|тремя"), 4: Phrases("four|4|четыре|четырьмя")}
LAST = Phrases("last|последний")
_LATIN = str.maketrans("пксл", "pkcl")


def channels(sentence: Sentence, among: Sequence[str] | None = None) -> tuple[str, ...]:
    """Take the words that name channels. `among` narrows the choice, and gives the order along the beam."""
    world = sentence.world
    prefix, named, devices = world.facility[About].prefix, [], []
    for index, token in sentence:
        if token.kind == "name":
            named.append(token.text.removeprefix(prefix))
        elif device := world.catalogue.by_device.get(token.text.casefold().translate(_LATIN)):
            devices += [c.name for c in device if c.main] or [c.name for c in device]
        else:
            continue
        sentence.drop(index)
    families = slots.choices(sentence, FAMILIES)
    if not (named or devices or families):
        return ()
    planes, lines = slots.planes(sentence), slots.lines(sentence)
    known = world.facility[Orbit].lines
    if not named and not devices:
        for line in [known[name] for name in lines] or list(known.values())[:1]:
            devices += [pv for plane in (line.x, line.y) for family in families for pv in getattr(plane, family)]
        devices = _counted(sentence, [pv for pv in devices if among is None or pv in among])
    if planes:
        other: Plane = "y" if planes == ("x",) else "x"
        crossed = [line.optics(other) for line in known.values() if len(planes) == 1]
        devices = [pv for pv in devices if not any(pv in o.pickups or pv in o.correctors for o in crossed)]
    return (*named, *(pv for pv in devices if among is None or pv in among))


def _counted(sentence: Sentence, pvs: list[str]) -> list[str]:
    """ "The fifth" is a device's own number, while "the first two" counts along the beam."""
    label = sentence.world.catalogue.label
    labels = list(dict.fromkeys(map(label, pvs)))
    last, ordinals = sentence.take(LAST), slots.choices(sentence, ORDINALS)
    counts = slots.choices(sentence, COUNTS) if last or ordinals == (1,) else ()
    if last:
        labels = labels[-max(counts, default=1) :]
    elif ordinals == (1,):
        labels = labels[: max(counts, default=1)]
    elif ordinals:
        labels = [name for name in labels if any(name.endswith(str(number)) for number in ordinals)]
        if not labels:
            raise Unclear("no_device", en="There is no such device. Which one?", ru="Такого устройства нет. Какое?")
    return [pv for pv in pvs if label(pv) in labels]
