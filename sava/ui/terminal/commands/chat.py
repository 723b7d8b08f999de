"""Talk with SAVA."""

from argparse import Namespace

from sava.ui.terminal.client import Client, Stop, harmless
from sava.ui.terminal.progress import showing_progress


def run(args: Namespace) -> None:
    import readline  # noqa: F401  (gives `input` its editing keys)

    client = Client()
    print("SAVA. Ask in Russian or English; `help` gives examples, Ctrl-C stops a run, Ctrl-D leaves.")
    while True:
        try:
            text = input("> ")
        except (EOFError, KeyboardInterrupt):
            return print()
        try:
            with showing_progress(client):
                reply = client.call("POST", "/api/ask", {"text": text}) if text.strip() else {"text": ""}
        except KeyboardInterrupt:
            reply = client.call("POST", "/api/ask", {"call": {"tool": "StopRun"}})
        except Stop as stop:
            reply = {"text": str(stop)}
        print(harmless(reply["text"]))
