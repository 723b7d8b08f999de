"""An EPICS base IOC whose records count the puts that reach them."""

from contextlib import contextmanager

from tests.support.installation import Installation
from tests.support.ioc import Ioc


def counted(kind, name, **fields):
    lines = "".join(f'field({field}, "{value}") ' for field, value in ({"PINI": "YES"} | fields).items())
    return (
        f'record({kind}, "{name}") {{ {lines} field(FLNK, "{name}:N") }}\n'
        f'record(calc, "{name}:N") {{ field(VAL, -1) field(CALC, "VAL+1") }}\n'
    )


def puts(ioc, name):
    return int(ioc.number(f"{name}:N"))


@contextmanager
def real_machine(folder, database, access_security="", **options):
    with (
        Ioc(folder, database, access_security).running() as ioc,
        Installation(folder / "home", "--epics", ioc.address, **options).running() as sava,
    ):
        yield sava, ioc


def set_to(sava, **values):
    """Propose; `A_B=1` means the channel A:B."""
    return sava.tool("SetPV", writes=[{"pv": name.replace("_", ":"), "to": to} for name, to in values.items()])


def outcome(sava, proposed):
    return sava.confirm(proposed)["data"]["outcome"]
