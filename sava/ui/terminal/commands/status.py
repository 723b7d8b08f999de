"""Report whether SAVA is running, and where."""

from argparse import Namespace

from sava.ui.terminal.client import Client, tell


def run(args: Namespace) -> None:
    client = Client()
    status = client.running | client.call("GET", "/api/status")
    machine = "the twin" if status["machine"] == "twin" else "a REAL MACHINE"
    lines = [
        f"SAVA is running on {machine}, with {status['events']} events in its log.",
        f"  web    {status['web']}",
        f"  epics  {status['epics']}",
        f"  pids   {', '.join(f'{name} {pid}' for name, pid in status['pids'].items())}",
        *(f"Run {run['id']} is {run['state']}: {run['purpose']['en']}" for run in status["open_runs"]),
        *status["warnings"],
    ]
    tell(args, status, "\n".join(lines))
