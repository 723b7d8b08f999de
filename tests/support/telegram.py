"""A stand-in for Telegram's Bot API, with its documented limits, and people who talk to the bot through it.

with BotApi().running() as telegram, Installation(home, settings=telegram.settings).running() as sava:
    anna = telegram.person(sava, "anna")
    proposal = anna.asks("set CL1 x to 0.1")
    anna.presses(proposal, "Confirm")
    anna.sees("Done")
"""

import asyncio
import io
import itertools
import json
import math
import threading
import time
from collections import defaultdict
from contextlib import contextmanager

from aiohttp import web
from PIL import Image

from tests.support.installation import eventually

TOKEN = "7000000001:stand-in_SECRET"
BOT = {"id": 7000000001, "is_bot": True, "first_name": "SAVA", "username": "sava_bot"}
AS_JSON = {"entities", "reply_markup", "reply_parameters", "media", "allowed_updates", "commands"}
ANSWER_WITHIN_S = 15


class Rejected(Exception):
    def __init__(self, description, code=400, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description, "parameters": parameters}


def require(holds, description):
    if not holds:
        raise Rejected(f"Bad Request: {description}")


def utf16(text):
    return len(text.encode("utf-16-le")) // 2


class BotApi:
    def __init__(self):
        self.chats = defaultdict(list)  # everybody's messages; the bot's also have `edits`, `at_s` and any `content`
        self.answers = {}  # to presses, by their id
        self.rejections = []  # the method and the description of each call that broke a rule
        self.away = False  # True answers everything with 502
        self.blocked = set()  # chats whose person has blocked the bot
        self.retry_after = {}  # makes a chat's next message meet 429, with this many seconds
        self.lost = set()  # ids of files whose download fails
        self.polled = False
        self._updates, self._presses, self._files, self._sent = [], {}, {}, defaultdict(list)
        self._ids, self._lock = itertools.count(1), threading.RLock()

    @contextmanager
    def running(self):
        self._loop = asyncio.new_event_loop()
        app = web.Application(client_max_size=51 * 2**20)
        app.add_routes([web.post("/bot{token}/{method}", self._serve), web.get("/file/bot{token}/{id}", self._file)])
        runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
        self._loop.run_until_complete(runner.setup())
        self._loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        self.settings = f'[telegram]\ntoken = "{TOKEN}"\napi = "{self.url}"\n'
        (thread := threading.Thread(target=self._loop.run_forever, daemon=True)).start()
        try:
            yield self
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            thread.join()
            self._loop.close()

    def stranger(self, lang="en"):
        return Account(self, 5_000_000_000 + next(self._ids), lang)

    def person(self, sava, name, role="operator", lang="en"):
        """Register a person, and link a new account to them, once the bot is listening."""
        eventually(lambda: self.polled, 120)
        account = self.stranger(lang)
        sava.http.post("/api/people", json={"name": name, "role": role}).raise_for_status()
        sava.http.post("/api/telegram/links", json={"name": name, "account": account.id}).raise_for_status()
        return account

    def post(self, chat, sender, **content):
        place = {"id": chat, "type": "private" if chat > 0 else "supergroup"}
        message = {"message_id": next(self._ids), "date": int(time.time()), "chat": place, "from": sender} | content
        self.chats[chat].append(message)
        return message

    def update(self, **content):
        with self._lock:
            self._updates.append({"update_id": next(self._ids)} | content)

    def press(self, user, message, data, age_s=0):
        self._presses[id := str(next(self._ids))] = time.time() - age_s
        press = {"id": id, "from": user, "chat_instance": "1", "message": _public(message), "data": data}
        self.update(callback_query=press)
        return id

    def upload(self, content):
        self._files[id := f"file{next(self._ids)}"] = content
        return {"file_id": id, "file_unique_id": id, "file_size": len(content)}

    async def _file(self, request):
        content = self._files.get(request.match_info["id"]) if request.match_info["token"] == TOKEN else None
        return web.Response(
            body=content, status=404 if content is None or request.match_info["id"] in self.lost else 200
        )

    async def _serve(self, request):
        method, form = request.match_info["method"], dict(await request.post())
        given = {key: json.loads(value) if key in AS_JSON else value for key, value in form.items()}
        given = {key: value.file.read() if isinstance(value, web.FileField) else value for key, value in given.items()}
        try:
            if request.match_info["token"] != TOKEN:
                raise Rejected("Unauthorized", 401)
            result = await self._get_updates(given) if method == "getUpdates" else None
            if self.away:
                return web.Response(text="<html>Bad Gateway</html>", status=502)
            return web.json_response({"ok": True, "result": self._call(method, given) if result is None else result})
        except Rejected as rejected:
            self.rejections.append((method, rejected.body["description"]))
            return web.json_response(rejected.body, status=rejected.body["error_code"])

    async def _get_updates(self, given):
        self.polled, until_s = True, time.monotonic() + int(given.get("timeout", 0))
        with self._lock:
            self._updates = [update for update in self._updates if update["update_id"] >= int(given.get("offset", 0))]
        while not (self._updates or self.away) and time.monotonic() < until_s:
            await asyncio.sleep(0.005)
        return self._updates[:100]

    def _call(self, method, given):
        match method:
            case "getMe":
                return BOT
            case "getWebhookInfo":
                return {"url": "", "has_custom_certificate": False, "pending_update_count": len(self._updates)}
            case "setMyCommands" | "sendChatAction":
                return True
            case "getFile":
                require(len(self._files[id := given["file_id"]]) <= 20 * 2**20, "file is too big")
                return {"file_id": id, "file_unique_id": id, "file_path": id}
            case "answerCallbackQuery":
                pressed_s = self._presses.pop(id := given["callback_query_id"], 0)
                require(time.time() - pressed_s < ANSWER_WITHIN_S, "query is too old and response timeout expired")
                require(utf16(given.get("text", "")) <= 200, "MESSAGE_TOO_LONG")
                self.answers[id] = given.get("text", "")
                return True
        if (chat := int(given["chat_id"])) in self.blocked:
            raise Rejected("Forbidden: bot was blocked by the user", 403)
        self._limit_rate(chat)
        content = _checked(method, given)
        if method.startswith("send"):
            return _public(self.post(chat, BOT, **content, edits=0, at_s=time.time()))
        found = [m for m in self.chats[chat] if m["message_id"] == int(given["message_id"]) and m["from"] is BOT]
        require(found, "message to edit not found")
        if method == "deleteMessage":
            self.chats[chat].remove(found[0])
            return True
        require(all(key in found[0] for key in content), "there is no such content in the message to edit")
        require(found[0] | content != found[0], "message is not modified")
        found[0].update(content, edits=found[0]["edits"] + 1)
        return _public(found[0])

    def _limit_rate(self, chat):
        """One a second in a chat, but for short bursts; 20 a minute in a group; 30 a second in all."""
        now_s, wait_s = time.monotonic(), self.retry_after.pop(chat, 0)
        for who, most, period_s in ((chat, 20, 60) if chat < 0 else (chat, 10, 5), (None, 30, 1)):
            if len(self._sent[who]) >= most:
                wait_s = max(wait_s, math.ceil(self._sent[who][-most] + period_s - now_s))
        if wait_s > 0:
            raise Rejected(f"Too Many Requests: retry after {wait_s}", 429, retry_after=wait_s)
        for who in (chat, None):
            self._sent[who].append(now_s)


