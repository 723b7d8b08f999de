"""One `sava chat`: what is typed goes to SAVA, and what happens meanwhile is shown."""

import re
import threading
from concurrent.futures import Future
from datetime import datetime
from typing import Any
from urllib.parse import quote

from sava.ui.terminal.client import Client, Gone, Stop, harmless
from sava.ui.terminal.drawing import draw, painted
from sava.ui.terminal.live import frames
from sava.ui.terminal.progress import showing_progress

COMMANDS = ("/confirm ", "/reject ", "/new", "/quit")
Json = dict[str, Any]


class Conversation:
    def __init__(self) -> None:
        self._new = False
        self._offers: list[Json] = []
        self._unasked: str | None = None  # a notice's proposal, if it is the last one on the screen
        self._elsewhere: set[str] = set()  # turns and runs that began in another interface
        self._board: Json = {}
        self._practice: Json | None = None
        self._connected, self._printing = True, threading.RLock()
        examples, self._web = (client := Client()).tool("Help"), client.running["web"]
        self._machine, self._lang = examples["machine"], examples["lang"]
        self._examples = [offer["words"] for offer in examples["offers"]]

    def t(self, en: str, ru: str) -> str:
        return ru if self._lang == "ru" else en

    def phrases(self) -> list[str]:
        return list(dict.fromkeys((*(offer["words"] for offer in self._offers), *self._examples, *COMMANDS)))

    def toolbar(self) -> str:
        mark = self.t("REAL MACHINE", "РЕАЛЬНАЯ МАШИНА") if self._machine == "real" else self.t("twin", "двойник")
        state = self.t("Tab completes, Ctrl-D leaves", "Tab дополняет, Ctrl-D выходит")
        board = (self._practice["board"] or {}) if self._practice else self._board
        if self._practice:
            mark = self.t("PRACTICE", "ТРЕНИРОВКА") + self.t(" (stopped)", " (остановлена)") * self._practice["ended"]
        if not self._connected:
            state = self.t("NO CONNECTION: notices will come later", "НЕТ СВЯЗИ: уведомления придут позже")
        elif progress := board.get("progress"):
            state = f"{progress['fraction']:.0%} {progress['text'][self._lang]}"
        elif board.get("run"):
            state = self.t("A run is open", "Есть открытый запуск")
        return harmless(f" {mark} │ {state}")

    def say(self, text: str) -> None:
        try:
            if text == "/new":
                self._new = True
                print(self.t("The next request starts afresh.", "Следующий запрос начнёт разговор заново."))
            elif text:
                self._send(*self._request(text))
        except Gone as gone:
            print(painted(("red", f"{gone} See `sava shift` for what was done.")))
        except Stop as stop:
            print(painted(("red", str(stop))))

    def _request(self, text: str) -> tuple[str, Json]:
        if answer := re.fullmatch(r"/(confirm|reject)\s+(\S+)", text):
            return f"/api/proposals/{quote(answer[2], safe='')}/{answer[1]}", {}
        ask: Json = {"text": text, "new": self._new}
        if offer := {f"/{n}": offer for n, offer in enumerate(self._offers, start=1)}.get(text):
            ask |= {"text": offer["words"], "call": offer["call"]}
        elif text.startswith("/"):
            raise Stop(
                "/confirm ID, /reject ID, /new, /quit" + self.t(", or an offer's number.", " или номер варианта.")
            )
        elif self._unasked and _is_yes(text):  # it would confirm the conversation's own, earlier proposal
            raise Stop(
                self.t("To confirm a notice's proposal: ", "Предложение из уведомления: ") + f"/confirm {self._unasked}"
            )
        self._new = False
        return "/api/ask", ask

    def _send(self, path: str, body: Json) -> None:
        """In a thread, so that after Ctrl-C the outcome of a stopped run is still heard."""
        client, reply = Client(), Future[Json]()

        def call() -> None:
            try:
                reply.set_result(client.call("POST", path, body))
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        with showing_progress(client):
            try:
                reply.exception()
            except KeyboardInterrupt:
                # Giving up on a slow question must not stop somebody else's run.
                if not (path.endswith("/confirm") or _is_yes(body.get("text", ""))):
                    return print()
                stop = {"call": {"tool": "StopRun"}}  # within the conversation, so in a practice it stays there
                print(painted(("yellow", "\n" + client.call("POST", "/api/ask", stop)["text"])))
                reply.exception()
        self._lang = reply.result()["lang"]
        return self._show(reply.result())

    def _show(self, reply: Json, heading: str = "", *, notice: bool = False) -> None:
        with self._printing:
            lines = [heading, draw(reply, self._web)]
            # Offers that the text already lists are for typing.
            if offers := [offer for offer in reply["offers"] if offer["call"] or offer["words"] not in reply["text"]]:
                lines.append(painted(*(("cyan", f"/{n} {o['words']}   ") for n, o in enumerate(offers, start=1))))
            if offers or not notice:
                self._offers = offers
            if reply["proposal"] or not notice:
                self._unasked = reply["proposal"]["id"] if notice else None
            if notice and reply["proposal"]:
                lines.append(painted(("cyan", f"/confirm {self._unasked}   /reject {self._unasked}")))
            print("\n".join(filter(None, lines)), flush=True)

    def follow(self) -> None:
        for frame in frames():
            self._connected = frame is not None
            self._board = frame.get("board", self._board) if frame else {}
            if frame and frame.keys() & {"role", "practice"}:  # a stream's first frame has the role
                self._practice = frame.get("practice")
            for message in frame.get("messages", ()) if frame else ():
                self._hear(message)

    def _hear(self, message: Json) -> None:
        at = f"{datetime.fromisoformat(message['at']).astimezone():%H:%M:%S}"
        if message["kind"] == "notice":
            reply = message["replies"].get(self._lang) or next(iter(message["replies"].values()))
            title = self.t("URGENT", "СРОЧНО") if message["urgent"] else self.t("Notice", "Уведомление")
            heading = "\a" * message["urgent"] + painted(("red" if message["urgent"] else "yellow", f"● {at} {title}"))
            self._show(reply, heading, notice=True)
        elif message["kind"] == "request" and message["via"] != "terminal":
            answer = message["answer"] or {}
            self._elsewhere.add(message["turn"] or answer["proposal"])
            print(painted(("dim", f"{at} {message['via']}> {message['text'] or answer.get('state', '')}")))
        elif (reply := message["reply"]) and (turn := message["turn"] or reply["data"].get("run")) in self._elsewhere:
            self._elsewhere.discard(turn)
            self._show(reply)


def _is_yes(text: str) -> bool:
    from sava.core.words.understand import YES, is_only

    return is_only(YES, text)
