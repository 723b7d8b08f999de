"""Which incident a new alarm or anomaly belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from pydantic import Field

from sava.core.anomalies import AnomalyDetected
from sava.core.catalogue import Catalogue
from sava.core.config import Facility, Trait
from sava.core.globs import matches
from sava.core.incidents import Board, Incident, IncidentGrew, IncidentOpened, Sign, SignsAdded
from sava.core.rota import Staff
from sava.core.subsystems import OTHER, Subsystems
from sava.core.values import Text

SPREADING_S = 3600  # a slow trouble may take this long to reach the next channel
ONSET_S = 10  # outliers that nobody is told of matter only for what tripped first
ENDING_S = 15  # what began so shortly before signs were cleared is the trouble's end
MOST_AT_ONCE = 200  # so that they fit one event
MOST_QUIET = 200  # an incident of this size takes no more signs that nobody would be told of


class Grouping(Trait):
    key = "incidents"
    together_s: float = Field(default=120, gt=0, description="Signs that begin so close in time may be one trouble.")
    close_after_s: float = Field(default=120, ge=0, description="An acknowledged incident closes after this much calm.")
    places: dict[str, tuple[str, ...]] = Field(default={}, description="Patterns of channel names, by place.")
    everywhere: tuple[str, ...] = Field(
        default=(), description="Patterns of channels that trouble in any place can move, such as the beam's."
    )


def located(pv: str, facility: Facility, catalogue: Catalogue, place: str = "") -> dict[str, Any]:
    """The fields of a sign that say where it is. `place` is the alarm tree's, for a channel that has no other."""
    grouping, channel = facility[Grouping], catalogue.channels.get(pv)
    places = [name for name, globs in grouping.places.items() if any(matches(pv, glob) for glob in globs)]
    anywhere = any(matches(pv, glob) for glob in grouping.everywhere)
    return {
        "pv": pv,
        "device": channel.device if channel else "",
        "subsystem": facility[Subsystems].of_channels([pv]),
        "places": () if anywhere else tuple(places or filter(None, [place])),
    }


def sign_of(anomaly: AnomalyDetected, facility: Facility, catalogue: Catalogue, owners: Sequence[str] = ()) -> Sign:
    facts = anomaly.model_dump(include={"kind", "began_at", "notify", "value", "expected", "noise", "units"})
    text = Text(en=anomaly.describe("en"), ru=anomaly.describe("ru"))
    facts["latching"] = anomaly.kind != "outlier"
    return Sign(key=anomaly.id, text=text, owners=tuple(owners), **facts, **located(anomaly.pv, facility, catalogue))


def _nature(sign: Sign) -> str:
    """A lost connection or a frozen reading moves nothing else, and nothing else causes it."""
    return sign.kind if sign.kind in ("disconnected", "stuck") else "moved"


@dataclass
class _Extent:
    """Where and when an incident is."""

    calm_s: float | None = None
    first_s: float = float("inf")
    last_s: float = 0
    size: int = 0
    marks: set[tuple[str, ...]] = field(default_factory=set)
    active: set[str] = field(default_factory=set)  # channels

    @classmethod
    def of(cls, incident: Incident) -> "_Extent":
        kept: _Extent = incident.derived.setdefault("extent", cls())
        for sign in incident.signs[kept.size :]:
            kept.add(sign)
        # An outlier is over at once, but is often the first sample of something that is not.
        calm_s = incident.calm_since.timestamp() if incident.calm_since and incident.ended_at else None
        return replace(kept, calm_s=calm_s, marks=set(kept.marks), active={s.pv for s in incident.active.values()})

    def add(self, sign: Sign) -> None:
        began_s, nature = sign.began_at.timestamp(), _nature(sign)
        self.size += 1
        self.first_s = min(self.first_s, began_s)
        if sign.notify or self.size == 1:  # stray outliers must not keep the door open for ever
            self.last_s = max(self.last_s, began_s)
        self.marks |= {("key", sign.key), ("device", sign.device or sign.pv), ("kind", sign.kind), (nature,)}
        self.marks |= {(nature, "subsystem", sign.subsystem), ("for", *sign.owners * sign.personal)}
        for place in sign.places or ("",):
            self.marks |= {(nature, "place", place), (nature, "spot", place, sign.subsystem)}

    def _is_near(self, sign: Sign) -> bool:
        nature, marks = _nature(sign), self.marks
        if nature != "moved":  # a tripped device's readings freeze too
            return (nature,) in marks or (nature == "stuck" and ("device", sign.device or sign.pv) in marks)
        alike = sign.subsystem != OTHER and (nature, "subsystem", sign.subsystem) in marks
        together = any((nature, "place", place) in marks for place in (*sign.places, ""))
        return (nature,) in marks and (alike or together or not sign.places)

    def fit(self, sign: Sign, now_s: float, together_s: float) -> int:
        """0 if the sign does not belong here; the higher, the surer."""
        began_s, marks = sign.began_at.timestamp(), self.marks
        if ("key", sign.key) in marks and (self.calm_s is None or began_s < self.calm_s + together_s):
            return 3
        stray = sign.kind == "outlier" and began_s > self.first_s + ONSET_S
        if (not sign.notify and (stray or self.size >= MOST_QUIET)) or (self.calm_s and began_s > self.calm_s):
            return 0
        if not self._is_near(sign) or (sign.personal and not {("for",), ("for", *sign.owners)} & marks):
            return 0  # two people's own watches make two incidents
        if sign.pv in self.active:  # however long a drift takes to reach its limit
            return 3
        doubt_s = 0 if sign.is_alarm else (now_s - began_s) / 2
        if self.first_s - together_s - doubt_s <= began_s <= self.last_s + together_s + doubt_s:
            return 2
        spreads = any(("moved", "spot", place, sign.subsystem) in marks for place in sign.places)
        slow = sign.kind == "drift" and ("kind", "drift") in marks
        return int(_nature(sign) == "moved" and (spreads or slow) and began_s < self.last_s + SPREADING_S)


