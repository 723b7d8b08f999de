"""Serve the twin on loopback."""

import argparse
from pathlib import Path

from sava.digital_twin.channels import SIGNALS, linac
from sava.digital_twin.ioc import Twin


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--autosave", type=Path)
    args = parser.parse_args()
    Twin(linac, SIGNALS, args.seed, args.autosave).run(args.port)


if __name__ == "__main__":
    main()
