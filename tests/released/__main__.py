"""Adds what is missing for this release: a sample of each event, with every field filled, and a backup."""

import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from polyfactory.factories.pydantic_factory import ModelFactory

from sava.core.events import SYSTEM, encode
from sava.wiring.assembly import discover
from tests.released import FOLDER, SAMPLES, sampled, stored_types
from tests.support.installation import Installation, eventually


class Filled(ModelFactory):
    __is_base_factory__ = True
    __allow_none_optionals__ = False
    __check_model__ = False


def sample(kind):
    for _ in range(300):
        with suppress(ValueError):  # until the event's own checks pass
            return encode(Filled.create_factory(kind).build(), SYSTEM, "sample", datetime(2027, 1, 1, tzinfo=UTC))
    raise SystemExit(f"Write a sample of {kind.__name__} into {SAMPLES}.")


def back_up(target, scratch):
    """Its keys were made for it, and guard nothing."""
    (scratch / "pump.md").write_text("# Pumps\n\nError E-4471 means that the fuse of an ion pump has blown.")
    with Installation(scratch / "home").running() as sava:
        sava.run("people", "add", "anna", "--role", "operator")
        sava.run("docs", "add", scratch / "pump.md")
        sava.ask("save a snapshot as golden")
        sava.confirm(sava.ask("set CL1 HKICK to 0.1"))
        sava.run("log", "--add", "the pump hums", "--attach", scratch / "pump.md")
        sava.ask("collect the status of the four groups in 80 days")
        sava.ask("approve the drafts")
        sava.run("twin", "inject", "klystron-trip", "KL2")
        eventually(lambda: sava.json("shift")["incidents"])
    sava.run("backup", target)


discover()
Filled.seed_random(1)
missing = [kind for kind in stored_types() if (kind.__name__, kind.version) not in sampled()]
with SAMPLES.open("ab") as file:
    file.writelines(sample(kind) + b"\n" for kind in missing)
if not (backup := FOLDER / f"{version('sava')}.zip").exists():
    with tempfile.TemporaryDirectory() as folder:
        back_up(backup, Path(folder))
