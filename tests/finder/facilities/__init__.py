"""Invented facilities in different naming styles, with model-labelled requests.

A file lists channels as `NAME | description`, then `---`, then requests as `words => pattern of whole names`.
In a channel's line `{1..3}` and `{A=words,B=words}` multiply it, and `$1` in the description is the first of those.
"""

import re
from itertools import product
from pathlib import Path
from statistics import mean

from sava.core.catalogue import Catalogue, Channel
from sava.core.config import Facility
from sava.core.finding.index import index_of
from sava.core.finding.search import search

OPEN = ("tandem", "light_source", "xfel", "wordy")
ASIDE = ("proton_linac", "collider", "medical")  # scored, but never tuned to


def _choices(group):
    if numbers := re.fullmatch(r"(\d+)\.\.(\d+)", group):
        low, high = numbers.groups()
        return [(f"{number:0{len(low)}}", str(number)) for number in range(int(low), int(high) + 1)]
    return [(item.partition("=")[0], item.rpartition("=")[2]) for item in group.split(",")]


def load(name):
    """The channels, and each request with the names that it means."""
    listing, asked = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").split("---\n")
    channels = []
    for line in listing.splitlines():
        pattern, _, description = line.partition(" | ")
        for chosen in product(*map(_choices, re.findall(r"\{(.*?)\}", pattern))):
            pv = re.sub(r"\{.*?\}", "{}", pattern).format(*(part for part, _ in chosen))
            channels.append(Channel(pv, re.sub(r"\$(\d)", r"{\1}", description).format("", *(w for _, w in chosen))))
    cases = []
    for text, pattern in (line.split(" => ") for line in asked.splitlines()):
        cases.append((text, {channel.name for channel in channels if re.fullmatch(pattern, channel.name)}))
        assert cases[-1][1], text
    return channels, cases


def f1(found, wanted):
    return 2 * len(set(found) & wanted) / (len(found) + len(wanted))


def score(name, bare=False):
    channels, cases = load(name)
    index = index_of(Catalogue.of(Channel(channel.name) if bare else channel for channel in channels), Facility())
    return mean(f1(search(index, text).names, wanted) for text, wanted in cases)
