"""Hearing and speaking: the settings, the ports, and what of a reply is said aloud."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from pydantic import Field, SecretStr

from sava.core.catalogue import Catalogue
from sava.core.config import Setting, Trait
from sava.core.reply import Reply, Table
from sava.core.values import Lang, Text

LONGEST_RECORDING_S = 120
LARGEST_RECORDING_BYTES = 12 * 2**20
MOST_SPOKEN, MOST_ROWS, MOST_DEVICES = 400, 3, 16
# Whisper takes these for what was said before, and keeps to their words and spelling.
PRIMERS = Text(
    en="Accelerator: plot, orbit, pickup, BPM, corrector, quadrupole, klystron, tripped, linac, mrad, logbook, shift.",
    ru="Пультовая ускорителя: орбита, пикап, корректор, квадруполь, клистрон, линак, мрад, журнал, смена.",
)
ON_SCREEN = Text(en="The rest is on the screen.", ru="Остальное на экране.")
PROPOSED = Text(
    en="The proposal is on the screen. Check it, and confirm by hand: a voice can't.",
    ru="Предложение на экране. Проверьте его и подтвердите вручную: голосом нельзя.",
)
ENDINGS = {"mpeg": "mp3", "x-wav": "wav", "wave": "wav", "x-m4a": "m4a", "x-flac": "flac", "opus": "ogg"}
UNITS = {
    "en": {"mm": "millimetres", "µm": "microns", "mrad": "milliradians", "mA": "milliamperes", "→": "to"},
    "ru": {"мм": "миллиметра", "мкм": "микрона", "мрад": "миллирадиана", "мА": "миллиампера", "→": "на"},
}


class VoiceSettings(Setting):
    key = "voice"
    whisper: str = Field(
        default="openai/whisper-small", description="The local model: a Hugging Face name or a folder."
    )
    url: str = Field(
        default="", pattern=r"^(https?://\S+)?$", description="An OpenAI-compatible audio endpoint, used in its place."
    )
    api_key: SecretStr = Field(default=SecretStr(""), description="For the endpoint.")
    hearing_model: str = Field(default="whisper-1", description="The endpoint's model for recognition.")
    speaking_model: str = Field(default="", description="The endpoint's model for speech; empty for local espeak-ng.")
    speaker: str = Field(default="alloy", description="The endpoint's voice.")


class Spoken(Trait):
    key = "speech"
    words: tuple[str, ...] = Field(default=(), description="Names and terms that recognition should expect.")


class Audio(NamedTuple):
    content: bytes
    media_type: str

    @property
    def ending(self) -> str:
        return ENDINGS.get(kind := self.media_type.partition("/")[2], kind)


class Ears(Protocol):
    async def hear(self, audio: Audio, primers: Text, likely: Lang) -> str:
        """The words, in whichever of the two languages they are; empty if nothing was said."""


class Mouth(Protocol):
    async def speak(self, text: str, lang: Lang) -> Audio: ...


def primers(catalogue: Catalogue, own: Spoken) -> Text:
    """The first and last device of each family teach the spelling of them all."""
    families: dict[str, list[str]] = {}
    for channels in catalogue.by_device.values():
        families.setdefault(re.sub(r"\d+", "", channels[0].device), []).append(channels[0].device)
    devices = [name for family in families.values() for name in dict.fromkeys((family[0], family[-1]))]
    names = ", ".join((*devices[:MOST_DEVICES], *own.words))
    return Text(en=f"{PRIMERS.en} {names}.", ru=f"{PRIMERS.ru} {names}.") if names else PRIMERS


def respelt(heard: str, catalogue: Catalogue) -> str:
    """Recognition runs spelt-out names into their neighbours ("PLOTPK4Y"), and improvises units."""

    def part(word: re.Match[str]) -> str:
        letters, number, plane = word.groups()
        if word[0].casefold() not in catalogue.by_device:
            for start in range(len(letters)):
                # A letter or two before a known name may be another device's name.
                if start not in (1, 2) and (letters[start:] + number).casefold() in catalogue.by_device:
                    return f"{letters[:start].lower()} {letters[start:].upper()}{number} {plane.lower()}".strip()
        return word[0]

    heard = re.sub(r"(?<![\w:-])([a-z]+)-?(\d+)-?([xy]?)(?![\w:-])", part, heard, flags=re.I)
    return re.sub(r"\bmill?[aei][- ]?radi[aeo]ns?\b", "mrad", heard, flags=re.I)


def aloud(reply: Reply, catalogue: Catalogue) -> str:
    """The gist. Tables are for the eye, and a sentence is said whole or not at all, so no number is cut short."""
    if reply.proposal:
        return PROPOSED(reply.lang)
    said, whole = "", True
    for sentence in _sentences(reply):
        words = (UNITS[reply.lang].get(word) or _name(word, catalogue) for word in _words(sentence or ""))
        spoken = " ".join(words).replace(" .", ".").replace(" ,", ",")
        if len(said) + len(spoken) > MOST_SPOKEN:
            whole = False
            break
        whole &= sentence is not None
        said += f"{spoken}{'.' * (spoken[-1] not in '.:?!')} " if spoken else ""
    return said.strip() if whole and said else said + ON_SCREEN(reply.lang)


def _words(sentence: str) -> list[str]:
    return re.sub(r"([.,])(?=\s|$)", r" \1", sentence.replace("•", "")).split()


def _name(word: str, catalogue: Catalogue) -> str:
    """A device's name is short enough to say, but the plane or the quantity must go with it."""
    channel = catalogue.channels.get(word.removesuffix(":"))
    return f"{channel.device} {word.partition(channel.device)[2].strip(':-')}" if channel and channel.device else word


def _sentences(reply: Reply) -> Iterator[str | None]:
    """None stands for what is left to the eye."""
    for block in reply.blocks:
        if isinstance(block, str):
            yield from re.split(r"(?<=[.!?])\s+|\n", block)
        elif isinstance(block, Table) and len(block.rows) <= MOST_ROWS:
            yield from (" ".join(row) for row in block.rows)
        else:
            yield None
