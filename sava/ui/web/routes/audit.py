"""For auditors: verifying, exporting and replaying the log."""

from datetime import UTC, datetime, timedelta

from litestar import get
from litestar.response import Stream

from sava.commands import audit
from sava.core.channels import Scalar, show
from sava.core.facility import FACILITY, About
from sava.core.people import Role
from sava.core.reply import ToolCall
from sava.core.seals import Manifest, Notary
from sava.core.story import Step, without_page_loads
from sava.core.values import Failed, Lang, Refused, Text, Value
from sava.projections.setpoints import setpoints_at
from sava.projections.views import Views
from sava.ui.gateway import Ask
from sava.ui.web.access import Caller, gateway_of, site_of

EARLIEST, LATEST = datetime(2000, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)
AS_OF, TO_THE_SECOND = Text(en="Setpoints as of", ru="Уставки на"), "%Y-%m-%d %H:%M:%S %Z"


class Replay(Value):
    steps: list[Step]
    setpoints: dict[str, Scalar | None]  # as of the end; null where the last write's outcome is unknown
    text: str


def _moment(text: str | None, about: About, now: datetime, default: datetime) -> datetime:
    """ISO 8601, or a time of today; in the facility's zone unless it has its own."""
    if not text:
        return default
    whole = f"{about.clock(now, '%Y-%m-%d')}T{text.zfill(5)}" if text[:3].count(":") else text
    try:
        moment = now if text == "now" else datetime.fromisoformat(whole)
    except ValueError:
        raise Refused(
            "bad_time",
            en=f"{text!r} is not a time: write 14:05, 2027-01-02 14:05 or 2027-01-02T14:05+07:00.",
            ru=f"{text!r} не время: пишите 14:05, 2027-01-02 14:05 или 2027-01-02T14:05+07:00.",
        ) from None
    return max(EARLIEST, min(LATEST, moment if moment.tzinfo else moment.replace(tzinfo=about.timezone)))


@get("/api/audit/verify", role=Role.OBSERVER)
async def verify(request: Caller) -> dict[str, object]:
    """Check every event against the seals. A tail that is not sealed yet is no failure."""
    verdict = await audit.verify(site_of(request))
    return verdict.model_dump() | {"text": verdict.text}


@get("/api/audit/key", role=Role.OBSERVER)
async def public_key(request: Caller) -> dict[str, str]:
    """The public key that verifies seals and exports."""
    return {"public_key": (await site_of(request).port(Notary)).public_key}


@get("/api/audit/export", role=Role.OBSERVER, media_type="application/x-ndjson")
async def export(request: Caller, start: str | None = None, end: str | None = None) -> Stream:
    """A range of the log, by default all, that verifies elsewhere with only the public key."""
    site = site_of(request)
    about, now = (await site.state(FACILITY))[About], site.now()
    span = {"start": _moment(start, about, now, EARLIEST), "end": min(now, _moment(end, about, now, now))}
    call = ToolCall(tool="PrepareExport", args={name: moment.isoformat() for name, moment in span.items()})
    reply = await gateway_of(request).ask(request.user, Ask(call=call, aside=True))
    if reply.problem:
        raise (Refused if reply.problem.code == "bad_range" else Failed)(**reply.problem.model_dump())
    return Stream(audit.export(site, Manifest.model_validate(reply.data)), media_type="application/x-ndjson")


@get("/api/audit/replay", role=Role.OBSERVER)
async def replay(
    request: Caller,
    start: str | None = None,
    end: str | None = None,
    correlation: str | None = None,
    lang: Lang = "en",
    page_loads: bool = False,
) -> Replay:
    """A range of time in order, by default the last 12 hours, or one request with all that it caused.

    In a range, what web pages only looked up is left out unless `page_loads` is set.
    """
    site = site_of(request)
    about, now = (await site.state(FACILITY))[About], site.now()
    until = _moment(end, about, now, now)
    since = _moment(start, about, now, max(EARLIEST, until - timedelta(hours=12)))
    if correlation and correlation.isalnum() and (first := await site.log.next(f"turn.{correlation}")):
        # No proposal lives longer than a day, and neither does its run.
        since, until = first.at - timedelta(minutes=1), first.at + timedelta(hours=25)
    steps = await audit.retell(site, *await audit.span_of(site, since, until), lang, correlation)
    if correlation and not steps:
        raise Refused("no_request", en=f"There is no request {correlation}.", ru=f"Запроса {correlation} нет.")
    if not (correlation or page_loads):
        steps = without_page_loads(steps)
    moment = steps[-1].at if correlation else until
    values = await (await site.port(Views)).query(lambda connection: setpoints_at(connection, moment))
    lines = [
        *(_told(step, about) for step in steps),
        f"{AS_OF(lang)} {about.clock(moment, TO_THE_SECOND)}:",
        *(f"    {pv} = {show(value, digits=15)}" for pv, value in sorted(values.items())),
    ]
    return Replay(steps=steps, setpoints=values, text="\n".join(lines))


def _told(step: Step, about: About) -> str:
    heading = f"{about.clock(step.at, TO_THE_SECOND)}  #{step.seq}  {step.actor}  {step.type}"
    return "\n    ".join((heading, *step.text.split("\n")))


routes = [verify, public_key, export, replay]
