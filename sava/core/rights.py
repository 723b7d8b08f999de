"""Who may record what. Any service may record an event that is not named here, so a new one needs no entry."""

from sava.core.envelope import ConsentEvent, KeyClaimed
from sava.core.events import BrokenLog, Event, Record, Stored, decode
from sava.core.facility import FacilityDescribed
from sava.core.health import LossAccepted
from sava.core.people import PersonRemoved, RoleGranted
from sava.core.policy import POLICY
from sava.core.runs import MachineEvent, ReadingsUsed
from sava.core.seals import LogSealed
from sava.core.signin import AccessGranted, AccessRevoked
from sava.core.telegram import TelegramEvent

GATEWAY = "gateway"
ONLY_FROM: dict[str, tuple[type[Event], ...]] = {
    GATEWAY: (
        ConsentEvent,
        KeyClaimed,
        RoleGranted,
        PersonRemoved,
        AccessGranted,
        AccessRevoked,
        TelegramEvent,
        *POLICY.kinds,
        FacilityDescribed,
        LossAccepted,
    ),
    "controller": (MachineEvent, ReadingsUsed),
    "sealer": (LogSealed,),
}
# Whoever could put these on the shelf could sign in as anybody.
SHELF_ONLY_FROM = {GATEWAY: ("code", "pass")}
_RESERVED = sum(ONLY_FROM.values(), ())


def genuine(stored: Stored) -> Record[Event]:
    """NATS grants rights by subject, so a reserved event counts only on its own."""
    record = decode(stored)
    if issubclass(type(record.event), _RESERVED) and record.event.subject != stored.subject:
        raise BrokenLog(f"event {stored.seq} claims to be {record.type}, and is stored as {stored.subject}")
    return record
