"""Finding channels by words, and keeping the index for that ready."""

import asyncio
from contextlib import suppress

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.catalogue import find, indexed
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.facility import FACILITY
from sava.core.finding.search import LONGEST_TEXT
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Block, Reply, say, table
from sava.core.values import Text, Unclear
from sava.core.words import finder
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.router import agent

SHOWN, KEPT = 40, 5000
START_UP_S = 2
NOUNS = "channel|pv|pvs|process variable|канал|каналы|пв|переменная"
OPENINGS = (
    "where is|which|which are|what|what is|what's|what are|find|list|show|give|search|search for|look up"
    "|look for|name|names|is there|are there|do we have|how many"
    "|какой|какие|каким|найди|найти|поищи|ищи|список|перечисли|покажи|дай"
    "|как зовется|как называется|как называются|имя|имена|название|есть ли|сколько"
)
ABOUT_CHANNELS, AROUND = (
    Phrases(NOUNS),
    Phrases(OPENINGS, "is|are|do|there|called|named|exist|have|we|есть|отвечает|за"),
)
VALUES = Phrases("value|read|значение|показывает|прочитай")
OTHER_CHANNELS = Phrases("канал транспортировки|транспортный канал|перепускной канал|в канале|channel access")
NEAR = 8  # words from the opening to "channels"


class FindChannels(Args):
    """Find the names of channels from words, such as "vacuum gauges in sector 2". Reads no values."""

    query: str = Field(min_length=1, max_length=LONGEST_TEXT)


@agent.hears(OPENINGS, NOUNS)
def hear_find(sentence: Sentence) -> FindChannels | None:
    whole = sentence.only(range(len(sentence.tokens)))
    whole.take_all(OTHER_CHANNELS)
    noun, opened = whole.find(ABOUT_CHANNELS), min(whole.unread.keys() - sentence.unread.keys(), default=0)
    if not noun or noun.start - opened > NEAR or whole.find(VALUES):
        return None
    if any(token.text in sentence.world.catalogue.channels for _, token in whole if token.kind == "name"):
        return None  # they know the name already
    if noun.start == opened and sentence.tokens[:opened] and whole.only(range(opened)).leftover():
        return None  # "plot channel ..."
    with suppress(Unclear):
        finder.channels(sentence)
    sentence.take_all(ABOUT_CHANNELS)
    sentence.take_all(AROUND)
    if sentence.leftover():
        sentence.rest()
    return FindChannels(query=sentence.text)


@agent.hears("find|locate|найди|найти", whole=True)
def hear_find_device(sentence: Sentence) -> FindChannels | None:
    return FindChannels(query=sentence.text) if finder.channels(sentence) else None


@agent.tool(Role.OBSERVER, Text(en="Which channels measure vacuum?", ru="Какие каналы измеряют вакуум?"))
async def find_channels(args: FindChannels, call: Call) -> Reply:
    choice, known = await find(call.site, args.query), (await call.site.state(CATALOGUE)).channels
    names, ignored = choice.names, ", ".join(choice.ignored[:10])
    blocks: list[Block] = [call.t(f"Channels: {len(names)}", f"Каналов: {len(names)}")]
    if names:
        blocks.append(table((), ((name, known[name].description if name in known else "") for name in names[:SHOWN])))
    elif known:
        blocks = [call.t("No channel fits those words.", "Таких каналов не нашлось.")]
    else:
        blocks = [call.t("The catalogue is empty: `sava channels import`.", "Каталог пуст: `sava channels import`.")]
    if (more := len(names) - SHOWN) > 0:
        blocks.append(
            call.t(f"And {more} more: name a device or a place.", f"И ещё {more}: уточните устройство или место.")
        )
    if names and ignored:
        blocks.append(call.t(f"Not matched: {ignored}.", f"Не учтено: {ignored}."))
    # A part of the answer must not pass for all of it in "read them".
    pvs = names if len(names) <= KEPT else ()
    return say(*blocks, data={"channels": names[:KEPT], "count": len(names)}, pvs=pvs)


@agent.chore
async def keep_indexed(site: Site) -> None:
    if (await site.state(CATALOGUE)).size > finder.INDEXED_AT_ONCE:
        await asyncio.sleep(START_UP_S)  # the indexing thread would slow the rest of start-up
    while True:
        with site.expect(lambda event: isinstance(event, CATALOGUE.kinds + FACILITY.kinds)) as change:
            await indexed(site)
            await change
