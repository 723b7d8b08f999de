"""Which channels may be read and written, and how."""

import tomllib
from collections.abc import Callable
from functools import cached_property
from typing import Self

from pydantic import Field, ValidationError, model_validator

from sava.core.channels import Pv
from sava.core.events import Event, Fold, Record
from sava.core.globs import any_of, is_pattern, matches
from sava.core.values import Refused, Value, first_cause


class WriteRule(Value):
    channels: Pv = Field(description="A name, or a pattern with `*`, `?` and `[...]`.")
    writable: bool = Field(default=True, strict=True, description="False takes channels out of an earlier rule.")
    min: float | None = Field(default=None, description="Numbers can be written only with both limits given.")
    max: float | None = None
    max_step: float | None = Field(default=None, gt=0, description="The most that one write may change the value.")
    readback: Pv | None = Field(default=None, description="Must follow; `*` stands for what `*` matched in `channels`.")
    tolerance: float | None = Field(default=None, ge=0, description="How far the readback may be from the value.")
    settle_s: float = Field(default=0, ge=0, le=600, description="How long the readback may take to get there.")
    second_consent: bool = Field(default=False, strict=True, description="Two different operators must confirm.")
    command: bool = Field(default=False, strict=True, description="The channel resets itself after a write.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.min is None) != (self.max is None):
            raise ValueError("give both min and max")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max")
        if self.readback and self.tolerance is None:
            raise ValueError("a readback needs a tolerance")
        stars = self.readback.count("*") if self.readback else 0
        if stars and (stars != 1 or self.channels.count("*") != 1 or set("?[") & set(self.channels)):
            raise ValueError("a readback with * needs exactly one * in both names, and no other pattern")
        return self

    def readback_of(self, pv: str) -> str | None:
        head, _, tail = self.channels.partition("*")
        return self.readback and self.readback.replace("*", pv.removeprefix(head).removesuffix(tail))


class Policy(Value):
    read: tuple[Pv, ...] = Field(default=("*",), description="Patterns of the channels that may be read.")
    hide: tuple[Pv, ...] = Field(default=(), description="Patterns taken out of `read`.")
    write: tuple[WriteRule, ...] = Field(default=(), description="The last rule that matches a channel decides.")


class PolicyChanged(Event):
    aggregate = "policy"
    policy: Policy


class PolicyRejected(Event):
    """Someone meant to change the policy and failed, so the old one no longer says what they want."""

    aggregate = "policy"
    cause: str


class Rules(Value):
    """The policy in force."""

    policy: Policy = Policy()
    broken: str = ""

    def readable(self, pv: str) -> bool:
        # A field of a hidden record is hidden too.
        record, (shown, hidden) = pv.partition(".")[0], self._shown_and_hidden
        return bool(shown(pv) or shown(record)) and not (hidden(pv) or hidden(record))

    @cached_property
    def _shown_and_hidden(self) -> tuple[Callable[[str], object], Callable[[str], object]]:
        return any_of(self.policy.read), any_of(self.policy.hide)

    def require_readable(self, *pvs: str) -> None:
        for pv in pvs:
            if not self.readable(pv):
                raise Refused(
                    "not_readable",
                    en=f"The policy does not allow reading {pv}.",
                    ru=f"Политика не разрешает читать {pv}.",
                )

    @cached_property
    def _places(self) -> tuple[dict[str, int], list[int]]:
        """A policy may list thousands of channels by name, and only its few patterns need trying."""
        named = {rule.channels: place for place, rule in enumerate(self.policy.write)}
        return named, sorted((place for name, place in named.items() if is_pattern(name)), reverse=True)

    def rule_for(self, pv: str) -> WriteRule | None:
        # `MG*` must not open `MG1.DRVH`: a field is writable only by a rule that spells out a dot.
        named, patterns = self._places
        rules, place = self.policy.write, named.get(pv, -1)
        later = (i for i in patterns if i > place and ("." in rules[i].channels or "." not in pv))
        place = next((i for i in later if matches(pv, rules[i].channels)), place)
        rule = rules[place] if place >= 0 else None
        return rule if rule and rule.writable and self.readable(pv) else None

    def require_sound(self) -> None:
        if self.broken:
            raise Refused(
                "policy_broken",
                en=f"Writing is blocked until a sound policy is loaded. The last one had a mistake: {self.broken}.",
                ru=f"Запись заблокирована до загрузки исправной политики. В последней ошибка: {self.broken}.",
            )

    def require_writable(self, pv: str) -> WriteRule:
        self.require_sound()
        if rule := self.rule_for(pv):
            return rule
        raise Refused(
            "not_writable", en=f"The policy does not allow writing {pv}.", ru=f"Политика не разрешает запись в {pv}."
        )


def decide_load(toml: str) -> PolicyChanged | PolicyRejected:
    if "\0" in toml:  # UTF-16
        return PolicyRejected(cause="it is not saved as UTF-8")
    try:
        return PolicyChanged(policy=Policy.model_validate(tomllib.loads(toml.removeprefix("\ufeff"))))
    except tomllib.TOMLDecodeError as error:
        return PolicyRejected(cause=str(error))
    except ValidationError as error:
        return PolicyRejected(cause=first_cause(error))


def decide_rule(rules: Rules, rule: WriteRule) -> PolicyChanged:
    rules.require_sound()
    others = (old for old in rules.policy.write if old.channels != rule.channels)
    return PolicyChanged(policy=rules.policy.model_copy(update={"write": (*others, rule)}))


def _evolve(rules: Rules, record: Record[PolicyChanged | PolicyRejected]) -> Rules:
    if isinstance(record.event, PolicyRejected):
        return Rules(policy=rules.policy, broken=record.event.cause)
    return Rules(policy=record.event.policy)


POLICY: Fold[Rules] = Fold((PolicyChanged, PolicyRejected), Rules, _evolve)
