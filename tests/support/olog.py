"""A stand-in for Phoebus Olog on loopback, after its documented HTTP API."""

import base64
import json
import re
import threading
from contextlib import contextmanager
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

LARGEST_BYTES = 100_000


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=None):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def parts(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        parts = message_from_bytes(head + body, policy=policy.HTTP).iter_parts()
        return [
            (p.get_param("name", header="content-disposition"), p.get_filename(), p.get_payload(decode=True))
            for p in parts
        ]

    def do_GET(self):
        url, olog = urlsplit(self.path), self.server.olog
        if url.path == "/Olog/logbooks":
            return self.answer(200, [{"name": "Operations"}])
        (word,) = parse_qs(url.query)["desc"]
        logs = [log for log in olog.logs if word in log["description"].lower().split()]
        return self.answer(200, {"hitCount": len(logs), "logs": logs})

    def do_PUT(self):
        olog, ((_, _, entry), *files) = self.server.olog, self.parts()
        entry, account = json.loads(entry), base64.b64encode(f"sava:{olog.password}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {account}":
            return self.answer(401)
        if sum(len(content) for *_, content in files) > LARGEST_BYTES:
            return self.answer(413)
        named = sorted(attachment["filename"] for attachment in entry["attachments"]) == [name for _, name, _ in files]
        if any(name.endswith(".heic") for _, name, _ in files):
            return self.answer(400)
        if not (named and entry["title"] and entry["logbooks"] == [{"name": "Operations"}]):
            return self.answer(400)
        query, plain = parse_qs(urlsplit(self.path).query), entry["description"]
        parent = query.get("inReplyTo", [None])[0]
        if query.get("markup") == ["commonmark"]:
            plain = re.sub(r"\\(\W|_)", r"\1", plain)
        log = entry | {"id": 100 + len(olog.logs), "source": entry["description"], "description": plain}
        olog.logs.append(log := log | {"owner": "sava", "parent": parent and int(parent), "attachments": []})
        if olog.hangs:  # it has saved the entry, and not yet its attachments
            olog.hangs -= 1
            return olog.stopped.wait()
        log["attachments"] = [{"filename": name, "content": content.hex()} for _, name, content in files]
        return self.answer(200, log)

    def do_POST(self):
        (log,) = (log for log in self.server.olog.logs if self.path == f"/Olog/logs/attachments/{log['id']}")
        log["attachments"] += [{"filename": n, "content": c.hex()} for part, n, c in self.parts() if part == "file"]
        self.answer(200, log)


class Olog:
    def __init__(self):
        self.logs, self.password, self.hangs, self.stopped = [], "secret", 0, threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.olog = self
        self.settings = (
            f'[olog]\nurl = "http://127.0.0.1:{self._server.server_port}/Olog"\nuser = "sava"\npassword = "secret"\n'
            'logbook = "Operations"\ntimeout_s = 3\nretry_s = 1\n'
        )

    def holding(self, text):
        return [log for log in self.logs if text in log["description"]]

    @contextmanager
    def running(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        try:
            yield self
        finally:
            self.stopped.set()
            self._server.shutdown()
            self._server.server_close()