def _checked(method, given):
    require("parse_mode" not in given, "this stand-in reads no markup")
    content = {"reply_markup": given.get("reply_markup")}
    for button in buttons(content):
        require(button["text"].strip() and 1 <= len(button["callback_data"].encode()) <= 64, "BUTTON_DATA_INVALID")
    if method in ("sendMessage", "editMessageText"):
        text, entities = given.get("text", ""), given.get("entities", [])
        require(text.strip(), "message text is empty")
        require(utf16(text) <= 4096, "message is too long")
        require(all(0 <= e["offset"] < e["offset"] + e["length"] <= utf16(text) for e in entities), "bad entity")
        return content | {"text": text, "entities": entities}
    kind = {"sendPhoto": "photo", "editMessageMedia": "photo", "sendVoice": "voice", "sendDocument": "document"}.get(
        method
    )
    if kind is None:
        return content
    media = given.get("media") or {"media": given[kind], "caption": given.get("caption", "")}
    file, about = given[media["media"].removeprefix("attach://")], {"file_id": "sent", "file_unique_id": "sent"}
    require(utf16(media.get("caption", "")) <= 1024, "message caption is too long")
    require(0 < len(file) <= (10 if kind == "photo" else 50) * 2**20, "file is empty or too big")
    if kind == "photo":
        width, height = Image.open(io.BytesIO(file)).size
        require(width + height <= 10_000 and 1 / 20 <= width / height <= 20, "PHOTO_INVALID_DIMENSIONS")
        about = [about | {"width": width, "height": height}]
    elif kind == "voice":
        require(b"OpusHead" in file[:64] or file.startswith((b"ID3", b"\xff")) or b"ftyp" in file[:16], "not a voice")
        about |= {"duration": 1}
    return content | {kind: about, "caption": media.get("caption", ""), "content": file}


