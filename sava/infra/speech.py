"""Hearing and speaking, on this computer or at an OpenAI-compatible endpoint."""

import asyncio
import shutil
from importlib.util import find_spec
from typing import Any

import httpx

from sava.core.speech import Audio, VoiceSettings
from sava.core.values import Failed, Lang, Text
from sava.infra.bearer import bearer
from sava.infra.models import model_folder
from sava.infra.worker import Worker

PATIENCE_S, IDLE_S = 150, 900


def has_extra() -> bool:
    return find_spec("av") is not None


class LocalEars:
    def __init__(self, model: str) -> None:
        self._model, self.worker = model, Worker("sava.infra.whisper:Whisper", model, nice=5, idle_s=IDLE_S)

    async def prepare(self) -> None:
        """The first use downloads the model, which goes on even if the caller gives up."""
        if not has_extra():
            raise Failed(
                "no_voice",
                en="Voice is not set up: install `sava[voice]`, or set [voice] url in settings.toml.",
                ru="Голос не настроен: установите `sava[voice]` или задайте [voice] url в settings.toml.",
            )
        try:
            if not model_folder(self._model).exists():
                await asyncio.wait_for(self.worker.call("ready"), PATIENCE_S)
        except TimeoutError:
            raise Failed(
                "no_model_yet",
                en="The speech model is still being downloaded. Type for now.",
                ru="Модель распознавания ещё загружается. Пока пишите текстом.",
            ) from None

    async def hear(self, audio: Audio, primers: Text, likely: Lang) -> str:
        await self.prepare()
        try:
            return str(await self.worker.call("hear", audio.content, primers, likely, timeout_s=PATIENCE_S))
        except Failed as failed:
            en, ru = f"Recognition failed: {failed.problem.en}.", f"Распознать не удалось: {failed.problem.ru}."
            raise Failed("no_hearing", en=en, ru=ru) from None


class Espeak:
    async def speak(self, text: str, lang: Lang) -> Audio:
        sound, pipe = b"", asyncio.subprocess.PIPE
        if program := shutil.which("espeak-ng"):
            options = "-v", lang, "-s", "160", "-b", "1", "--stdin", "--stdout"
            process = await asyncio.create_subprocess_exec(program, *options, stdin=pipe, stdout=pipe)
            sound, _ = await process.communicate(text.replace("[[", "[ [").encode())  # [[ would begin phonemes
        if not sound:
            raise Failed("no_speech", en="To speak, SAVA needs espeak-ng.", ru="Чтобы говорить, SAVA нужен espeak-ng.")
        return await asyncio.to_thread(_packed, sound) if has_extra() else Audio(sound, "audio/wav")


def _packed(wav: bytes) -> Audio:
    from sava.infra.audio import as_opus

    return Audio(as_opus(wav), "audio/ogg")


class Endpoint:
    def __init__(self, settings: VoiceSettings) -> None:
        self._settings, headers = settings, bearer(settings.api_key)
        self.client = httpx.AsyncClient(base_url=settings.url, headers=headers, timeout=httpx.Timeout(60, connect=5))

    async def hear(self, audio: Audio, primers: Text, likely: Lang) -> str:
        file = f"speech.{audio.ending}", audio.content, audio.media_type  # endpoints tell the format by the name
        fields = {"model": self._settings.hearing_model, "prompt": primers(likely), "response_format": "json"}
        response = await self._post("audio/transcriptions", data=fields, files={"file": file})
        try:
            return str(response.json()["text"].strip())
        except (ValueError, KeyError, TypeError, AttributeError):
            raise _failed("its answer has no text") from None

    async def speak(self, text: str, lang: Lang) -> Audio:
        fields = {"model": self._settings.speaking_model, "voice": self._settings.speaker, "input": text}
        # Of the formats that Telegram plays as a voice, every server and browser knows MP3.
        return Audio((await self._post("audio/speech", json=fields | {"response_format": "mp3"})).content, "audio/mpeg")

    async def _post(self, path: str, **content: Any) -> httpx.Response:
        try:
            return (await self.client.post(path, **content)).raise_for_status()
        except httpx.HTTPStatusError as error:
            raise _failed(f"HTTP {error.response.status_code} at {path}") from None
        except httpx.HTTPError as error:
            raise _failed(type(error).__name__) from None


def _failed(cause: str) -> Failed:
    return Failed(
        "audio_endpoint",
        en=f"The audio endpoint failed ({cause}): check [voice] in settings.toml.",
        ru=f"Сервер речи не справился ({cause}): проверьте [voice] в settings.toml.",
    )
