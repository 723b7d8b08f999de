"""From what a tool wants to write to the bounds of an envelope, with every check on the way."""

import math
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from sava.core.channels import Description, Reading, Scalar, show
from sava.core.digits import show_span
from sava.core.envelope import Bound
from sava.core.policy import WriteRule
from sava.core.procedures import Plan
from sava.core.reply import Block
from sava.core.units import convert
from sava.core.values import Refused, Text

TYPE_LIMITS = {
    "char": (0, 255),
    "short": (-(2**15), 2**15 - 1),
    "long": (-(2**31), 2**31 - 1),
    "float": (-3.4e38, 3.4e38),
}
PRECISION = {"float": 1e-6, "double": 1e-12}
LONGEST_STRING_BYTES = 39


class Want(NamedTuple):
    """One channel that a tool wants to write: `to` a value, `by` an amount, or anywhere in a range."""

    pv: str
    to: Scalar | None = None
    by: float | None = None
    units: str = ""  # of `to` or `by`; empty for the channel's own
    span: tuple[float, float] | None = None  # all of this range must be allowed, and the present value is added
    reach: float | None = None  # this far each way from the present value, as much of it as is allowed
    ramped: bool = False  # a change beyond the policy's largest step is made in several


class Parameter(NamedTuple):
    name: Text
    value: str
    requested: bool


@dataclass(frozen=True)
class Draft:
    purpose: Text
    plan: Plan
    wants: tuple[Want, ...]
    max_writes: int | None = None  # by default, just enough to reach each value
    parameters: tuple[Parameter, ...] = ()
    details: tuple[Block, ...] = ()  # in the request's language; part of the confirmed text
    disturbs: tuple[str, ...] = ()
    subsystem: str = ""  # empty to go by the channels
    restores: str | None = None


class Unwritable(Refused):
    def __init__(self, code: str, pv: str, en: str, ru: str) -> None:
        super().__init__(code, en=f"{pv}: {en}; nothing was written.", ru=f"{pv}: {ru}; ничего не записано.")
        self.why = Text(en=en, ru=ru)


class _Limit(NamedTuple):
    least: float
    most: float
    code: str
    en: str
    ru: str


_Ends = tuple[Scalar | None, float | None, float | None]  # a bound's `to`, `low` and `high`


def decide_bound(want: Want, rule: WriteRule, channel: Description | None, present: Reading) -> Bound:
    """Check one wish against the policy and the channel itself. It is refused or kept, never clamped."""
    pv, start = want.pv, present.value
    if channel is None or present.flaw == "no_answer":
        raise Unwritable("not_connected", pv, "not connected", "нет соединения")
    if not channel.writable:
        raise Unwritable(
            "no_access", pv, "the IOC's access rights forbid writing", "права доступа IOC запрещают запись"
        )
    if channel.count > 1 or isinstance(start, tuple):
        raise Unwritable("array", pv, "arrays can only be read", "массивы доступны только для чтения")
    # A setpoint that was never written is INVALID in EPICS. Giving it a value is fine; building on it is not.
    if start is None or (not present.valid and (want.to is None or rule.max_step)):
        raise Unwritable("invalid_start", pv, "the present value is invalid", "текущее значение недостоверно")
    is_text = channel.type in ("string", "enum")
    to, low, high = (_text(want, rule, channel), None, None) if is_text else _numbers(want, rule, channel, start)
    precision = PRECISION.get(channel.type, 0)
    return Bound(pv=pv, start=start, to=to, low=low, high=high, units=channel.units, rule=rule, precision=precision)


def _text(want: Want, rule: WriteRule, channel: Description) -> str:
    """A string's text, or an enum's label."""
    pv = want.pv
    if want.to is None or want.units:
        raise Unwritable("wrong_type", pv, "it does not hold a quantity", "канал хранит не величину")
    if channel.type == "string":
        text = show(want.to, digits=15)
        if len(text.encode()) > LONGEST_STRING_BYTES or "\0" in text:
            raise Unwritable("too_long", pv, "the text exceeds 39 bytes", "текст длиннее 39 байт")
        return text
    if (index := _state_index(want.to, channel.states)) is None:
        states = ", ".join(filter(None, channel.states))
        raise Unwritable("no_such_state", pv, f"its states are {states}", f"его состояния: {states}")
    if rule.min is not None and rule.max is not None and not rule.min <= index <= rule.max:
        en, ru = "the policy does not allow that state", "политика не разрешает это состояние"
        raise Unwritable("policy_limits", pv, en, ru)
    return channel.states[index]


