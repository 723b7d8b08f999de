"""Finding channels by words, and keeping the index for that ready."""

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
from sava.core.values import Text
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.router import agent

SHOWN, KEPT = 40, 5000
NOUNS = Phrases("channel|pv|pvs|process variable|канал|пв")
SEEKING = Phrases(
    "which|find|list|search|look up|look for|name|called|address|is there|are there|do we have|how many",
    "найди|найти|поищи|ищи|список|перечисли|называется|называются|имя|имена|название|есть|сколько",
)
ASKING = Phrases("what|what's|show|give|какой|какие|каким|покажи|дай")
VALUES = Phrases("value|read|значение|показывает|прочитай|logbook|журнал")
LINES = Phrases("канал транспортировки|транспортный канал|перепускной канал|channel access")


class FindChannels(Args):
    """Find the names of channels from words, such as "vacuum gauges in sector 2". Reads no values."""

    query: str = Field(min_length=1, max_length=LONGEST_TEXT)


@agent.hears()
def hear_find(sentence: Sentence) -> FindChannels | None:
    own = sentence.copy()
    own.take_all(LINES)
    noun = own.find(NOUNS)
    if not noun or own.find(VALUES) or (any(token.kind == "name" for _, token in own) and not own.find(SEEKING)):
        return None
    if own.find(SEEKING) or noun.start == 0 or ((asking := own.find(ASKING)) and noun.start - asking.start <= 4):
        sentence.unread.clear()
        return FindChannels(query=sentence.text)
    return None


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


@agent.task
async def keep_indexed(site: Site) -> None:
    while True:
        with site.expect(lambda event: isinstance(event, CATALOGUE.kinds + FACILITY.kinds)) as change:
            await indexed(site)
            await change
