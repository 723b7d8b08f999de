"""Outside agents, through the SDK's own client."""

import json
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp.client import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.people import add_person, signed_in, stranger

KICK, PICKUP = "MG-LA1:CL1:HKICK", "BI-LA1:PK3-fastAvX:Mea"
SET = {"writes": [{"pv": KICK, "to": 0.11}]}


@asynccontextmanager
async def connected(sava, token_holder, mode="auto"):
    headers = {"Authorization": token_holder.headers["Authorization"]}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=120) as http,
        Client(streamable_http_client(f"{sava.status['web']}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_an_agent_finds_reads_and_searches(shared, mode):
    async with connected(shared, add_person(shared, f"reader {mode}", "observer", "agent"), mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert "pvs" in tools["GetPV"].input_schema["properties"]
        assert "SetPV" not in tools
        read = await client.call_tool("GetPV", {"pvs": [PICKUP]})
        assert not read.is_error
        assert read.structured_content["readings"][0]["units"] == "mm"
        assert read.content[0].text.startswith("[twin]")
        found = await client.call_tool("FileSearch", {"question": "How do I measure the emittance?"})
        assert found.structured_content["sources"]
        for name, args, cause in [
            ("SetPV", SET, "operator role"),
            ("GetPV", {"pvs": 5}, "pvs"),
            ("GetPV", {"pvs": json.loads("[" * 20 + "]" * 20)}, "nested"),
            ("No", {}, "no tool"),
        ]:
            refused = await client.call_tool(name, args)
            assert refused.is_error
            assert cause in refused.content[0].text


async def test_an_agent_proposes_and_only_its_person_confirms(shared):
    person = add_person(shared, "anna")
    agent = signed_in(shared, "anna", "agent")
    async with connected(shared, agent) as client:

        async def outcome():
            return (await client.call_tool("ProposalOutcome", {"id": id})).structured_content["data"]

        assert not [tool for tool in (await client.list_tools()).tools if "confirm" in tool.name.lower()]
        id = (await client.call_tool("SetPV", SET)).structured_content["proposal"]["id"]
        (notice,) = (event for event in shared.events("NoticeIssued") if id in str(event))
        assert notice["data"]["to"] == ["anna"]

        assert agent.post(f"/api/proposals/{id}/confirm", json={}).json()["problem"]["code"] == "not_a_person"
        for client_of in (agent, person):  # nor does a "yes" that was meant for something else
            client_of.post("/api/ask", json={"text": "yes"})
        assert (await outcome())["outcome"] == "waiting"
        assert not shared.events("WriteIntended")

        person.post(f"/api/proposals/{id}/confirm", json={}).raise_for_status()
        assert (await outcome()).items() >= {"outcome": "applied", "answered_by": ["anna"]}.items()
        assert shared.value(KICK) == pytest.approx(0.11)

        id = (await client.call_tool("SetPV", {"writes": [{"pv": KICK, "to": 0}]})).structured_content["proposal"]["id"]
        person.post(f"/api/proposals/{id}/reject")
        assert (await outcome())["outcome"] == "rejected"


async def test_what_takes_a_person_is_refused_and_recorded(shared):
    async with connected(shared, add_person(shared, "boris", "admin", "agent")) as client:
        assert "ReviewRun" not in [tool.name for tool in (await client.list_tools()).tools]
        assert (await client.call_tool("ReviewRun", {})).structured_content["problem"]["code"] == "not_a_person"
    assert shared.events("RequestRefused")[-1]["data"]["action"] == "ReviewRun"


def test_it_takes_a_live_token_that_cannot_confirm(shared):
    assert stranger(shared).post("/mcp", json={}).status_code == 401
    assert "--agent" in add_person(shared, "vera", via="script").post("/mcp", json={}).json()["error"]
    agent = signed_in(shared, "vera", "agent")
    shared.run("people", "remove", "vera")
    assert agent.post("/mcp", json={}).status_code == 401
