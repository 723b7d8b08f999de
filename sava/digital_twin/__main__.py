"""Serve the twin on loopback."""

import argparse
import os
import signal
import sys
from pathlib import Path

import uvloop

from sava.digital_twin.channels import SIGNALS, linac
from sava.digital_twin.ioc import Twin


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--autosave", type=Path)
    args = parser.parse_args()
    os.environ.update(
        EPICS_CA_SERVER_PORT=str(args.port),
        EPICS_CAS_SERVER_PORT=str(args.port),
        EPICS_CAS_AUTO_BEACON_ADDR_LIST="NO",
        EPICS_CAS_BEACON_ADDR_LIST="127.0.0.1",
    )
    twin = Twin(linac, SIGNALS, args.seed, args.autosave)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        uvloop.run(twin.serve())
    finally:
        twin.save()


if __name__ == "__main__":
    main()
