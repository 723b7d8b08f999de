"""Report whether SAVA is running, and where."""

from argparse import Namespace

from sava.ui.terminal.client import Client, tell


def run(args: Namespace) -> None:
    report(args, Client())


def report(args: Namespace, client: Client, **more: str) -> None:
    status = client.running | client.call("GET", "/api/status") | more
    machine = "the twin" if status["machine"] == "twin" else "a REAL MACHINE"
    pids = ", ".join(f"{name} {pid}" for name, pid in status.get("pids", {}).items())
    facts = {"web": status["web"], "epics": status.get("epics"), "pids": pids, "as": status["name"]}
    lines = [
        f"SAVA is running on {machine}, with {status['events']} events in its log.",
        *(f"  {name:6} {fact}" for name, fact in facts.items() if fact),
        *(f"Run {run['id']} is {run['state']}: {run['purpose']['en']}" for run in status["open_runs"]),
        *status["warnings"],
    ]
    if status["practice"]:
        lines.append("You are in a practice: what you ask goes to your own twin, until you say “End the practice”.")
    if "sign_in" in status:
        lines.append(f"Open {status['sign_in']} (it works once; `sava people code` gives another).")
    tell(args, status, "\n".join(lines))