def _numbers(want: Want, rule: WriteRule, channel: Description, start: Scalar) -> _Ends:
    pv = want.pv
    if isinstance(want.to, str) or isinstance(start, str):
        raise Unwritable("wrong_type", pv, "it takes a number", "нужно число")
    limits = _limits(pv, rule, channel)
    if (amount := want.to if want.by is None else want.by) is None:
        low, high = _range(want, start, limits)
        _require_inside(pv, limits, channel.units, low, high)
        return None, low, high
    to = _target(want, amount, start, channel.units)
    _require_inside(pv, limits, channel.units, to)
    if channel.type not in PRECISION:
        if to != int(to):
            raise Unwritable("not_whole", pv, "it takes whole numbers", "нужно целое число")
        to = int(to)
    if step_allowed(rule, start, to):
        return to, to, to
    if not want.ramped:
        step = show(rule.max_step, channel.units)
        raise Unwritable("step", pv, f"the largest step allowed is {step}", f"наибольший разрешённый шаг {step}")
    _require_inside(pv, limits, channel.units, start)  # a ramp writes what lies between
    return to, min(start, to), max(start, to)


def _limits(pv: str, rule: WriteRule, channel: Description) -> list[_Limit]:
    if rule.min is None or rule.max is None:
        raise Unwritable("no_limits", pv, "the policy gives it no limits", "в политике для него нет пределов")
    limits = [_Limit(rule.min, rule.max, "policy_limits", "the policy's limits", "пределов политики")]
    if channel.drive_limits:
        limits.append(_Limit(*channel.drive_limits, "drive_limits", "the IOC's drive limits", "пределов IOC"))
    if channel.type in TYPE_LIMITS:
        limits.append(_Limit(*TYPE_LIMITS[channel.type], "type_limits", "the range of its type", "диапазона его типа"))
    return limits


def _range(want: Want, start: float, limits: list[_Limit]) -> tuple[float, float]:
    if want.span:
        return min(*want.span, start), max(*want.span, start)
    reach = want.reach or 0
    low = max(start - reach, *(limit.least for limit in limits))
    high = min(start + reach, *(limit.most for limit in limits))
    return min(start, low), max(start, high)


def _target(want: Want, amount: float, start: float, units: str) -> float:
    """Where `amount`, the wish's `to` or `by`, leads, in the channel's own units."""
    pv = want.pv
    if (own := convert(amount, want.units or units, units, difference=want.by is not None)) is None:
        en, ru = f"its units are {units or '—'}, not {want.units}", f"единицы {units or '—'}, а не {want.units}"
        raise Unwritable("wrong_units", pv, en, ru)
    if not math.isfinite(own):
        raise Unwritable("not_finite", pv, "the value is not a finite number", "значение не является конечным числом")
    return own if want.by is None else float(f"{start + own:.14g}")


def _require_inside(pv: str, limits: list[_Limit], units: str, *values: float) -> None:
    for (least, most, code, en, ru), value in product(limits, values):
        if not least <= value <= most:  # asked as "is it inside?" so that NaN is refused too
            shown, allowed = show(value, digits=15), show_span(least, most, units)
            raise Unwritable(code, pv, f"{shown} is outside {en}, {allowed}", f"{shown} вне {ru}, {allowed}")


def step_allowed(rule: WriteRule, start: Scalar, to: Scalar) -> bool:
    if rule.max_step is None or isinstance(start, str) or isinstance(to, str):
        return True
    rounding = 1e-9 * rule.max_step + 4 * math.ulp(start)
    return abs(to - start) <= rule.max_step + rounding


def _state_index(value: Scalar, states: tuple[str, ...]) -> int | None:
    """Text is a label and a number is an index, unless that number is also another state's label."""
    labels = [state.casefold() for state in states]
    if isinstance(value, str):
        if value and value in states:
            return states.index(value)
        return labels.index(value.casefold()) if value and labels.count(value.casefold()) == 1 else None
    if value not in range(len(states)) or not states[int(value)]:
        return None
    return None if show(value) in labels and labels[int(value)] != show(value) else int(value)
