"""Asking by voice."""

from litestar import post
from litestar.exceptions import ValidationException

from sava.core.people import Role
from sava.core.reply import Reply
from sava.core.speech import LARGEST_RECORDING_BYTES
from sava.core.values import Lang
from sava.ui.gateway import Ask
from sava.ui.voice import ask_aloud
from sava.ui.web.access import Caller, door_of, gateway_of


@post("/api/voice", role=Role.KNOWLEDGE, status_code=200, request_max_body_size=LARGEST_RECORDING_BYTES)
async def voice(request: Caller, lang: Lang | None = None) -> Reply:
    """One turn from the recording in the body. `data.heard` has the words, and the last block the spoken answer."""
    content, media_type = await request.body(), request.content_type[0][:100]
    if not media_type.startswith(("audio/", "video/")):  # some browsers call any WebM video
        raise ValidationException("Send a recording with its content type, such as audio/webm.")
    if request.auth:
        door_of(request).uploads.spend(request.user.name, len(content))
    return await ask_aloud(gateway_of(request), request.user, content, media_type, Ask(lang=lang))


routes = [voice]
