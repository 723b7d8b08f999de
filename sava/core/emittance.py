"""Emittance from the beam's size on a screen, as a quadrupole before it is scanned."""

import math
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from sava.core.channels import Pv, Reading, show
from sava.core.config import Trait
from sava.core.envelope import Envelope
from sava.core.facility import Plane
from sava.core.orbit import Vector, gapped
from sava.core.procedures import Knobs, Procedure, Read, Report
from sava.core.reply import Block, Plot, Series, table
from sava.core.scan import Point, Sweep
from sava.core.units import convert
from sava.core.values import Failed, Lang, Text, Value

ELECTRON_MEV = 0.51099895
COARSE, FINE = 9, 7  # points over the whole range, and then around each plane's waist
MOST_UNCERTAIN = 0.3


class Station(Value):
    """A quadrupole, a field-free drift and a screen, with no dispersion there."""

    quadrupole: Pv = Field(description="Its setpoint.")
    low: float = Field(description="The range to scan, in the setpoint's units. It must hold both planes' waists.")
    high: float
    k1_per_unit: float = Field(default=1, description="In 1/m², at `energy_mev`. A positive k1 focuses in x.")
    length_m: float = Field(gt=0, description="The quadrupole's magnetic length.")
    drift_m: float = Field(gt=0, description="From its exit to the screen.")
    size_x: Pv = Field(description="The rms beam size, in units of length.")
    size_y: Pv
    resolution_m: float = Field(default=0, ge=0, description="The screen's own rms, which is taken off.")
    energy_mev: float = Field(gt=0, description="The design energy.")
    energy: Pv | None = Field(default=None, description="The measured energy, if there is one.")
    mass_mev: float = Field(default=ELECTRON_MEV, gt=0, description="The particle's rest energy.")
    settle_s: float = Field(default=1.0, ge=0, description="From a write until the screen shows all of it.")
    period_s: float = Field(default=1.0, gt=0, description="Between two fresh sizes.")

    @model_validator(mode="after")
    def _sensible(self) -> Self:
        if self.low >= self.high or not self.k1_per_unit or self.energy_mev <= self.mass_mev:
            raise ValueError("low must be below high, k1_per_unit not 0, and energy_mev (total) above mass_mev")
        return self

    def size(self, plane: Plane) -> str:
        return self.size_x if plane == "x" else self.size_y

    def beta_gamma(self, mev: float) -> float:
        return math.sqrt((mev / self.mass_mev) ** 2 - 1)

    def design(self, settings: Vector, plane: Plane, mev: float) -> Vector:
        """For each setting, the factors of ⟨x²⟩, ⟨xx′⟩ and ⟨x′²⟩ before the thick lens in the screen's σ²."""
        stiffness = self.beta_gamma(self.energy_mev) / self.beta_gamma(mev)
        k1 = settings * self.k1_per_unit * stiffness * (1 if plane == "x" else -1)
        phase = np.sqrt(k1.astype(complex)) * self.length_m
        cosine, sine = np.cos(phase).real, self.length_m * np.sinc(phase / np.pi).real
        r11, r12 = cosine - self.drift_m * k1 * sine, sine + self.drift_m * cosine
        return np.column_stack([r11**2, 2 * r11 * r12, r12**2])


class Emittance(Trait):
    key = "emittance"
    stations: dict[str, Station] = Field(default={}, description="By name. The first is meant when none is named.")


class Fit(NamedTuple):
    moments: Vector
    emittance_m: float  # geometric; NaN if no real beam has these moments
    uncertainty: float  # relative, one standard deviation, from the points' scatter about the fit


def fit(design: Vector, squares: Vector) -> Fit:
    """Least squares on σ², with the same relative error at every point, so that the waist counts in full."""
    weighted = design / squares[:, None]
    moments: Vector = np.linalg.lstsq(weighted, np.ones(len(squares)), rcond=None)[0].astype(float)
    xx, xp, pp = moments
    if len(squares) < 5 or xx <= 0 or (determinant := xx * pp - xp**2) <= 0:
        return Fit(moments, math.nan, math.inf)
    variance = np.sum((weighted @ moments - 1) ** 2) / (len(squares) - 3)
    gradient = np.array([pp, -2 * xp, xx]) / (2 * determinant)
    spread = variance * np.sum(np.square(gradient @ np.linalg.pinv(weighted)))
    return Fit(moments, math.sqrt(determinant), math.sqrt(spread))


