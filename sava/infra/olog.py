"""Phoebus Olog's HTTP API."""

import asyncio
import json
import re
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx

from sava.core.olog import OlogSettings, Post
from sava.core.values import Failed, Refused

# Olog's clients render CommonMark, in which a backslash makes any of these plain.
_MARKUP = re.compile(r"[\\`*_{}\[\]<>#!|~&=+-]")
LEFT_OUT = "Olog refused the attachments as too large or of a kind that it does not take. They are in SAVA."


class OlogClient:
    def __init__(self, settings: OlogSettings, http: httpx.AsyncClient) -> None:
        self._settings, self._http = settings, http

    @classmethod
    @asynccontextmanager
    async def opened(cls, settings: OlogSettings) -> AsyncIterator["OlogClient"]:
        auth = (settings.user, settings.password.get_secret_value()) if settings.user else None
        async with httpx.AsyncClient(base_url=settings.url, auth=auth, timeout=None) as http:
            yield cls(settings, http)

    async def logbooks(self) -> list[str]:
        async with self._worded():
            return [logbook["name"] for logbook in (await self._call("GET", "logbooks")).json()]

    async def publish(self, post: Post, *, perhaps_there: bool) -> int:
        async with self._worded():
            if perhaps_there and (there := await self._find(post.marker)):
                with suppress(Refused):
                    await self._complete(there, post)
                return int(there["id"])
            try:
                return await self._create(post)
            except Refused:  # for their size (413) or their kind (400, as for HEIC); it saves nothing then
                if not post.files:
                    raise
                return await self._create(post._replace(text=f"{post.text}\n\n{LEFT_OUT}", files=[]))

    async def _find(self, marker: str) -> dict[str, Any] | None:
        found = (await self._call("GET", "logs/search", params={"desc": marker})).json()["logs"]
        own = (log for log in found if log["description"].rstrip().endswith(marker))  # others may quote it
        return min(own, key=lambda log: log["id"], default=None)

    async def _create(self, post: Post) -> int:
        attachments = _attachments(post)
        entry = {
            "title": post.title,
            "description": _MARKUP.sub(r"\\\g<0>", post.text) + f"\n\n{post.marker}",
            "level": self._settings.level,
            "logbooks": [{"name": self._settings.logbook}],
            "attachments": [{"id": id, "filename": name} for id, (name, *_) in attachments.items()],
        }
        parts: list[Any] = [("logEntry", (None, json.dumps(entry), "application/json"))]
        parts += [("files", part) for part in attachments.values()]
        # Without `markup`, Olog may keep the backslashes in the plain text that it searches and mails.
        params = {"markup": "commonmark"} | ({"inReplyTo": str(post.reply_to)} if post.reply_to else {})
        return int((await self._call("PUT", "logs/multipart", files=parts, params=params)).json()["id"])

    async def _complete(self, there: dict[str, Any], post: Post) -> None:
        """Olog saves an entry before its attachments."""
        held = {attachment["filename"] for attachment in there.get("attachments") or ()}
        for id, part in _attachments(post).items():
            if part[0] not in held:
                facts = {"id": id, "filename": part[0], "fileMetadataDescription": part[2]}
                await self._call("POST", f"logs/attachments/{int(there['id'])}", files={"file": part}, data=facts)

    async def _call(self, method: str, path: str, **options: Any) -> httpx.Response:
        response = await self._http.request(method, path, **options)
        status = response.status_code
        if status in (401, 403):
            raise Failed(
                "olog_account",
                en=f"Olog refused the account ({status}): check [olog] user and password.",
                ru=f"Olog не принял учётную запись ({status}): проверьте [olog] user и password.",
            )
        if status == 413:
            raise Refused("olog_too_large", en="It is too large for Olog.", ru="Запись слишком велика для Olog.")
        if status == 400:
            raise Refused(
                "olog_refused",
                en="Olog refused it (400): check [olog] logbook and level.",
                ru="Olog отклонил запись (400): проверьте [olog] logbook и level.",
            )
        if not response.is_success:
            raise Failed("olog_error", en=f"Olog answered {status}.", ru=f"Olog ответил кодом {status}.")
        return response

    @asynccontextmanager
    async def _worded(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._settings.timeout_s):
                yield
        except TimeoutError:
            raise Failed("olog_silent", en="Olog did not answer in time.", ru="Olog не ответил вовремя.") from None
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise Failed("olog_away", en=f"Olog can't be reached: {cause}.", ru=f"Olog недоступен: {cause}.") from None
        except (ValueError, KeyError, TypeError):
            raise Failed(
                "olog_nonsense",
                en="The answer is not Olog's: check [olog] url.",
                ru="Ответ не похож на ответ Olog: проверьте [olog] url.",
            ) from None


def _attachments(post: Post) -> dict[str, tuple[str, bytes, str]]:
    """Olog pairs parts with attachments by name, or in the order of their names: so these are plain and sorted."""
    digits = len(str(len(post.files)))
    return {
        str(uuid.uuid5(uuid.NAMESPACE_OID, f"{post.marker}{n}")): (
            f"{n:0{digits}}-" + re.sub(r"[^\w.-]", "_", file.name),
            content,
            file.media_type if re.fullmatch(r"[\w.+-]+/[\w.+-]+", file.media_type) else "application/octet-stream",
        )
        for n, (file, content) in enumerate(post.files, start=1)
    }
