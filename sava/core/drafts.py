"""From what a tool wants to write to an envelope: every check, and the text that a person confirms."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from sava.core.channels import Description, Reading, Scalar, show
from sava.core.envelope import Bound, Envelope
from sava.core.facility import About
from sava.core.policy import WriteRule
from sava.core.procedures import Plan
from sava.core.reply import MARKS, Block, table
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


def decide_bound(want: Want, rule: WriteRule, channel: Description | None, present: Reading) -> Bound:
    """Check one wish against the policy and the channel itself. It is refused or kept, never clamped."""
    pv = want.pv

    def refuse(code: str, en: str, ru: str) -> Refused:
        return Refused(code, en=f"{pv}: {en}; nothing was written.", ru=f"{pv}: {ru}; ничего не записано.")

    if channel is None or present.flaw == "no_answer":
        raise refuse("not_connected", "not connected", "нет соединения")
    if not channel.writable:
        raise refuse("no_access", "the IOC's access rights forbid writing", "права доступа IOC запрещают запись")
    if channel.count > 1 or isinstance(present.value, tuple):
        raise refuse("array", "arrays can only be read", "массивы доступны только для чтения")
    # A setpoint that was never written is INVALID in EPICS. Giving it a value is fine; building on it is not.
    if present.value is None or (not present.valid and (want.to is None or rule.max_step)):
        raise refuse("invalid_start", "the present value is invalid", "текущее значение недостоверно")

    def bound(to: Scalar | None, low: float | None = None, high: float | None = None) -> Bound:
        precision = PRECISION.get(channel.type, 0)
        ends = {"start": present.value, "to": to, "low": low, "high": high}
        return Bound.model_validate({"pv": pv, "units": channel.units, "rule": rule, "precision": precision} | ends)

    if channel.type in ("string", "enum"):
        if want.to is None or want.units:
            raise refuse("wrong_type", "it does not hold a quantity", "канал хранит не величину")
        if channel.type == "string":
            text = show(want.to, digits=15)
            if len(text.encode()) > LONGEST_STRING_BYTES or "\0" in text:
                raise refuse("too_long", "the text exceeds 39 bytes", "текст длиннее 39 байт")
            return bound(text)
        index = _state_index(want.to, channel.states)
        if index is None:
            states = ", ".join(filter(None, channel.states))
            raise refuse("no_such_state", f"its states are {states}", f"его состояния: {states}")
        if rule.min is not None and rule.max is not None and not rule.min <= index <= rule.max:
            raise refuse("policy_limits", "the policy does not allow that state", "политика не разрешает это состояние")
        return bound(channel.states[index])

    if isinstance(want.to, str) or isinstance(present.value, str):
        raise refuse("wrong_type", "it takes a number", "нужно число")
    if rule.min is None or rule.max is None:
        raise refuse("no_limits", "the policy gives it no limits", "в политике для него нет пределов")
    start, to = present.value, want.to if want.by is None else want.by
    limits = [(rule.min, rule.max, "policy_limits", "the policy's limits", "пределов политики")]
    if channel.drive_limits:
        limits.append((*channel.drive_limits, "drive_limits", "the IOC's drive limits", "пределов IOC"))
    if channel.type in TYPE_LIMITS:
        limits.append((*TYPE_LIMITS[channel.type], "type_limits", "the range of its type", "диапазона его типа"))

    if to is not None:
        if want.units:
            to = convert(to, want.units, channel.units, difference=want.by is not None)
        if to is None:
            own = channel.units or "—"
            raise refuse("wrong_units", f"its units are {own}, not {want.units}", f"единицы {own}, а не {want.units}")
        if not math.isfinite(to):
            raise refuse("not_finite", "the value is not a finite number", "значение не является конечным числом")
        low = high = to = to if want.by is None else float(f"{start + to:.14g}")
    elif want.span:
        low, high = min(*want.span, start), max(*want.span, start)
    else:
        reach = want.reach or 0
        low = min(start, max(start - reach, *(limit[0] for limit in limits)))
        high = max(start, min(start + reach, *(limit[1] for limit in limits)))
    for least, most, code, en, ru in limits:
        for value in (low, high):
            if not least <= value <= most:  # asked as "is it inside?" so that NaN is refused too
                shown, allowed = show(value, digits=15), f"{show(least)} … {show(most, channel.units)}"
                raise refuse(code, f"{shown} is outside {en}, {allowed}", f"{shown} вне {ru}, {allowed}")
    if to is not None and channel.type not in PRECISION:
        if to != int(to):
            raise refuse("not_whole", "it takes whole numbers", "нужно целое число")
        to = int(to)
    if to is not None and not step_allowed(rule, start, to):
        if want.ramped:
            return bound(to, min(start, to), max(start, to))
        step = show(rule.max_step, channel.units)
        raise refuse("step", f"the largest step allowed is {step}", f"наибольший разрешённый шаг {step}")
    return bound(to, low, high)


def step_allowed(rule: WriteRule, start: Scalar, to: Scalar) -> bool:
    if rule.max_step is None or isinstance(start, str) or isinstance(to, str):
        return True
    return abs(to - start) <= rule.max_step * (1 + 1e-9)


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


def confirmation_text(envelope: Envelope, draft: Draft, about: About) -> tuple[Block, ...]:
    lang = envelope.lang

    def t(en: str, ru: str) -> str:
        return ru if lang == "ru" else en

    def row(bound: Bound) -> tuple[str, ...]:
        target = f"{show(bound.low)} … {show(bound.high, bound.units, lang)}"
        if bound.to is not None:
            target = show(bound.to, bound.units, lang, digits=15)
        return bound.pv, show(bound.start, bound.units, lang), "→", target

    def marked(parameter: Parameter) -> tuple[str, ...]:
        mark = t("requested", "задано") if parameter.requested else t("default", "по умолчанию")
        return parameter.name(lang), parameter.value, f"({mark})"

    exact = all(bound.to is not None for bound in envelope.bounds)
    header = t("Channel", "Канал"), t("Now", "Сейчас"), "", t("New", "Станет") if exact else t("Bounds", "Границы")
    until = about.clock(envelope.expires_at)
    return (
        f"{MARKS[envelope.machine](lang)} {t('Proposal', 'Предложение')} {envelope.id}: {envelope.purpose(lang)}",
        table(header, map(row, envelope.bounds)),
        *([table((), map(marked, draft.parameters))] if draft.parameters else []),
        *draft.details,
        t(
            f"Writes: at most {envelope.max_writes}. Valid until {until}.",
            f"Записей: не более {envelope.max_writes}. Действует до {until}.",
        ),
        *[t("Two operators must confirm.", "Нужно подтверждение двух операторов.")] * (envelope.consents_needed - 1),
        t("Confirm? (yes / no)", "Подтвердить? (да / нет)"),
    )
