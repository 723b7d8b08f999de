"""Check NATS, the database, EPICS and every configured service, and say what to fix."""

from argparse import Namespace

from sava.ui.terminal.client import Client, tell


def run(args: Namespace) -> int:
    findings = Client().call("GET", "/api/doctor")
    width = max(len(finding["name"]) for finding in findings)
    lines = (f"{'ok ' if f['ok'] else 'FIX'}  {f['name']:{width}}  {f['text']}" for f in findings)
    tell(args, findings, "\n".join(lines))
    return 0 if all(finding["ok"] for finding in findings) else 1
