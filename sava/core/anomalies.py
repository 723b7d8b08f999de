"""What the detectors report, and which channels they watch."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from sava.core.channels import show
from sava.core.config import Trait
from sava.core.events import Event
from sava.core.values import Lang, Text

# `unusual` is behaviour that the channel has not shown before, such as a new extreme or a missing daily peak.
Kind = Literal["outlier", "step", "drift", "stuck", "unusual"]


class Detection(Trait):
    key = "detection"
    channels: tuple[str, ...] = Field(
        default=(), description="Channels for the detectors: names, or patterns that pick from the catalogue."
    )
    ignore: tuple[str, ...] = Field(default=(), description="Patterns to leave out of those.")


class AnomalyDetected(Event):
    aggregate = "anomaly.{id}"
    id: str
    pv: str
    kind: Kind
    began_at: datetime  # an estimate, made when it fired
    fired_at: datetime
    notify: bool  # a person should be told
    value: float  # where the channel is now
    expected: float  # where it was before; for a stuck value, the same
    noise: float  # its usual scatter, one standard deviation
    units: str = ""
    corroborated: int = 0  # how many other channels jumped at the same moment
    run: str | None = None  # it began while this run of SAVA's was changing something else

    @property
    def change(self) -> float:
        return self.value - self.expected

    @property
    def sigmas(self) -> float | None:
        """The size of the change against the noise; None on a channel that had none."""
        return abs(self.change) / self.noise if self.noise else None

    @property
    def lasted_s(self) -> float:
        return (self.fired_at - self.began_at).total_seconds()

    def describe(self, lang: Lang) -> str:
        """What happened, with its numbers, to follow the channel's name."""
        now, before = show(self.value, self.units, lang), show(self.expected, self.units, lang)
        noise = show(self.noise, self.units, lang, digits=2)
        size = f" ({self.sigmas:.0f}σ)" if self.sigmas and self.sigmas >= 1 else ""
        count, en, ru = (self.lasted_s, "s", "с") if self.lasted_s < 180 else (self.lasted_s / 60, "min", "мин")
        lasted = f"{count:.0f} {Text(en=en, ru=ru)(lang)}"
        english, russian = {
            "outlier": (f"jumped to {now} from {before}{size}", f"выброс до {now} при обычных {before}{size}"),
            "step": (f"stepped from {before} to {now}{size}", f"скачок с {before} до {now}{size}"),
            "drift": (
                f"drifted from {before} to {now} in {lasted}{size}",
                f"дрейф с {before} до {now} за {lasted}{size}",
            ),
            "stuck": (
                f"stuck at {now} for {lasted}, though its noise was {noise}",
                f"значение {now} не меняется {lasted}, хотя шум был {noise}",
            ),
            "unusual": (
                f"behaves as never before: {now}, usually {before}",
                f"необычное поведение: {now}, обычно {before}",
            ),
        }[self.kind]
        return russian if lang == "ru" else english
