"""The closed vocabulary that logbook entries are filed under."""

from collections.abc import Iterable

from pydantic import Field

from sava.core.config import Trait
from sava.core.globs import matches
from sava.core.values import Text, Value
from sava.core.words.sentence import Phrases, tokenize

OTHER = "other"


class Subsystem(Value):
    title: Text
    words: str = Field(default="", description="What people call it and its devices, separated by `|`.")


def _usual(en: str, ru: str, words: str) -> Subsystem:
    return Subsystem(title=Text(en=en, ru=ru), words=f"{en}|{ru}|{words}")


USUAL = {
    "orbit": _usual("orbit", "орбита", "trajectory|траектория|steering|bump|бамп"),
    "magnets": _usual("magnets", "магниты", "corrector|корректор|quadrupole|quad|квадруполь|линза|dipole|диполь"),
    "rf": _usual("RF", "ВЧ", "СВЧ|klystron|клистрон|modulator|модулятор|cavity|резонатор|LLRF"),
    "vacuum": _usual("vacuum", "вакуум", "вакуумный|pump|насос|leak|течь|gauge|valve|шибер"),
    "diagnostics": _usual("diagnostics", "диагностика", "pickup|BPM|пикап|screen|люминофор|emittance|эмиттанс"),
    "gun": _usual("gun", "пушка", "cathode|катод|injector|инжектор"),
    "cooling": _usual("cooling", "охлаждение", "water|вода|chiller|чиллер|термостат"),
    "controls": _usual("controls", "управление", "IOC|network|сеть|server|сервер|timing|синхронизация"),
    "safety": _usual("safety", "безопасность", "radiation|радиация|interlock|блокировка"),
}


class Subsystems(Trait):
    key = "subsystems"
    own: dict[str, Subsystem] = Field(default={}, description="Subsystems to add to the usual ones, or replace them.")
    channels: dict[str, tuple[str, ...]] = Field(default={}, description="Patterns of channel names, by subsystem.")

    @property
    def all(self) -> dict[str, Subsystem]:
        return USUAL | self.own

    def title(self, name: str) -> Text:
        return self.all[name].title if name in self.all else Text(en=name, ru="прочее" if name == OTHER else name)

    def of_channels(self, pvs: Iterable[str]) -> str:
        named = (name for pv in pvs for name, globs in self.channels.items() if any(matches(pv, g) for g in globs))
        return next(named, OTHER)

    def of_text(self, text: str) -> str:
        """The subsystem that the text mentions first."""
        tokens = tokenize(text)
        spans = {name: Phrases(subsystem.words).find(tokens, typos=False) for name, subsystem in self.all.items()}
        return min(((span.start, name) for name, span in spans.items() if span), default=(0, OTHER))[1]
