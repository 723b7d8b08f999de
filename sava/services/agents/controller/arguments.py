"""The limits that the controller's tools have in common."""

from typing import Annotated

from pydantic import Field

from sava.commands.propose import MOST_CHANNELS
from sava.core.channels import Pv
from sava.core.facility import PLANES, Plane

FARTHEST = 1e8  # 10 cm, for a pickup that reads in nm

Label = Annotated[str, Field(max_length=200)]  # the name of a line, a subsystem, a run or the like
Channels = Annotated[tuple[Pv, ...], Field(max_length=MOST_CHANNELS)]
Planes = Annotated[tuple[Plane, ...], Field(max_length=len(PLANES))]
Position = Annotated[float, Field(ge=-FARTHEST, le=FARTHEST)]
