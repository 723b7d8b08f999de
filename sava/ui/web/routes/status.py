"""How the installation and the machine are doing."""

from typing import Any

from litestar import Response, get
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from sava.core.health import ProjectionStopped
from sava.core.people import Role
from sava.core.policy import POLICY
from sava.core.runs import MACHINE, RunProgress
from sava.core.values import Lang, MachineKind, Value
from sava.projections.shift import OpenRun, open_runs
from sava.ui.glance import progress_of
from sava.ui.web.access import Caller, gateway_of


class Status(Value):
    machine: MachineKind
    events: int
    open_runs: list[OpenRun]
    progress: RunProgress | None
    warnings: list[str]
    lang: Lang
    name: str  # of the caller
    practice: dict[str, Any] | None  # the caller's


@get("/api/status", role=Role.OBSERVER)
async def status(request: Caller) -> Status:
    """Twin or real, the open run with its progress, and anything that needs attention."""
    gateway = gateway_of(request)
    site = gateway.site
    events, machine, broken = await site.log.catch_up(), await site.state(MACHINE), (await site.state(POLICY)).broken
    stopped = await site.log.last("system.*")
    warnings = [f"Writing is blocked by a mistake in the policy: {broken}."] if broken else []
    if stopped and isinstance(stopped.event, ProjectionStopped):
        warnings.append(f"The views stopped: {stopped.event.cause}. Run `sava audit verify`.")
    return Status(
        machine=site.machine,
        events=events,
        open_runs=open_runs(machine),
        progress=progress_of(gateway, machine),
        warnings=warnings,
        lang=(await gateway.talk(request.user)).lang,
        name=request.user.name,
        practice=await gateway.practice.glance(request.user),
    )


@get("/metrics", role=Role.OBSERVER)
async def metrics() -> Response[bytes]:
    """For Prometheus."""
    return Response(generate_latest(), media_type="text/plain", headers={"Content-Type": CONTENT_TYPE_LATEST})


routes = [status, metrics]
