from datetime import UTC, datetime
from functools import reduce

import pytest

from sava.core.events import SYSTEM, Stored, decode, encode
from sava.core.reply import Reply
from sava.core.turns import ToolSucceeded
from sava.core.values import Refused


def nested(depth):
    return ToolSucceeded(agent="a", id="1", reply=Reply(data=reduce(lambda inner, _: {"x": inner}, range(depth), {})))


def test_only_what_can_be_read_back_is_stored():
    now = datetime.now(UTC)
    assert decode(Stored(1, "", encode(nested(100), SYSTEM, "id", now))).event == nested(100)
    for depth in (220, 400):
        with pytest.raises(Refused, match="can't be recorded"):
            encode(nested(depth), SYSTEM, "id", now)