def _public(message):
    return {key: value for key, value in message.items() if key not in ("content", "edits", "at_s")}


def buttons(message):
    return [button for row in (message.get("reply_markup") or {}).get("inline_keyboard", ()) for button in row]


class Account:
    """Somebody in Telegram, in their private chat with the bot or, from `within`, in a group."""

    def __init__(self, api, id, lang, chat=None):
        self._api, self.id, self.chat, self._read_until = api, id, chat or id, 0
        self.user = {"id": id, "is_bot": False, "first_name": "Somebody", "language_code": lang}

    def within(self, group):
        return Account(self._api, self.id, self.user["language_code"], group)

    @property
    def inbox(self):
        """The bot's messages in this chat, as they now read."""
        return [m for m in self._api.chats[self.chat] if m["from"] is BOT and m["message_id"] > self._read_until]

    def scrolls_on(self):
        """Empty the inbox. The messages stay in the chat, or a late edit of one would come as a new message."""
        self._read_until = max((message["message_id"] for message in self._api.chats[self.chat]), default=0)

    def says(self, text=None, quoting=None, **fields):
        fields |= ({"text": text} if text else {}) | ({"reply_to_message": _public(quoting)} if quoting else {})
        self._api.update(message=(message := self._api.post(self.chat, self.user, **fields)))
        return message

    def asks(self, text=None, **fields):
        """Say it, and wait for the bot's next text."""
        return self.sees("", after=self.says(text, **fields))

    def sees(self, words="", kind="text", after=None):
        """Wait for the bot's message of this kind (text, photo, voice or document) that has the words."""
        since = after["message_id"] if after else 0

        def fits(message):
            return (
                kind in message
                and message["message_id"] > since
                and words in message.get("text", message.get("caption"))
            )

        return eventually(lambda: next(filter(fits, self.inbox), None), 120)

    def presses(self, message, words, **options):
        """Returns the press's id, for `BotApi.answers`."""
        (button,) = (button for button in buttons(message) if words in button["text"])
        return self._api.press(self.user, message, button["callback_data"], **options)

    def photo(self, content):
        """Fields for `says` or `asks`."""
        return {"photo": [self._api.upload(content) | {"width": 100, "height": 100}]}

    def voice(self, content):
        return {"voice": self._api.upload(content) | {"duration": 2, "mime_type": "audio/ogg"}}
