import asyncio
import json

import httpx

from sava.core.reply import say
from sava.ui import feed
from tests.support.installation import Installation
from tests.support.people import add_person
from tests.support.postgres import Postgres

READ = "read MG-LA1:CL1:HKICK"


def frames(client, **query):
    with client.stream("GET", "/api/live", params=query) as response:
        yield from (json.loads(line.removeprefix("data: ")) for line in response.iter_lines() if line)


def messages(client, **query):
    return [message for frame in frames(client, **query) for message in frame.get("messages", ())]


def test_one_conversation_across_interfaces_restarts_and_rebuilds(on_each_database):
    sava = on_each_database
    start = sava.http.get("/api/conversation").json()["seq"]
    sava.run("ask", "set MG-LA1:CL1:HKICK to 0.01")
    sava.run("shift")  # asks aside
    add_person(sava, "other").post("/api/ask", json={"text": READ})
    sava.ask("yes")
    told = sava.http.get("/api/conversation").json()["messages"]
    assert [(message["kind"], message["text"]) for message in told] == [
        ("request", "set MG-LA1:CL1:HKICK to 0.01"),
        ("reply", ""),
        ("request", "yes"),
        ("reply", ""),
    ]
    assert told[2]["answer"]["proposal"] == told[1]["reply"]["proposal"]["id"]
    assert told[3]["reply"]["data"]["outcome"] == "applied"
    assert messages(sava.http, after=start) == told

    for _ in range(feed.BATCH // 2 + 10):  # more than a restarted server keeps in memory, and than one batch
        sava.ask(READ)
    sava.run("rebuild")
    sava.down()
    sava.up()
    caught_up = messages(sava.http, after=start)
    assert caught_up[:4] == told
    assert len(caught_up) == 4 + feed.BATCH + 20
    latest = sava.http.get("/api/conversation", params={"limit": 200}).json()
    earlier = sava.http.get("/api/conversation", params={"before": latest["messages"][0]["seq"]}).json()
    assert (latest["more"], earlier["more"]) == (True, False)
    assert earlier["messages"] + latest["messages"] == caught_up


def test_messages_arrive_while_the_database_is_down(tmp_path):
    with Postgres().running() as postgres:
        settings = f'[database]\nurl = "{postgres.new_database()}"'
        with Installation(tmp_path, settings=settings).running() as sava:
            postgres.stop()
            anna = add_person(sava, "anna")
            start = next(frames(anna))["seq"]
            anna.post("/api/ask", json={"text": READ})
            assert [message["kind"] for message in messages(anna, after=start)] == ["request", "reply"]


def test_the_knowledge_role_hears_nothing_of_the_machine_or_of_others(shared, notify):
    student = add_person(shared, "student", "knowledge")
    shared.ask(READ)
    notify(shared, ("someone else",), say("Not yours"))
    notify(shared, ("student",), say("Yours"))
    heard = list(frames(student, after=0, for_s=1))
    assert {key for frame in heard for key in frame} == {"seq", "now", "role", "messages"}
    assert [message["replies"]["en"]["text"] for message in heard[0]["messages"]] == ["Yours"]


def test_a_hidden_pickup_stays_out_of_the_orbit(shared):
    hidden = "BI-LA1:PK3-fastAvX:Mea"
    policy = shared.http.get("/api/policy").json()["toml"]
    shared.http.put("/api/policy", json={"toml": f'hide = ["{hidden}"]\n{policy}'}).raise_for_status()
    orbit = next(frame["orbit"] for frame in frames(shared.http, for_s=30) if frame.get("orbit"))
    assert [pickup["label"] for pickup in orbit[0]["pickups"]] == ["PK4", "PK5", "PK6", "PK7"]


def test_removing_a_person_ends_their_stream(shared):
    stream = frames(add_person(shared, "leaver"), for_s=3600)
    next(stream)
    shared.run("people", "remove", "leaver")
    assert not any("messages" in frame for frame in stream)


def test_200_clients_lose_nothing_even_while_reconnecting(shared):
    people, turns = [add_person(shared, f"person {n}", via="script") for n in range(10)], 10
    start = shared.http.get("/api/conversation").json()["seq"]

    async def follow(http, person, connected, restless):
        got, after = [], start
        while len(got) < 2 * turns:
            query = {"after": after, "for_s": 120}
            async with http.stream("GET", "/api/live", params=query, headers=person.headers) as response:
                async for line in response.aiter_lines():
                    if line:
                        frame = json.loads(line.removeprefix("data: "))
                        after, got = frame["seq"], got + frame.get("messages", [])
                        connected.set()
                        if len(got) >= 2 * turns or (restless and "messages" in frame):
                            break
        return got

    async def talk(http, person):
        for _ in range(turns):
            (await http.post("/api/ask", json={"text": READ}, headers=person.headers)).raise_for_status()

    async def crowd():
        options = {"timeout": 120, "trust_env": False, "limits": httpx.Limits(max_connections=None)}
        async with httpx.AsyncClient(base_url=shared.status["web"], **options) as http:
            ready = [asyncio.Event() for _ in range(200)]
            clients = asyncio.gather(*(follow(http, people[n % 10], ready[n], n < 20) for n in range(200)))
            await asyncio.gather(*(connected.wait() for connected in ready))
            await asyncio.gather(*(talk(http, person) for person in people))
            return await clients

    received = asyncio.run(crowd())
    recorded = [person.get("/api/conversation").json()["messages"] for person in people]
    assert all(len(conversation) == 2 * turns for conversation in recorded)
    assert received == recorded * 20
