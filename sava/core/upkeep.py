"""What time does to incidents: anomalies pass, nobody answers, and calm ones close."""

from collections.abc import Collection, Iterator, Mapping
from typing import Literal

from sava.core.channels import Sample, Severity
from sava.core.grouping import Grouping
from sava.core.incidents import Board, Incident, IncidentClosed, IncidentEscalated, IncidentEvent, Sign, SignsCleared
from sava.core.rota import Staff

MOST_CLEARED = 2000  # in one event
BACK_S = 3  # an anomaly has passed when its channel has been back for this long
NEW_NORMAL_S = 86400  # or when it has lasted for this long


def anomalies(board: Board) -> Iterator[tuple[Incident, Sign]]:
    return ((incident, s) for incident in board.open.values() for s in incident.active.values() if not s.is_alarm)


def _is_back(incident: Incident, sign: Sign, value: float) -> bool:
    if sign.kind == "stuck":
        return value != sign.value
    # A ramp is reported several times, and only the first report knows where it began.
    first = next(s for s in incident.signs if s.pv == sign.pv and not s.is_alarm and s.kind != "stuck")
    level = first.expected or 0
    far = max(abs((s.value or 0) - level) for s in (first, sign))
    return abs(value - level) <= min(max(3 * first.noise, far / 4), far / 2)


class Returns:
    """The detectors say when trouble begins. This says when the channel is back where it was."""

    def __init__(self) -> None:
        self._since_s: dict[str, float] = {}

    def passed(self, board: Board, latest: Mapping[str, Sample], now_s: float) -> list[str]:
        self._since_s = {
            sign.key: self._since_s.get(sign.key, now_s)
            for incident, sign in anomalies(board)
            if (now := latest.get(sign.pv)) and now.severity < Severity.INVALID and _is_back(incident, sign, now.value)
        }
        return [key for key, since_s in self._since_s.items() if now_s - since_s >= BACK_S]


def dropped(board: Board, shelved: Collection[str | int], now_s: float) -> list[str]:
    """The anomalies that are no longer followed."""
    return [s.key for _, s in anomalies(board) if s.pv in shelved or now_s - s.began_at.timestamp() > NEW_NORMAL_S]


def decide_clear(board: Board, keys: Collection[str], why: Literal["normal", "unwatched"]) -> SignsCleared | None:
    for number, incident in board.open.items():
        if held := tuple(key for key in keys if key in incident.active):
            return SignsCleared(number=number, keys=held[:MOST_CLEARED], why=why)
    return None


def decide_upkeep(board: Board, staff: Staff) -> IncidentEvent | None:
    for number, incident in board.open.items():
        if to := staff.to_escalate(incident):
            return IncidentEscalated(number=number, to=to)
        if incident.calm_since:
            # Someone's own watch is ready to tell them again at once.
            waited = (staff.now - incident.calm_since).total_seconds() >= staff.facility[Grouping].close_after_s
            unseen = incident.waiting_since and any(sign.latching and sign.notify for sign in incident.signs)
            if incident.personal or (waited and not unseen):
                return IncidentClosed(number=number)
    return None
