"""Turning the condition that a person asked for into a rule for each channel."""

import re
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field

from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.channels import Description, Pv, Reading
from sava.core.listing import some_of
from sava.core.ports import Reader
from sava.core.registry import Args
from sava.core.units import convert
from sava.core.values import Refused, Unclear
from sava.core.watches import WatchRule

MOST_CHANNELS = 500
LABELS = {
    "tripped": "trip|fault|fail|error|alarm",
    "closed": "clos|shut",
    "off": r"off\b|disabled",
    "on": r"on\b|enabled",
}


class Watch(Args):
    """Be told when a channel crosses a limit, changes state, alarms or disconnects; or list or remove your watches.

    With no condition, any alarm, anomaly or disconnection counts. It never changes the machine.
    """

    action: Literal["add", "list", "remove"] = "add"
    pvs: tuple[Pv, ...] = Field(default=(), max_length=MOST_CHANNELS)
    above: float | None = None
    below: float | None = None
    reaches: float | None = Field(default=None, description="A limit on whichever side of the present value it is.")
    relative: bool = Field(default=False, description="The limits are changes from the present value.")
    units: str = Field(default="", max_length=20, description="Of the limits; by default the channel's. May be %.")
    state: str = Field(default="", max_length=40, description="An enum's label, such as Off, Closed or Tripped.")
    disconnects: bool = False
    for_s: float = Field(default=0, ge=0, le=30 * 86400, description="How long the condition must hold.")
    until: AwareDatetime | None = Field(default=None, description="When the watch ends by itself.")
    numbers: tuple[Annotated[int, Field(ge=1)], ...] = Field(default=(), max_length=100, description="To remove.")
    all: bool = Field(default=False, description="Remove all of your own.")

    @property
    def has_limit(self) -> bool:
        return (self.above, self.below, self.reaches) != (None, None, None)


def _present(reading: Reading, channel: Description) -> float:
    if reading.value in channel.states:
        return channel.states.index(str(reading.value))
    if reading.number is None:
        raise Refused(
            "no_start",
            en=f"{reading.pv} has no valid value to compare with. Say “above” or “below”, and a number.",
            ru=f"У {reading.pv} нет достоверного значения для сравнения. Скажите «выше» или «ниже» и число.",
        )
    return reading.number


def _limits(args: Watch, reading: Reading, channel: Description) -> dict[str, Any] | None:
    """None if the channel is not measured in such units."""
    limits = {}
    if args.relative and args.above == args.below == 0 and not (channel.writable or channel.states):
        return {"severity": True}  # a measurement always changes a little; the detectors know what is much
    for side, limit in (("above", args.above), ("below", args.below), ("reaches", args.reaches)):
        if limit is None:
            continue
        if args.relative and args.units == "%" and channel.units != "%":
            limit *= abs(_present(reading, channel)) / 100
        elif args.units and channel.units:
            limit = convert(limit, args.units, channel.units, difference=args.relative)
            if limit is None and args.units == "deg":  # people say "degrees" of temperature too
                limit = getattr(args, side) if channel.units in ("degC", "C", "°C", "K") else None
        if limit is None:
            return None
        limit += _present(reading, channel) if args.relative else 0
        limits[side if side != "reaches" else "above" if limit > _present(reading, channel) else "below"] = limit
    if limits.get("below", float("-inf")) > limits.get("above", float("inf")):
        raise Unclear(
            "no_range",
            en="Every value would count. Which range should it stay in?",
            ru="Под это условие подходит любое значение. В каких пределах оно должно оставаться?",
        )
    # A value that only reaches the limit, such as a fall to zero, counts too.
    return limits | ({"equals": next(iter(limits.values()))} if args.reaches is not None else {})


async def _in_state(site: Site, args: Watch) -> dict[str, dict[str, Any]]:
    """ "KL2 trips" names a device, and the state is in one of its other channels."""
    catalogue, found = await site.state(CATALOGUE), dict[str, dict[str, Any]]()
    label = re.compile(LABELS.get(args.state.casefold(), re.escape(args.state)), re.IGNORECASE)
    devices = {pv: one.device.casefold() if (one := catalogue.channels.get(pv)) else "" for pv in args.pvs}
    kin = {pv: [pv, *(c.name for c in catalogue.by_device.get(device, ()) if device)] for pv, device in devices.items()}
    names = list(dict.fromkeys(name for names in kin.values() for name in names))[: 10 * MOST_CHANNELS]
    described = dict(zip(names, await (await site.port(Reader)).describe(names, 2), strict=True))
    for pv, names in kin.items():
        options = [
            (name != pv, channel.writable, name, index)
            for name in names
            if (channel := described.get(name))
            for index, state in enumerate(channel.states)
            if label.match(state)
        ]
        if options:
            found[min(options)[2]] = {"equals": min(options)[3]}
    if not found and args.state.casefold() != "tripped":
        which = some_of(args.pvs, 3)
        raise Refused(
            "no_state", en=f"{which} has no state “{args.state}”.", ru=f"У {which} нет состояния «{args.state}»."
        )
    return found or {pv: {"severity": True} for pv in args.pvs}


async def rules_for(site: Site, args: Watch) -> list[tuple[WatchRule, Reading, Description]]:
    conditions = await _in_state(site, args) if args.state else {}
    pvs, reader = list(conditions or dict.fromkeys(args.pvs)), await site.port(Reader)
    readings, catalogue, rules = await reader.read(pvs, 2), await site.state(CATALOGUE), []
    for reading, found in zip(readings, await reader.describe(pvs, 0.3), strict=True):
        pv, listed = reading.pv, catalogue.channels.get(reading.pv)
        if not (found or listed):
            raise Refused(
                "no_channel",
                en=f"{pv} does not answer, and is not in the catalogue. Check its name.",
                ru=f"{pv} не отвечает, и в каталоге его нет. Проверьте имя.",
            )
        channel = found or Description(type="double", units=listed.units if listed else "")
        condition = conditions.get(pv, {"severity": not args.disconnects})
        if args.has_limit:
            scalar = channel.type != "string" and channel.count == 1
            condition = (scalar and _limits(args, reading, channel)) or {}
        if not condition:
            continue
        # A watch that has gone blind must say so.
        rule = WatchRule(channels=(pv,), delay_s=args.for_s, disconnection=True, latching=False, **condition)
        rules.append((rule, reading, channel))
    if not rules:
        which, units = some_of(pvs, 3), f" ({args.units})" if args.units else ""
        raise Refused(
            "no_limit",
            en=f"{which} can't be compared with that number{units}.",
            ru=f"{which} нельзя сравнить с этим числом{units}.",
        )
    if args.has_limit and not args.units and len({channel.units for _, _, channel in rules}) > 1:
        which = some_of(pvs, 5)
        raise Unclear(
            "which_channel",
            en=f"Which one, or in what units: {which}?",
            ru=f"Какой из них или в каких единицах: {which}?",
        )
    return rules
