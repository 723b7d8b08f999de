"""Recognition and speech."""

import asyncio
import io
import shutil
import wave
from collections.abc import AsyncIterator

from sava.commands.doctor import check
from sava.commands.site import Site
from sava.core.speech import PRIMERS, Audio, Ears, Mouth, VoiceSettings
from sava.infra.models import model_folder
from sava.wiring.assembly import provides


@provides(Ears)
async def _ears(site: Site) -> AsyncIterator[Ears]:
    from sava.infra.speech import Endpoint, LocalEars

    if (settings := site.settings[VoiceSettings]).url:
        endpoint = await asyncio.to_thread(Endpoint, settings)  # it loads the certificates
        async with endpoint.client:
            yield endpoint
    else:
        local = LocalEars(settings.whisper)
        try:
            yield local
        finally:
            local.worker.close()


@provides(Mouth)
async def _mouth(site: Site) -> AsyncIterator[Mouth]:
    from sava.infra.speech import Endpoint, Espeak

    ears = await site.port(Ears)
    yield ears if isinstance(ears, Endpoint) and site.settings[VoiceSettings].speaking_model else Espeak()


@check("voice")
async def _check(site: Site) -> str | None:
    from sava.infra.speech import has_extra

    settings = site.settings[VoiceSettings]
    local = (
        "Answers are spoken by espeak-ng." if shutil.which("espeak-ng") else "For spoken answers, install espeak-ng."
    )
    if not settings.url:
        state = "is ready" if model_folder(settings.whisper).exists() else "will be downloaded at the first recording"
        return f"{settings.whisper} {state}. {local}" if has_extra() else None
    with wave.open(silence := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 16_000, 0, "NONE", ""))
        sound.writeframes(bytes(32_000))
    await (await site.port(Ears)).hear(Audio(silence.getvalue(), "audio/wav"), PRIMERS, "en")
    if not settings.speaking_model:
        return f"The endpoint hears. {local}"
    await (await site.port(Mouth)).speak("Test.", "en")
    return "The endpoint hears and speaks."
