"""Keeping and loading snapshots."""

from collections.abc import Sequence

from sava.commands.calls import Call
from sava.commands.site import Site
from sava.core.events import Record
from sava.core.policy import POLICY
from sava.core.ports import Blobs
from sava.core.snapshots import SNAPSHOTS, Contents, Saved, SnapshotSaved, find_snapshot
from sava.core.values import Failed


async def keep_snapshot(call: Call, name: str, channels: Sequence[Saved], **notes: str) -> int:
    """Returns its number."""
    site, kinds = call.site, [saved.kind for saved in channels if saved.value is not None]
    sha256 = await (await site.port(Blobs)).put(Contents(channels=channels).model_dump_json().encode())
    counts = {"setpoints": kinds.count("setpoint"), "pickups": kinds.count("pickup")}
    record = await site.once(SnapshotSaved(id=call.id, name=name, sha256=sha256, **counts, **notes), call.origin)
    await site.log.reach(record.seq)
    return [known.seq for known in await site.state(SNAPSHOTS)].index(record.seq) + 1


async def load_snapshot(
    site: Site, name: str | None, *, with_orbit: bool = False
) -> tuple[Record[SnapshotSaved], dict[str, Saved]]:
    """A snapshot, and those of its channels that the policy lets people read."""
    record = find_snapshot(await site.state(SNAPSHOTS), name, with_orbit=with_orbit)
    if (content := await (await site.port(Blobs)).get(record.event.sha256)) is None:
        raise Failed(
            "snapshot_lost",
            en=f"The values of “{record.event.name}” are missing from the object store.",
            ru=f"Значений снимка «{record.event.name}» нет в хранилище.",
        )
    readable = (await site.state(POLICY)).readable
    return record, {saved.pv: saved for saved in Contents.model_validate_json(content).channels if readable(saved.pv)}
