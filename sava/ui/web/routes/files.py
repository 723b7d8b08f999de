"""Attachments, and the files that replies refer to."""

import mimetypes
from typing import Annotated
from urllib.parse import quote

from litestar import Response, get, post
from litestar.exceptions import NotFoundException, ValidationException
from litestar.params import Parameter

from sava.commands.files import may_open, store
from sava.core.people import Role
from sava.core.ports import Blobs
from sava.core.reply import File
from sava.ui.web.access import Caller, door_of, role_of, site_of

LARGEST_FILE_BYTES = 20 * 2**20
# What a browser shows without running anything. All else, SVG and HTML above all, is only ever a download.
SHOWN = {
    *(f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp")),
    *(f"audio/{kind}" for kind in ("ogg", "wav", "x-wav", "mpeg", "mp4", "webm")),
    "application/pdf",
    "text/plain",
}
FileName = Annotated[str, Parameter(max_length=255, description="The file's name.")]


@post("/api/files", role=Role.KNOWLEDGE, status_code=200, request_max_body_size=LARGEST_FILE_BYTES)
async def upload(request: Caller, name: FileName = "file") -> File:
    """Store the request's body, of up to 20 MB. Put the result in the `files` of a request."""
    if not (content := await request.body()):
        raise ValidationException("The file is empty.")
    if request.auth:
        door_of(request).uploads.spend(request.user.name, len(content))
    name, media_type = name.replace("\\", "/").rpartition("/")[2] or "file", request.content_type[0][:100]
    if media_type in ("", "application/octet-stream"):
        media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return File(name=name, media_type=media_type, sha256=await store(site_of(request), content, request.user.name))


@get("/api/files/{sha256:str}", role=Role.KNOWLEDGE, media_type="application/octet-stream")
async def download(
    request: Caller,
    sha256: Annotated[str, Parameter(pattern=r"^[0-9a-f]{64}$", max_length=64)],
    name: FileName = "",
    media_type: Annotated[str, Parameter(description="By default, what the name suggests.")] = "",
) -> Response[bytes]:
    """A stored file. The knowledge role gets only documents, its own files, and those in replies to it."""
    site = site_of(request)
    allowed = await may_open(site, sha256, request.user.name, await role_of(request))
    if not allowed or (content := await (await site.port(Blobs)).get(sha256)) is None:
        raise NotFoundException("There is no such file.")
    media_type = media_type.partition(";")[0] or mimetypes.guess_type(name)[0] or ""
    shown = media_type in SHOWN
    headers = {
        "Content-Disposition": f"{'inline' if shown else 'attachment'}; filename*=UTF-8''{quote(name or sha256, '')}",
        "X-Content-Type-Options": "nosniff",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Cache-Control": "private, no-cache",
    }
    if media_type != "application/pdf":  # browsers' PDF viewers refuse to work in a sandbox
        headers["Content-Security-Policy"] = "sandbox"
    return Response(content, media_type=media_type if shown else "application/octet-stream", headers=headers)


routes = [upload, download]
