"""Small documents, and an embeddings server that needs no model."""

import json
import re
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEYWORDS_ONLY = '[embeddings]\nmodel = ""\n'
PICTURE = "q 100 0 0 100 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >> /ID [<01> <01>]"


def pdf(*pages, encrypted=False):
    """Each page is its lines of ASCII text, or None for a scanned one."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for page in pages:
        drawn = (
            f"BT /F 10 Tf 14 TL 40 800 Td {' '.join(f'({x}) Tj T*' for x in page.splitlines())} ET" if page else PICTURE
        )
        resources = "/MediaBox [0 0 595 842] /Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {resources} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream")
    body, offsets = "%PDF-1.4\n", ""
    for number, text in enumerate(objects, start=1):
        offsets += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{text}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer << /Size {size} /Root 1 0 R {LOCK if encrypted else ''} >>"
    return f"{body}xref\n0 {size}\n0000000000 65535 f \n{offsets}{trailer}\nstartxref\n{len(body)}\n%%EOF".encode()


def bag_of_words(text):
    vector = [0.01] * 64
    for word in re.findall(r"\w{4,}", text.casefold()):
        vector[zlib.crc32(word[:5].encode()) % 64] += 1
    return vector


@contextmanager
def serving(answer):
    """Yields the URL of a server whose `answer(path, query or body, headers)` gives a status and JSON."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, reply = answer(url.path, json.loads(body) if body else dict(parse_qsl(url.query)), self.headers)
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_POST = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Embeddings:
    """Answers as an OpenAI-compatible endpoint, and remembers what it was asked to embed."""

    def __init__(self):
        self.texts, self.fails_at = [], None

    def __call__(self, path, body, headers):
        if self.fails_at is not None and any(self.fails_at in text for text in body["input"]):
            return 500, {}
        self.texts += body["input"]
        data = [{"index": index, "embedding": bag_of_words(text)} for index, text in enumerate(body["input"])]
        del data[0]["index"]  # as Gemini does
        return 200, {"data": data[::-1]}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def search(sava, question, **options):
    reply = sava.ask("", call={"tool": "FindPassages", "args": {"question": question, **options}}, aside=True)
    assert not reply["problem"], reply["text"]
    return reply["data"]


def texts_found(sava, question, **options):
    return " ".join(passage["text"] for passage in search(sava, question, **options)["passages"])
