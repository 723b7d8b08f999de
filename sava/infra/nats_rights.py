"""What each user of a NATS cluster may do. Whatever is not allowed here is refused by the servers."""

from collections.abc import Collection
from typing import Any

from sava.core.rights import ONLY_FROM, SHELF_ONLY_FROM
from sava.infra.nats_stream import BLOBS, DELIVER, LIVE, PREFIX, SETTLED, SHELF, SIGNAL, STREAM, inbox_of

ADMIN = "admin"
API = "$JS.API"
USING_CONSUMERS = ("CREATE", "DURABLE.CREATE", "DELETE", "MSG.NEXT")


def users(services: Collection[str]) -> list[dict[str, Any]]:
    rights = {ADMIN: _admin()} | {service: _service(service, services) for service in services}
    return [{"user": user, "permissions": permissions} for user, permissions in rights.items()]


def _admin() -> dict[str, Any]:
    """Creates, saves and restores the streams. It can't record an event, or change or remove a stream."""
    streams = [f"{API}.STREAM.{verb}" for verb in ("LIST", "INFO.*", "CREATE.*", "SNAPSHOT.*", "RESTORE.*")]
    allowed = [*streams, "$JS.SNAPSHOT.>", f"{API}.STREAM.DELETE.KV_{SHELF}", f"{API}.STREAM.DELETE.OBJ_{BLOBS}"]
    return {"publish": {"allow": allowed}, "subscribe": {"allow": [f"{inbox_of(ADMIN)}.>"]}}


def _service(name: str, services: Collection[str]) -> dict[str, Any]:
    others = sorted(set(services) - {name})
    allowed = [
        *(f"{PREFIX}>", f"{SIGNAL}>", f"$KV.{SHELF}.>", f"$O.{BLOBS}.>", f"{inbox_of('*')}.>"),
        *(f"{API}.STREAM.INFO.*", f"{API}.STREAM.MSG.GET.*", f"{API}.CONSUMER.INFO.>", "$JS.ACK.>", "$JS.FC.>"),
        *(f"{API}.CONSUMER.{verb}.>" for verb in USING_CONSUMERS),
        f"{API}.STREAM.PURGE.OBJ_{BLOBS}",  # the client clears away the pieces of a failed upload
    ]
    denied = {PREFIX + kind.subjects() for other in others for kind in ONLY_FROM.get(other, ())}
    denied |= {f"$KV.{SHELF}.{key}.>" for other in others for key in SHELF_ONLY_FROM.get(other, ())}
    for other in others:  # their work is not this service's to take or to settle
        denied |= {f"{API}.CONSUMER.{verb}.{STREAM}.{other}" for verb in USING_CONSUMERS}
        denied |= {f"{API}.CONSUMER.CREATE.{STREAM}.{other}.>", f"$JS.ACK.{STREAM}.{other}.>"}
        denied.add(f"$KV.{SHELF}.{SETTLED}.{other}")
    heard = [f"{LIVE}>", f"{SIGNAL}>", f"{DELIVER}>", f"{inbox_of(name)}.>"]
    return {
        "publish": {"allow": allowed, "deny": sorted(denied)},
        "subscribe": {"allow": heard, "deny": [DELIVER + other for other in others]},
    }
