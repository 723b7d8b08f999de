"""One request, as an interface hands it to the gateway."""

from typing import Annotated

from pydantic import Field, StringConstraints

from sava.core.reply import File, ToolCall
from sava.core.turns import LONGEST_REQUEST
from sava.core.values import Lang, Refused, Value

PATIENCE_S = 180
Key = Annotated[str, StringConstraints(min_length=1, max_length=200)]


