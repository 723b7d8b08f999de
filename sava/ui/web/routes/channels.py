"""The catalogue. Channels that the policy hides are neither listed nor found."""

import asyncio
from bisect import bisect_left
from itertools import islice
from typing import Annotated

from litestar import Response, get, post
from litestar.exceptions import ValidationException
from litestar.params import Parameter
from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import to_json

from sava.commands import catalogue as commands
from sava.core.catalogue import CATALOGUE, Catalogue, Channel
from sava.core.channels import Pv
from sava.core.finding.search import LONGEST_TEXT
from sava.core.globs import matching
from sava.core.people import Role
from sava.core.values import Value, first_cause
from sava.ui.web.access import Caller, gateway_of, site_of

COMPLETIONS = 20


class Words(Value):
    text: str = Field(max_length=LONGEST_TEXT)


class Pattern(Value):
    pattern: Pv


@get("/api/channels", role=Role.OBSERVER)
async def list_channels(request: Caller, pattern: Annotated[str, Parameter(max_length=120)] = "*") -> Response[bytes]:
    """The channels, aliases included, in the order that they were imported."""
    catalogue = await site_of(request).state(CATALOGUE)

    def listed() -> bytes:
        channels = (catalogue.channels[name] for name in matching(catalogue.channels, pattern))
        fields = ("name", "description", "units", "device")
        return b"[%b]" % b",".join(to_json(dict(zip(fields, channel, strict=False))) for channel in channels)

    return Response(await asyncio.to_thread(listed), media_type="application/json")


@get("/api/channels/complete", role=Role.OBSERVER)
async def complete(request: Caller, prefix: str = "") -> list[dict[str, str]]:
    """Up to 20 channels whose name, or whose device's, begins so, in any case."""
    catalogue, typed = await site_of(request).state(CATALOGUE), prefix.casefold()
    if "beginnings" not in catalogue.derived:
        catalogue.derived["beginnings"] = await asyncio.to_thread(_beginnings, catalogue)
    found: dict[str, str] = {}
    for field, channels in catalogue.derived["beginnings"].items():
        start = bisect_left(channels, typed, key=lambda channel: getattr(channel, field).casefold())
        nearest = channels[start : start + COMPLETIONS]
        found |= {c.name: c.description for c in nearest if getattr(c, field).casefold().startswith(typed)}
    return [{"name": name, "description": text} for name, text in islice(found.items(), COMPLETIONS)]


def _beginnings(catalogue: Catalogue) -> dict[str, list[Channel]]:
    channels = catalogue.channels.values()
    return {
        "name": sorted(channels, key=lambda channel: channel.name.casefold()),
        "device": sorted((c for c in channels if c.device), key=lambda channel: channel.device.casefold()),
    }


@post("/api/channels/find", role=Role.OBSERVER, status_code=200)
async def find_channels(request: Caller, data: Words) -> dict[str, object]:
    """The channels that the words mean, the first ones' descriptions, and the words that fitted none."""
    site = site_of(request)
    choice, known = await commands.find(site, data.text), (await site.state(CATALOGUE)).channels
    described = {name: known[name].description for name in choice.names[:200] if name in known}
    return {"channels": choice.names, "descriptions": described, "ignored": choice.ignored}


@post("/api/channels", role=Role.ADMIN, status_code=200, request_max_body_size=256 * 2**20)
async def import_channels(request: Caller, source: Annotated[str, Parameter(max_length=500)] = "") -> dict[str, int]:
    """Add or update channels. Each line of the body is a JSON list: name, description, units, device."""
    site, body = site_of(request), await request.body()
    async with gateway_of(request).acting(request.user, Role.ADMIN, "channels") as origin:
        counts = await commands.add(site, source, await asyncio.to_thread(_parsed, body), origin)
    await commands.indexed(site)
    return counts | {"total": len((await site.state(CATALOGUE)).everything)}


def _parsed(body: bytes) -> list[Channel]:
    try:
        return list(map(TypeAdapter(Channel).validate_json, filter(None, body.splitlines())))
    except ValidationError as error:
        raise ValidationException(f"A line is not a channel: {first_cause(error)}") from None


@post("/api/channels/remove", role=Role.ADMIN, status_code=200)
async def remove_channels(request: Caller, data: Pattern) -> dict[str, int]:
    """Take channels out of the catalogue, by name or pattern."""
    async with gateway_of(request).acting(request.user, Role.ADMIN, "channels") as origin:
        return {"removed": await commands.remove(site_of(request), data.pattern, origin)}


routes = [list_channels, complete, find_channels, import_channels, remove_channels]
