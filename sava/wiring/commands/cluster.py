"""Set up the cluster that settings.toml describes, or see how its processes are."""

from argparse import ArgumentParser, Namespace

from sava.infra.home import Home
from sava.ui.terminal.client import home_path, tell
from sava.wiring.commands.up import addresses


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    generate = actions.add_parser("generate", help="write keys, and the files for NATS, systemd and Prometheus")
    generate.add_argument("--epics", type=addresses, metavar="ADDR[,ADDR...]", help="IOCs, gateways or broadcasts")
    actions.add_parser("init", help="create the log on the running NATS nodes, or move this home's log there")
    actions.add_parser("status", help="ask every process; exits 1 unless all are ready and the log has three copies")


def run(args: Namespace) -> int:
    from sava.wiring.cluster import setup
    from sava.wiring.process import run_to_end

    home = Home(home_path())
    if args.action == "generate":
        replicas, folder = run_to_end(setup.generate(home, args.epics)), home.path / "cluster"
        said = f"Wrote the files for {len(replicas)} processes to {folder}. Start NATS, then run `sava cluster init`."
        tell(args, {"folder": str(folder), "replicas": [replica._asdict() for replica in replicas]}, said)
    elif args.action == "init":
        events = run_to_end(setup.initialise(home))
        tell(args, {"events": events}, f"All three nodes hold the log, with {events} events. Start the services.")
    else:
        found = run_to_end(setup.status(home))
        lines = ["{name:16} {monitor:22} {state}".format_map(one) + ", leads" * bool(one["leads"]) for one in found]
        copies = max(one["log_copies"] for one in found)
        tell(args, found, "\n".join([*lines, f"NATS nodes that are known to hold the log: {copies} of 3."]))
        return int(copies < 3 or any(one["state"] != "ready" for one in found))
    return 0