class QuadrupoleScan(Sweep):
    station: Station
    planes: tuple[Plane, ...]  # one for each of `readings`

    def steps(self, envelope: Envelope) -> Procedure[Report]:
        station, knobs = self.station, Knobs(envelope)
        mev = self._energy((yield Read((station.energy,)))[0]) if station.energy else station.energy_mev
        points = yield from self.visit(knobs, np.linspace(station.low, station.high, COARSE).tolist(), (0, 0.4))
        around = sorted(setting for plane in self.planes for setting in self._waist(points, plane, mev))
        points += yield from self.visit(knobs, around, (0.4, 1))
        yield from knobs.go_back()
        return self._report(sorted(points, key=lambda point: point.setting), mev, envelope)

    def _energy(self, reading: Reading) -> float:
        mev = reading.number and convert(reading.number, reading.units or "MeV", "MeV")
        if not mev or mev <= self.station.mass_mev:
            en, ru = f"The energy is not known. {reading.pv}", f"Энергия неизвестна. {reading.pv}"
            raise Failed("no_energy", en=f"{en}: {reading.show('en')}.", ru=f"{ru}: {reading.show('ru')}.")
        return mev

    def _squares(self, points: list[Point], plane: Plane) -> tuple[Vector, Vector]:
        """The settings at which the screen saw the beam, and σ² in m² there."""
        column = self.planes.index(plane)
        sizes_m = np.array([convert(float(p.mean[column]), p.units[column], "m") for p in points], dtype=float)
        seen = sizes_m > self.station.resolution_m
        return np.array([p.setting for p in points])[seen], sizes_m[seen] ** 2 - self.station.resolution_m**2

    def _curve(self, moments: Vector, plane: Plane, mev: float, count: int) -> tuple[Vector, Vector]:
        settings = np.linspace(self.station.low, self.station.high, count)
        return settings, self.station.design(settings, plane, mev) @ moments

    def _waist(self, points: list[Point], plane: Plane, mev: float) -> list[float]:
        """Settings across the stretch in which the beam is at most twice its least size."""
        settings, squares = self._squares(points, plane)
        if len(squares) < 3:
            return []
        grid, curve = self._curve(fit(self.station.design(settings, plane, mev), squares).moments, plane, mev, 2001)
        near = grid[curve <= max(4 * curve.min(), curve.min() + squares.min() / 2)]
        return list(np.linspace(near[0], near[-1], FINE).tolist())

    def _report(self, points: list[Point], mev: float, envelope: Envelope) -> Report:
        lang, station, data, rows, series = envelope.lang, self.station, {}, [], list[Series]()
        blocks: list[Block] = []
        for plane in self.planes:
            settings, squares = self._squares(points, plane)
            moments, emittance_m, uncertainty = fit(station.design(settings, plane, mev), squares)
            sizes_mm = gapped(1e3 * np.sqrt(squares))
            series.append(Series(label=f"σ{plane}", x=tuple(settings), y=sizes_mm, units="mm", style="points"))
            grid, curve = self._curve(moments, plane, mev, 201)
            if uncertainty > MOST_UNCERTAIN or not settings[0] < grid[np.argmin(curve)] < settings[-1]:
                blocks.append(_no_fit(plane, len(squares))(lang))
                continue
            normalised_um = 1e6 * emittance_m * station.beta_gamma(mev)
            beta_m, alpha = float(moments[0] / emittance_m), float(-moments[1] / emittance_m)
            data[plane] = {"normalised_um": normalised_um, "uncertainty_um": normalised_um * uncertainty}
            data[plane] |= {"geometric_nm": 1e9 * emittance_m, "beta_m": beta_m, "alpha": alpha}
            rows.append((plane, _figure(data[plane], lang), *(f"{v:.3g}" for v in (1e9 * emittance_m, beta_m, alpha))))
            label = f"σ{plane}, {'модель' if lang == 'ru' else 'fit'}"
            series.append(Series(label=label, x=tuple(grid), y=gapped(1e3 * np.sqrt(curve)), units="mm"))
        if rows:
            header = ("", "Нормализованный", "Геометрический, нм", "β, м", "α")
            blocks.insert(0, table(header if lang == "ru" else ("", "Normalised", "Geometric, nm", "β, m", "α"), rows))
            en = f"At {mev:.4g} MeV and the quadrupole's entrance. The uncertainty is the fit's alone, at 1σ."
            ru = f"При {mev:.4g} МэВ, на входе в квадруполь. Погрешность — только статистическая, 1σ."
            blocks.insert(1, ru if lang == "ru" else en)
        x_label = ", ".join(filter(None, (self.pv, envelope.bound_of[self.pv].units)))
        blocks.append(Plot(title=envelope.purpose(lang), series=tuple(series), x_label=x_label))
        langs: tuple[Lang, ...] = ("en", "ru")
        words = {to: ", ".join(f"εn {plane}: {_figure(facts, to)}" for plane, facts in data.items()) for to in langs}
        summary = Text(en=words["en"], ru=words["ru"]) if data else None
        return Report(tuple(blocks), summary, len(data) == len(self.planes), {"emittance": data, "energy_mev": mev})


def _figure(facts: dict[str, float], lang: Lang) -> str:
    decimals = min(6, max(0, 1 - math.floor(math.log10(facts["uncertainty_um"] or 1e-6))))
    return show(f"{facts['normalised_um']:.{decimals}f} ± {facts['uncertainty_um']:.{decimals}f}", "µm", lang)


def _no_fit(plane: Plane, seen: int) -> Text:
    if seen < 5:
        return Text(
            en=f"No emittance in {plane}: the screen gave a size, in units of length, at only {seen} points.",
            ru=f"Эмиттанс по {plane} не получен: экран дал размер в единицах длины лишь в {seen} точках.",
        )
    return Text(
        en=f"No emittance in {plane}: the scan must pass through the beam's waist, and the sizes must fit a parabola.",
        ru=f"Эмиттанс по {plane} не получен: скан должен пройти через перетяжку, а размеры — лечь на параболу.",
    )
