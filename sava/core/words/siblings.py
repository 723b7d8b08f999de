"""From some channels to others of the same devices."""

import re

from sava.core.words import finder
from sava.core.words.sentence import Sentence

_POWER = re.compile(r"on.?off|enabl|switch|power|\bon\b|вкл", re.IGNORECASE)
_PASSAGE = re.compile(r"open|clos|откр|закр", re.IGNORECASE)


def related(sentence: Sentence, words: str, pvs: tuple[str, ...], *, writing: bool = False) -> tuple[str, ...]:
    """What "and its `words`?" would mean after these channels; failing that, they themselves."""
    label = sentence.world.catalogue.label
    asked = Sentence.of(words, sentence.lang, sentence.world)
    found = finder.channels(asked, writing=writing, like=pvs) if pvs else ()
    return found if found and {*map(label, found)} == {*map(label, pvs)} else pvs


def switches(sentence: Sentence, pvs: tuple[str, ...], state: str) -> tuple[str, ...]:
    """Those that can be On and Off, or Open and Closed. One that was named in full is taken at its word."""
    known, fits = sentence.world.catalogue.channels, (_POWER if state in ("On", "Off") else _PASSAGE).search
    typed = {token.text for token in sentence.tokens if token.kind == "name"}
    plain = [pv for pv in pvs if pv not in known or not known[pv].units]
    return tuple(pv for pv in plain if pv in typed or pv not in known or fits(f"{pv} {known[pv].description}"))
