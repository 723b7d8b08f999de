"""Who is speaking to the bot, where, and in which language."""

from dataclasses import dataclass

from aiogram.types import InaccessibleMessage, Message, User

from sava.core.people import Identity
from sava.core.ports import Shelf
from sava.core.values import Lang
from sava.ui.gateway import Gateway
from sava.ui.telegram.screen import Chat


@dataclass(frozen=True)
class Visit:
    who: Identity
    chat: Chat
    lang: Lang

    def t(self, en: str, ru: str) -> str:
        return ru if self.lang == "ru" else en


def chat_of(message: Message | InaccessibleMessage) -> Chat:
    topic = message.message_thread_id if isinstance(message, Message) and message.is_topic_message else None
    return Chat(message.chat.id, topic, None if message.chat.type == "private" else message.message_id)


def app_language(user: User) -> Lang:
    return "ru" if (user.language_code or "").startswith("ru") else "en"


class Languages:
    """A conversation is forgotten after a long silence, but an alarm must still come in its person's language."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._kept: dict[int, Lang] = {}

    async def of(self, name: str, account: int, otherwise: Lang = "en") -> Lang:
        if (talk := await self._gateway.talk(Identity(name=name, via="telegram"))).exchanges:
            return talk.lang
        if account not in self._kept:
            kept = await (await self._gateway.site.port(Shelf)).get(f"telegram.lang.{account}")
            if kept is None:
                return otherwise
            self._kept[account] = "ru" if kept.value == b"ru" else "en"
        return self._kept[account]

    async def keep(self, account: int, lang: Lang) -> None:
        if self._kept.get(account) != lang:
            self._kept[account] = lang
            await (await self._gateway.site.port(Shelf)).put(f"telegram.lang.{account}", lang.encode())
