"""A spoken turn of the conversation, for every interface that has a microphone."""

import logging

from sava.commands.files import store
from sava.commands.sealed import unsealed
from sava.core.catalogue import CATALOGUE
from sava.core.facility import FACILITY
from sava.core.people import Identity, Role
from sava.core.reply import Block, File, Reply
from sava.core.speech import LARGEST_RECORDING_BYTES, Audio, Ears, Mouth, Spoken, aloud, primers, respelt
from sava.core.values import Refused, Text, Trouble
from sava.ui.gateway import Ask, Gateway

HEARD = Text(en="Heard: “{}”", ru="Услышано: «{}»")
PRACTICE = Text(en="Practice. ", ru="Тренировка. ")
logger = logging.getLogger(__name__)


async def ask_aloud(gateway: Gateway, who: Identity, content: bytes, media_type: str, ask: Ask) -> Reply:
    """`ask` gives all but the words. The reply begins with what was heard, and ends with its own gist as sound."""
    site, audio = gateway.site, Audio(content, media_type.partition(";")[0].strip().lower())
    async with gateway.acting(who, Role.KNOWLEDGE, "voice"):
        if not 0 < len(content) <= LARGEST_RECORDING_BYTES:
            limit_mb = LARGEST_RECORDING_BYTES // 2**20
            en, ru = f"The recording is empty or over {limit_mb} MB.", f"Запись пуста или больше {limit_mb} МБ."
            raise Refused("bad_recording", en=en, ru=ru)
    catalogue, likely = await site.state(CATALOGUE), ask.lang or (await gateway.talk(who)).lang
    expected = primers(catalogue, (await site.state(FACILITY))[Spoken])
    heard = respelt(await (await site.port(Ears)).hear(audio, expected, likely), catalogue)
    if not any(map(str.isalnum, heard)):
        raise Refused("nothing_heard", en="I heard no words. Please say it again.", ru="Слов не слышно. Повторите.")

    async def keep(name: str, sound: Audio) -> File:
        return File(
            name=f"{name}.{sound.ending}",
            media_type=sound.media_type,
            sha256=await store(site, sound.content, who.name),
        )

    # The recording stays with the request, so that a mishearing can be told from a slip of the tongue.
    spoken = {"text": heard, "voice": True, "files": (*ask.files, await keep("recording", audio))}
    reply = await gateway.ask(who, ask.model_copy(update=spoken))
    private, reply = bool(reply.sealed), await unsealed(site, reply)
    blocks: list[Block] = [HEARD(reply.lang).format(heard), *reply.blocks]
    gist = PRACTICE(reply.lang) * (reply.machine == "practice") + aloud(reply, catalogue)
    try:
        if not private:  # a spoken answer is stored unsealed
            blocks.append(await keep("answer", await (await site.port(Mouth)).speak(gist, reply.lang)))
    except Trouble as trouble:  # the written answer stands
        logger.warning("no spoken answer: %s", trouble)
    return reply.model_copy(update={"blocks": tuple(blocks), "data": reply.data | {"heard": heard}})
