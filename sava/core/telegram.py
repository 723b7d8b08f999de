"""Whose Telegram account is whose, and what an administrator allows there."""

from dataclasses import dataclass, field, replace

from pydantic import Field, SecretStr, field_validator

from sava.core.config import Setting
from sava.core.events import Event, Fold, Record
from sava.core.people import Identity, PersonRemoved, RoleGranted
from sava.core.values import MachineKind, Refused

CONSUMER = "telegram"  # the durable one that notices wait in


class TelegramSettings(Setting):
    key = "telegram"
    token: SecretStr = Field(default=SecretStr(""), description="The bot's token from @BotFather; empty for no bot.")
    api: str = Field(default="https://api.telegram.org", pattern=r"^https?://\S+$", description="The Bot API server.")
    stale_s: float = Field(default=120, gt=0, description="A message that took longer to arrive is not acted on.")

    @field_validator("token")
    @classmethod
    def _shaped_like_a_token(cls, token: SecretStr) -> SecretStr:
        bot, _, secret = (whole := token.get_secret_value()).partition(":")
        if whole and not (bot.isdecimal() and secret.split() == [secret]):
            raise ValueError("a token looks like 123456:ABC-def")
        return token


class TelegramEvent(Event):
    aggregate = "telegram"


class TelegramLinked(TelegramEvent):
    name: str
    account: int


class TelegramUnlinked(TelegramEvent):
    name: str


class TelegramGroupDecided(TelegramEvent):
    """Everyone in a group reads the bot's answers there, linked or not."""

    chat: int
    allowed: bool


class TelegramConsentDecided(TelegramEvent):
    """Whether proposals for the real machine may be confirmed from Telegram."""

    allowed: bool


@dataclass(frozen=True)
class Telegram:
    people: frozenset[str] = frozenset()
    accounts: dict[str, int] = field(default_factory=dict)  # by the person's name
    groups: frozenset[int] = frozenset()
    consent: bool = False

    def person(self, account: int) -> str | None:
        return next((name for name, linked in self.accounts.items() if linked == account), None)

    def confirms_on(self, machine: MachineKind) -> bool:
        return machine != "real" or self.consent


def _evolve(state: Telegram, record: Record[Event]) -> Telegram:
    match record.event:
        case RoleGranted(name=name):
            return replace(state, people=state.people | {name})
        # A link that raced with its person's removal must not wait for a namesake.
        case TelegramLinked(name=name, account=account) if name in state.people:
            return replace(state, accounts=state.accounts | {name: account})
        case TelegramUnlinked(name=name) | PersonRemoved(name=name):
            people = state.people - {name} if isinstance(record.event, PersonRemoved) else state.people
            return replace(state, people=people, accounts={n: a for n, a in state.accounts.items() if n != name})
        case TelegramGroupDecided(chat=chat, allowed=allowed):
            return replace(state, groups=state.groups | {chat} if allowed else state.groups - {chat})
        case TelegramConsentDecided(allowed=allowed):
            return replace(state, consent=allowed)
    return state


TELEGRAM: Fold[Telegram] = Fold((TelegramEvent, RoleGranted, PersonRemoved), Telegram, _evolve)


def decide_link(state: Telegram, name: str, account: int) -> TelegramLinked:
    if name not in state.people:
        raise Refused(
            "no_person",
            en=f"{name} is not registered here: add them with `sava people` first.",
            ru=f"Пользователь {name} не зарегистрирован: сначала добавьте его через `sava people`.",
        )
    if (other := state.person(account)) not in (None, name):
        raise Refused(
            "account_taken",
            en=f"Account {account} is linked to {other}: unlink it first.",
            ru=f"Аккаунт {account} уже привязан ({other}): сначала отвяжите его.",
        )
    return TelegramLinked(name=name, account=account)


def decide_unlink(state: Telegram, name: str) -> TelegramUnlinked:
    if name not in state.accounts:
        raise Refused("not_linked", en=f"{name} has no linked account.", ru=f"Нет привязанного аккаунта: {name}.")
    return TelegramUnlinked(name=name)


def require_may_confirm(state: Telegram, who: Identity, machine: MachineKind) -> None:
    if who.via == "telegram" and not state.confirms_on(machine):
        raise Refused(
            "telegram_consent",
            en="On the real machine, confirming from Telegram is off: confirm on the web or in the terminal.",
            ru="На реальной машине подтверждение из Telegram выключено: подтвердите в браузере или терминале.",
        )