def group(board: Board, signs: Sequence[Sign], now: datetime, together_s: float) -> tuple[int, list[Sign]]:
    """The next incident to open or grow, and the signs that go to it. None go if no sign is news or has a home."""
    extents, now_s = {number: _Extent.of(incident) for number, incident in board.open.items()}, now.timestamp()
    chosen, taken = 0, list[Sign]()
    for sign in sorted(signs, key=lambda sign: (not sign.notify, sign.began_at)):
        holder = board.holding(sign.key)
        fits = ((extent.fit(sign, now_s, together_s), number) for number, extent in extents.items())
        fit, number = (3, holder.number) if holder else max(fits, default=(0, 0))
        if not fit and sign.notify and not chosen:
            fit, number = 1, board.last_number + 1
            extents[number] = _Extent()
        if fit and chosen in (0, number):
            chosen = number
            taken.append(sign)
            extents[number].add(sign)
            if len(taken) == MOST_AT_ONCE:
                break
    return chosen, taken


def decide_report(board: Board, signs: Sequence[Sign], staff: Staff) -> SignsAdded | None:
    """The next step in finding the signs their incidents. A sign that one already has changes nothing."""
    keys, incidents = {sign.key for sign in signs}, (*board.open.values(), *board.closed.values())
    known = {(s.key, s.severity, s.began_at) for incident in incidents for s in incident.signs if s.key in keys}
    active = {(key, one.active[key].severity) for one in board.open.values() for key in one.active.keys() & keys}
    fresh = [s for s in signs if (s.key, s.severity, s.began_at) not in known and (s.key, s.severity) not in active]
    for ended in incidents:
        if ending := [sign for sign in fresh if _is_its_end(ended, sign)]:
            fresh = [sign for sign in fresh if sign not in ending]
            if lasting := tuple(s.model_copy(update={"notify": False}) for s in ending if s.kind != "outlier"):
                return IncidentGrew(number=ended.number, signs=lasting)
    number, taken = group(board, fresh, staff.now, staff.facility[Grouping].together_s) if fresh else (0, [])
    if not taken:
        return None
    incident, kind = (board.open[number], IncidentGrew) if number in board.open else (None, IncidentOpened)
    return kind(number=number, signs=tuple(taken), to=staff.to_tell(taken, incident.told if incident else ()))


def _is_its_end(incident: Incident, sign: Sign) -> bool:
    """Channels also move when a trouble ends, and the detectors report that up to minutes later."""
    if not (incident.calm_since and incident.ended_at) or sign.is_alarm or sign.kind == "stuck":
        return False
    before_end_s = (incident.ended_at - sign.began_at).total_seconds()
    if not 0 <= before_end_s <= ENDING_S or incident.personal:
        return False
    return (sign.began_at - incident.first.began_at).total_seconds() > before_end_s
