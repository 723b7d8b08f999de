"""What `sava doctor` checks of the parts that every request passes through."""

import asyncio
import shutil
import time
from itertools import islice

from sqlalchemy.exc import SQLAlchemyError

from sava.commands.doctor import check
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.model import Message, Model, ModelSettings
from sava.core.policy import POLICY
from sava.core.ports import Reader
from sava.core.settings import ControlSettings, DatabaseSettings
from sava.core.values import Failed
from sava.projections.views import Views

SAMPLED, LEAST_FREE_BYTES = 50, 200e6
FIXES = {
    "model_down": "Start it, or correct `url` in [model].",
    "model_key": "Correct `api_key` in [model].",
    "model_window": "Lower `window_tokens` in [model] to the server's context size.",
    "model_parameter": "For a reasoning model of OpenAI's, set `openai_reasoning = true` in [model].",
}
TOOL_FLAGS = "llama.cpp needs --jinja, and vLLM --enable-auto-tool-choice with a parser that matches the model."
PROBE = {
    "type": "function",
    "function": {"name": "Ping", "description": "Check the link.", "parameters": {"type": "object", "properties": {}}},
}


def _fault(text: str) -> Failed:
    return Failed("unwell", en=text, ru=text)


@check("nats")
async def nats(site: Site) -> str:
    events, free = await site.log.catch_up(), shutil.disk_usage(site.home).free
    if free < LEAST_FREE_BYTES:
        raise _fault(f"Only {free / 1e6:.0f} MB are free in {site.home}: free some, since a full log stops everything.")
    return f"The log has {events} events, and {free / 1e9:.1f} GB are free."


@check("database")
async def database(site: Site) -> str:
    kind = "PostgreSQL" if site.settings[DatabaseSettings].url else "SQLite"
    try:
        await (await site.port(Views)).query(lambda connection: None)
    except (Failed, SQLAlchemyError) as error:
        cause = error.problem.en if isinstance(error, Failed) else f"{kind} does not answer."
        raise _fault(f"{cause} Check `url` in [database] and the server, then run `sava rebuild`.") from None
    return f"The views in {kind} are up to date."


@check("epics")
async def epics(site: Site) -> str:
    channels, policy = (await site.state(CATALOGUE)).channels, await site.state(POLICY)
    if policy.broken:
        raise _fault(f"Writing is blocked by a mistake in the policy: {policy.broken}. See `sava policy`.")
    pvs = list(islice(channels, 0, None, len(channels) // SAMPLED + 1))
    if not pvs:
        return "The catalogue is empty, so no channel was tried: `sava channels import FILE` fills it."
    found = await (await site.port(Reader)).describe(pvs, site.settings[ControlSettings].read_timeout_s)
    silent = [pv for pv, description in zip(pvs, found, strict=True) if description is None]
    if silent:
        fix = "the addresses given to `sava up --epics`, and the firewall" if silent == pvs else "their IOCs"
        raise _fault(
            f"{len(silent)} of {len(pvs)} sampled channels do not answer ({', '.join(silent[:3])}): check {fix}."
        )
    return f"All {len(pvs)} sampled channels of {len(channels)} answer."


@check("model")
async def model(site: Site) -> str | None:
    settings = site.settings[ModelSettings]
    if not settings.url:
        return None
    server, fix = await site.port(Model), "Check `url` in [model]: it usually ends in /v1."
    try:
        names = await server.names()
        if len(names) != 1 and settings.name not in names:
            raise _fault(f"Set `name` in [model] to one of: {', '.join(names[:20])}.")
        began, fix = time.monotonic(), f"Check `name` in [model] (the server has {', '.join(names[:20])}). {TOOL_FLAGS}"
        answer = await asyncio.wait_for(server.complete([Message("user", "Call Ping.")], [PROBE]), settings.seconds)
    except TimeoutError:
        raise _fault("The model is too slow: raise `seconds` in [model], or serve a smaller one.") from None
    except Failed as failure:
        if (code := failure.problem.code) == "unwell":
            raise
        raise _fault(f"The model at {settings.url} fails: {failure.problem.en}. {FIXES.get(code, fix)}") from None
    if answer.cut_short and not answer.calls:
        raise _fault(
            "The model's answer was cut short before any call. If it thinks first, raise `answer_tokens` and "
            f"`window_tokens` in [model], or turn its thinking off. Otherwise: {TOOL_FLAGS}"
        )
    if not answer.calls:
        raise _fault(f"The model answers but calls no tools, so it can word answers and not route. {TOOL_FLAGS}")
    return f"{settings.name or names[0]} called a tool in {time.monotonic() - began:.1f} s."
