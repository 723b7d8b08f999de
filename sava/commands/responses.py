"""Loading a stored response matrix, and telling whether it can still be believed."""

from typing import NamedTuple

from sava.commands.read import read
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.channels import show
from sava.core.facility import Line, Plane
from sava.core.listing import some_of
from sava.core.policy import POLICY
from sava.core.ports import Blobs
from sava.core.response import RESPONSES, Matrix, Response
from sava.core.values import Text

NAMED = 5
REFUTED = Text(en="the beam did not follow it", ru="пучок ей не следовал")


class Stored(NamedTuple):
    response: Response
    matrix: Matrix
    doubt: Text | None  # why it is out of date, if it is


async def load_response(site: Site, line: str, plane: Plane) -> Stored | None:
    response = (await site.state(RESPONSES)).get((line, plane))
    if response is None or (content := await (await site.port(Blobs)).get(response.sha256)) is None:
        return None
    present = await read(site, list(filter((await site.state(POLICY)).readable, response.state)))
    moves = [f"{now.pv} {show(old)} → {show(now.value, now.units)}" for old, now in response.changes(present)]
    listed = some_of(moves, NAMED)
    changed = Text(en=f"the machine has changed since: {listed}", ru=f"с тех пор изменились уставки: {listed}")
    return Stored(
        response, Matrix.model_validate_json(content), changed if moves else REFUTED if response.refuted else None
    )


async def shaping_channels(site: Site, line: Line) -> tuple[str, ...]:
    """The channels that the line's `depends_on` means."""
    found = (await site.state(CATALOGUE)).meant_by(line.depends_on)
    return tuple(filter((await site.state(POLICY)).readable, dict.fromkeys(found)))
