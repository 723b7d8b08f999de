"""What the routing model is told. No text of a document or of the logbook is ever part of it."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from sava.core.catalogue import Catalogue
from sava.core.channels import show
from sava.core.facility import About, Orbit
from sava.core.model import Message
from sava.core.reply import Reply
from sava.core.talk import Exchange
from sava.core.values import Unclear
from sava.core.window import SHORTENED
from sava.core.words import finder
from sava.core.words.sentence import Sentence

INSTRUCTIONS = """You route an accelerator operator's request to tools. The operator sees the tools' results, never \
your words, so do not state results. Call only what was asked for. Never guess a channel's name: look it up first. \
A tool that changes the machine only proposes, and the operator confirms without you. When the request is served, \
answer "done". If something essential is missing, ask one short question in the operator's language."""
MOST_LISTED, MOST_HINTS, MOST_NUMBERS, DEEPEST = 200, 12, 20, 4


def opening(sentence: Sentence, earlier: Sequence[Exchange]) -> list[Message]:
    world = sentence.world
    facts = [INSTRUCTIONS, f"It is now {world.facility[About].clock(world.now, '%A %Y-%m-%dT%H:%M%z')}."]
    if lines := world.facility[Orbit].lines:
        facts.append(f"Beam lines: {', '.join(lines)}.")
    with suppress(Unclear):
        if pvs := finder.channels(sentence.copy()):
            facts.append("Channels that may be meant:\n" + _listed(pvs[:MOST_HINTS], world.catalogue))
    messages = [Message("system", "\n".join(facts))]
    for exchange in earlier:
        if exchange.reply:
            said, done = _retold(exchange.request.text, exchange.reply)
            messages += [Message("user", said, spare="history"), Message("assistant", done, spare="history")]
    return [*messages, Message("user", sentence.text)]


def _retold(text: str, reply: Reply) -> tuple[str, str]:
    tools = ", ".join(call.tool for call in reply.calls)
    said = "(a note for the logbook)" if "ActionRecord" in tools else text[:500] or "(a button)"
    if reply.question:
        return said, "(I asked for a missing detail.)" if tools else reply.question
    return said, f"(Called {tools}. {' '.join(reply.pvs[:MOST_HINTS])})" if tools else "(Nothing was done.)"


def result(reply: Reply, catalogue: Catalogue) -> str:
    """Readings, channel names and numbers: the parts of a reply that no author of a text controls."""
    if reply.problem:
        return f"Not done: {reply.problem.code}."
    lines = ["Shown to the operator."]
    for reading in reply.readings[:MOST_LISTED]:
        value = show(reading.value, reading.units)
        long = isinstance(reading.value, tuple) and "…" in value
        lines.append(f"{reading.pv} = {value} {reading.flaw or ''}".rstrip() + SHORTENED * long)
    if not reply.readings:
        lines.append(_listed(reply.pvs[:MOST_LISTED], catalogue))
    if numbers := _numbers(reply.data, DEEPEST):
        lines.append(json.dumps(numbers))
    return "\n".join(filter(None, lines)) + SHORTENED * (len(reply.pvs) > MOST_LISTED)


def _listed(pvs: Sequence[str], catalogue: Catalogue) -> str:
    known = catalogue.channels
    return "\n".join(f"{pv} {known[pv].description[:80]}" if pv in known else pv for pv in pvs)


def _numbers(node: object, depth: int) -> object:
    if isinstance(node, dict) and depth:
        fields = ((key, _numbers(value, depth - 1)) for key, value in islice(node.items(), MOST_NUMBERS))
        return {key: value for key, value in fields if value is not None and re.fullmatch("[a-z_]{1,20}", key)} or None
    if isinstance(node, list | tuple) and depth:
        kept = [value for item in node[:MOST_NUMBERS] if (value := _numbers(item, depth - 1)) is not None]
        return [*kept, SHORTENED.strip()] if kept and len(node) > MOST_NUMBERS else kept or None
    return node if isinstance(node, int | float) else None
