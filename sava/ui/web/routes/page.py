"""The page, its files, and what it needs to know at the start."""

import gzip
import hashlib
from functools import cache, lru_cache
from pathlib import Path

from litestar import Response, get
from litestar.exceptions import NotFoundException

from sava.core.facility import FACILITY, About
from sava.core.people import Role
from sava.core.subsystems import OTHER, Subsystems
from sava.core.values import MachineKind, Text, Value
from sava.ui.web.access import Caller, role_of, site_of

STATIC = Path(__file__).parent.parent / "static"
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
# A first visit offers these tools' examples before the others.
FIRST = ("GetPV", "CalculateCorrection", "SetPV", "GetHistory", "FileSearch", "ActionRecord", "ShiftSummary")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; object-src 'none'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
    "Vary": "Accept-Encoding",
}


class Me(Value):
    name: str
    role: Role
    machine: MachineKind
    facility: str
    timezone: str
    subsystems: dict[str, Text]
    examples: list[Text]
    tools: list[str]
    pages: list[str]


@cache
def _files() -> dict[str, Path]:
    return {path.relative_to(STATIC).as_posix(): path for path in STATIC.rglob("*") if path.suffix in TYPES}


@lru_cache(256)
def _packed(path: Path, changed_ns: int) -> tuple[bytes, str]:
    content = path.read_bytes()
    return gzip.compress(content, mtime=0), f'W/"{hashlib.sha256(content).hexdigest()[:16]}"'


def _serve(request: Caller, name: str) -> Response[bytes]:
    if (path := _files().get(name)) is None:
        raise NotFoundException
    content, tag = _packed(path, path.stat().st_mtime_ns)
    headers, media_type = HEADERS | {"ETag": tag}, TYPES[path.suffix]
    if request.headers.get("if-none-match") == tag:
        return Response(b"", status_code=304, headers=headers)
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(path.read_bytes(), media_type=media_type, headers=headers)
    return Response(content, media_type=media_type, headers=headers | {"Content-Encoding": "gzip"})


@get("/", role=None, include_in_schema=False)
async def index(request: Caller) -> Response[bytes]:
    return _serve(request, "index.html")


@get("/static/{name:path}", role=None, include_in_schema=False)
async def static(request: Caller, name: str) -> Response[bytes]:
    return _serve(request, name.lstrip("/"))


@get("/api/me", role=Role.KNOWLEDGE)
async def me(request: Caller) -> Me:
    """Who is signed in, to which machine, and what they can do."""
    site, role = site_of(request), await role_of(request)
    facility, tools = await site.state(FACILITY), site.registry.tools_for(role)
    tools.sort(key=lambda tool: (*FIRST, tool.name).index(tool.name))
    about, subsystems = facility[About], facility[Subsystems]
    return Me(
        name=request.user.name,
        role=role,
        machine=site.machine,
        facility=about.name,
        timezone=str(about.timezone),
        subsystems={name: subsystems.title(name) for name in (*subsystems.all, OTHER)},
        examples=[tool.example for tool in tools if tool.example],
        tools=[tool.name for tool in tools],
        pages=sorted(path.stem for name, path in _files().items() if name == f"pages/{path.stem}.js"),
    )


routes = [index, static, me]
