"""An OpenAI-compatible server that says what a test tells it to."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Raw(NamedTuple):
    """A whole HTTP answer."""

    status: int
    body: str


class Slow(NamedTuple):
    seconds: float
    then: object = ""


def calls(*asked, id="call"):
    """An answer with tool calls, each (name, arguments); arguments given as text are sent as they are."""
    functions = [{"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)} for name, a in asked]
    return {"content": None, "tool_calls": [{"id": id, "type": "function", "function": f} for f in functions]}


class ScriptedModel:
    """Each answer is a text, `calls(...)`, `Raw`, `Slow`, or a function from the request's body to one of those."""

    def __init__(self):
        self.script()

    def script(self, *answers, then=""):
        """Forget earlier requests, give these answers in turn, and afterwards always `then`."""
        self.answers, self.then, self.requests = list(answers), then, []

    def settings(self, **more):
        lines = {"url": self.url, "name": "scripted"} | more
        return "[model]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in lines.items())

    def answer(self, request):
        self.requests.append(request)
        answer = self.answers.pop(0) if self.answers else self.then
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, Slow):
            time.sleep(answer.seconds)
            answer = answer.then
        if isinstance(answer, Raw):
            return answer
        message = {"role": "assistant"} | ({"content": answer} if isinstance(answer, str) else answer)
        usage = {"prompt_tokens": len(json.dumps(request, ensure_ascii=False)) // 4, "completion_tokens": 10}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return Raw(200, json.dumps({"object": "chat.completion", "choices": [choice], "usage": usage}))

    @contextmanager
    def running(self):
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send(Raw(200, json.dumps({"object": "list", "data": [{"id": "scripted"}]})))

            def do_POST(self):
                self.send(model.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"])))))

            def send(self, raw):
                with suppress(OSError):  # SAVA stopped waiting
                    self.send_response(raw.status)
                    self.send_header("Content-Type", "application/json")
                    self.end_headers()
                    self.wfile.write(raw.body.encode())

            def log_message(self, *args):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            self.url = f"http://127.0.0.1:{server.server_port}/v1"
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield self
            finally:
                server.shutdown()
