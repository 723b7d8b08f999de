"""Keeping the key directory, and sealing the private part of a reply so that only an interface can show it."""

from collections.abc import Sequence
from datetime import timedelta

from sava.commands.site import Site
from sava.core.events import Origin
from sava.core.facility import FACILITY
from sava.core.messages import Message
from sava.core.reply import Reply, merge, say
from sava.core.tasks.groups import AUDITOR, LEAD, TaskSettings, Teams
from sava.core.tasks.keys import DIRECTORIES, Box, Directory, Keyring, KeysPublished, PublicKey
from sava.core.values import Failed, Refused, Trouble


async def keys_of(site: Site) -> tuple[Keyring, Directory]:
    keyring = await site.port(Keyring)
    return keyring, keyring.newest(await site.state(DIRECTORIES))


async def renew_keys(site: Site, origin: Origin, replace: Sequence[str] = (), own: PublicKey | None = None) -> None:
    """Give a key to each party that has none, or an old one made here, or is in `replace`. `own` was made elsewhere."""
    mirror, keyring = await site.mirror(DIRECTORIES), await site.port(Keyring)
    parties = (LEAD, AUDITOR, *(await site.state(FACILITY))[Teams].groups)
    too_old = site.now() - timedelta(days=site.settings[TaskSettings].key_days)
    if not mirror.state:
        keyring.found()

    def due(party: str) -> bool:
        key = directory.current(party)
        return key is None or party in replace or (key.since < too_old and keyring.holds(key))

    while True:
        directory = keyring.newest(mirror.state)
        if own and own.id in (key.id for key in directory.keys):
            raise Refused("bad_key", en="That key has been used before.", ru="Этот ключ уже использовался.")
        new = [own if own and own.party == p else keyring.create(p) for p in parties if due(p)]
        if not new:
            return
        event = KeysPublished(directory=keyring.certify(directory.replacing(new, site.log.position)))
        if await site.append_at(mirror, event, origin, mirror.heads.get(event.subject, 0)):
            return


async def seal(site: Site, content: str, context: str, sender: str = LEAD, *readers: str) -> Box:
    """The sender, the lead and the auditor can always open it."""
    keyring, directory = await keys_of(site)
    keys = [key_of(directory, party) for party in dict.fromkeys((sender, LEAD, AUDITOR, *readers))]
    return keyring.seal(content.encode(), context, keys[0], keys)


def key_of(directory: Directory, party: str) -> PublicKey:
    if key := directory.current(party):
        return key
    raise Failed("no_key", en=f"The directory has no key for {party}.", ru=f"В каталоге нет ключа для {party}.")


async def unseal(site: Site, box: Box, context: str, sender: str = LEAD, seq: int = 0) -> bytes:
    keyring, directory = await keys_of(site)
    return keyring.open(box, context, directory.signer(box.signer, sender, seq))


async def sealed(site: Site, reply: Reply) -> Reply:
    """Offers stay in clear, since the conversation's next turn may name one."""
    box = await seal(site, reply.model_dump_json(exclude={"offers"}, round_trip=True), "reply")
    return Reply(sealed=(box.model_dump_json(),), offers=reply.offers, question=reply.question, lang=reply.lang)


async def unsealed(site: Site, reply: Reply) -> Reply:
    """What an interface shows to the person whom the reply is for."""
    if not reply.sealed:
        return reply
    try:
        parts = [
            Reply.model_validate_json(await unseal(site, Box.model_validate_json(b), "reply")) for b in reply.sealed
        ]
    except Trouble as trouble:
        parts = [say(trouble.problem(reply.lang), problem=trouble.problem)]
    return merge([*parts, reply], sealed=())


async def unsealed_messages(site: Site, messages: list[Message]) -> list[Message]:
    async def shown(message: Message) -> Message:
        if message.reply and message.reply.sealed:
            return message.model_copy(update={"reply": await unsealed(site, message.reply)})
        if message.replies and any(reply.sealed for reply in message.replies.values()):
            replies = {lang: await unsealed(site, reply) for lang, reply in message.replies.items()}
            return message.model_copy(update={"replies": replies})
        return message

    return [await shown(message) for message in messages]
