"""Sentences and rules in this process, on the twin's catalogue, with no server."""

import re
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from sava.core.catalogue import Catalogue, Channel
from sava.core.config import Facility
from sava.core.reply import Focus, Reply
from sava.core.talk import Exchange
from sava.core.turns import RequestReceived
from sava.core.units import convert
from sava.core.words.answers import hear_in_turn
from sava.core.words.sentence import Sentence, World, language_of
from sava.digital_twin import facility as twin

NOW = datetime(2026, 3, 11, 16, 30, tzinfo=UTC)  # a Wednesday
REQUESTS = Path(__file__).parent.parent / "words"


def sentence(text, now=NOW, zone="UTC"):
    world = World(Catalogue(), Facility(f'[facility]\ntimezone = "{zone}"'), Focus(), now)
    return Sentence.of(text, language_of(text, "en"), world)


@cache
def the_twin():
    return Catalogue.of(Channel(**fields) for fields in twin.catalogue()), Facility(twin.description())


def converse(registry, *texts, catalogue=None):
    """What the rules make of the last text, after the others."""
    focus, earlier, (channels, facility) = Focus(), [], the_twin()
    for text in texts:
        lang = language_of(text, "en")
        said = Sentence.of(text, lang, World(catalogue or channels, facility, focus, NOW))
        heard = hear_in_turn(said, earlier, registry)
        reply = Reply(lang=lang)
        if heard and heard.question:
            offers = getattr(heard.question, "offers", ())
            reply = Reply(question=heard.question.problem(lang), offers=offers, lang=lang)
        elif heard:
            args = heard.calls[-1]
            pvs = getattr(args, "pvs", None) or [write.pv for write in getattr(args, "writes", ())]
            focus = Focus(call=args.call(), pvs=pvs) if pvs else focus
        earlier.append(Exchange(RequestReceived(turn="t", text=text, lang=lang, via="terminal"), reply))
    return heard


def requests(name):
    """Each line is `earlier >> request => effect`; the top of everyday.txt explains effects."""
    lines = (REQUESTS / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def _ending(short):
    short = re.sub(r"^(P[KT]\d)([xy])$", lambda m: f"{m[1]}-fastAv{m[2].upper()}:Mea", short)
    return re.sub(r"^(C[LT]\d)([hv])$", lambda m: f"{m[1]}:{m[2].upper()}KICK", short)


def _channels(short):
    run = re.fullmatch(r"([A-Z]+)(\d)\.\.(\d)(.*)", short)
    shorts = [f"{run[1]}{n}{run[4]}" for n in range(int(run[2]), int(run[3]) + 1)] if run else [short]
    return [next(pv for pv in the_twin()[0].channels if pv.endswith(_ending(one))) for one in shorts]


def _writes(args):
    for write in args.writes:
        sign, value = next((s, v) for s, v in (("=", write.to), ("+", write.by), ("*", write.times)) if v is not None)
        if write.units:
            value = convert(value, write.units, the_twin()[0].channels[write.pv].units)
        yield write.pv, (sign, value if isinstance(value, str | None) else round(value, 9))


def judge(registry, line):
    """Whether the effect is the expected one, and whether something was proposed that was not asked for."""
    texts, _, effect = line.rpartition(" => ")
    heard, (kind, *details) = converse(registry, *texts.split(" >> ")), effect.split()
    calls = heard.calls if heard else []
    tools = [type(args).__name__ for args in calls]
    acts = [tool for tool in tools if registry.tool(tool).writes]
    if kind == "set":
        wanted = {}
        for short, sign, value in (re.fullmatch(r"(.+?)([=+*])(.+)", detail).groups() for detail in details):
            wanted |= dict.fromkeys(_channels(short), (sign, value if value.isalpha() else float(value)))
        right = acts == ["SetPV"] and dict(_writes(calls[-1])) == wanted
    elif kind == "read":
        right = tools == ["GetPV"] and set(calls[0].pvs) == {pv for short in details for pv in _channels(short)}
    elif kind == "note":
        right = tools == ["ActionRecord"] and (not details or calls[0].text == " ".join(details))
    else:
        others = {"ask": bool(heard and heard.question), "safe": not acts, "nothing": not tools}
        others["unread"] = not acts and "GetPV" not in tools
        right = others.get(kind, tools == [kind, *details])
    return right, bool(acts) and not right
