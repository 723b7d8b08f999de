"""Every registered service in a process of its own, with only its generated rights."""

import pytest

from tests.support.cluster import on_loopback
from tests.support.installation import eventually

pytestmark = pytest.mark.timeout(900)
BREAKDOWNS = ("log_unreachable", "deadline", "internal", "no_reply", "views_behind")


@pytest.fixture(scope="module")
def sava(tmp_path_factory):
    with on_loopback(tmp_path_factory.mktemp("home"), doubled=(), settings='[embeddings]\nmodel = ""\n') as (
        cluster,
        _,
    ):
        yield cluster


def test_status_shows_every_service_ready(sava, registry):
    def well():
        return (done := sava.run("cluster", "status", status=None)).returncode == 0 and done.stdout

    lines = {line.split()[0]: line for line in eventually(well, 120).splitlines()}
    assert all("ready" in lines[f"{service}-1"] for service in ("gateway", *registry.agents))
    assert lines["watchdog-1"].endswith("leads")


def test_every_tools_example_works_within_the_rights(sava, registry):
    assert sava.confirm(sava.ask("set CL1 HKICK to 0.1"))["data"]["outcome"] == "applied"
    # Last, since during a practice everything goes to its twin.
    for tool in sorted(registry.tools.values(), key=lambda tool: tool.agent == "trainer"):
        if tool.example:
            reply = sava.ask(tool.example.en, new=True)
            assert (reply["problem"] or {}).get("code") not in BREAKDOWNS, (tool.name, reply["text"])
    assert sava.value("MG-LA1:CL1:HKICK") is not None
    logs = [line for path in (sava.home / "logs").glob("*.log") for line in path.read_text().splitlines()]
    assert [line for line in logs if "violation" in line.lower() or '"exception"' in line] == []
    assert sava.json("letters") == [] and sava.json("audit", "verify")["ok"]
