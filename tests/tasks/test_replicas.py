"""Two leads and two groups' agents, each a process of a cluster, do everything once."""

import pytest

from tests.support.cluster import on_loopback
from tests.support.installation import eventually
from tests.tasks import GROUPS, approve, collect, recorded, summaries


@pytest.mark.timeout(900)
def test_replicas_do_nothing_twice(tmp_path):
    doubled = ("coordinator", "groups")
    with on_loopback(tmp_path / "home", only=("gateway", "router", "projector", *doubled), doubled=doubled) as (
        sava,
        _,
    ):
        approve(sava, number := collect(sava), *GROUPS)
        assert [summary["data"]["answered"] for summary in eventually(lambda: summaries(sava, number))] == [4]
        assert len(recorded(sava, number, "MessageSent", "MessageRejected")) == 5 * len(GROUPS)
