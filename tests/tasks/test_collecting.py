"""From the request to the summary."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.installation import eventually
from tests.support.people import add_person, signed_in
from tests.tasks import (
    GROUPS,
    approve,
    call,
    collect,
    describe,
    group,
    parts,
    reaches,
    recorded,
    show,
    summaries,
    within,
)


@pytest.mark.parametrize(
    ("ask", "look", "agree", "marks"),
    [
        (
            "collect the status of the four groups by 18:00",
            "show the drafts",
            "approve the drafts",
            ("DRAFT 1", "4 of 4"),
        ),
        ("собери статус четырёх групп к 18:00", "покажи черновики", "Утвердить все", ("ЧЕРНОВИК 1", "4 из 4")),
    ],
)
def test_the_owner_asks_approves_and_has_a_sourced_summary(shared, ask, look, agree, marks):
    shared.ask("log: the klystron got a new thyratron")
    number = shared.ask(ask)["data"]["number"]
    reaches(shared, number, **dict.fromkeys(GROUPS, "drafted"))
    assert shared.ask(look)["text"].count(marks[0]) == 4
    assert not [e for e in recorded(shared, number, "MessageSent") if e["data"]["kind"] == "answer"]
    summary = shared.ask(agree)
    assert marks[1] in summary["text"] and summary["data"]["state"] == "complete"
    cited = {source["source"]: source for source in summary["sources"]}
    assert cited["logbook:1"]["url"] == "/#logbook/1" and "thyratron" in cited["logbook:1"]["title"]
    assert "channel:VA-LA1:VG1-pressure:Mea" in cited
    assert len(eventually(lambda: summaries(shared, number))) == 1


def test_only_the_version_that_was_shown_is_approved(shared):
    reaches(shared, number := collect(shared, "rf"), rf="drafted")
    assert "Nothing is approved" in shared.ask("approve the drafts", new=True)["text"]
    shared.run("tasks", "revise", number, "rf", "--status", "at_risk", "--blockers", "no spare")
    assert "not the latest" in shared.run("tasks", "approve", number, "rf=1", status=1).stderr
    assert "no spare" in (again := shared.ask("approve the drafts")["text"]) and "Nothing is approved" in again
    assert "Nothing is approved" in shared.ask("approve the drafts", voice=True)["text"]
    assert "DRAFT 3: blocked" in shared.ask("RF draft: blocked; help: a crane; ready by 2031-02-03")["text"]
    shared.ask("set CL1 HKICK to 0.1")
    assert shared.ask("approve")["problem"]["code"] == "no_draft"
    shared.ask("show the drafts")
    report = shared.ask("approve")["data"]["parts"][0]["report"]
    told = report["status"], report["blockers"][0]["en"], report["help"]["en"], report["ready_by"]
    assert told == ("blocked", "no spare", "a crane", "2031-02-03")
    assert "approved already" in shared.run("tasks", "revise", number, "rf", "--status", "on_track", status=1).stderr


@pytest.mark.parametrize("source", ["logbook:999", "incident:999", "channel:NO:SUCH"])
def test_a_source_must_exist(shared, source):
    reaches(shared, number := collect(shared, "rf"), rf="drafted")
    assert "does not exist" in shared.run("tasks", "revise", number, "rf", "--cite", source, status=1).stderr


def test_the_deadline_marks_who_is_missing_and_a_late_answer_is_kept(shared):
    number = collect(shared, "vacuum", seconds=2)
    assert "MISSING: Vacuum" in eventually(lambda: summaries(shared, number))[0]["text"]
    approve(shared, number, "vacuum")
    (late,) = eventually(lambda: summaries(shared, number)[1:])
    assert "LATE" in late["text"] and "MISSING" not in late["text"] and late["data"]["state"] == "deadline"


def test_a_quorum_ends_the_task(shared):
    number = collect(shared, completion="QUORUM(2)")
    assert approve(shared, number, "rf")["data"]["state"] == "open"
    approve(shared, number, "magnets")
    (summary,) = eventually(lambda: summaries(shared, number))
    assert summary["data"]["state"] == "quorum" and "MISSING: Vacuum, Diagnostics" in summary["text"]


def test_a_cancelled_task_takes_no_answer(shared):
    reaches(shared, number := collect(shared, "rf"), rf="drafted")
    assert call(add_person(shared, "gleb"), "CancelTask", task=number)["problem"]["code"] == "role"
    assert f"{number} отменена" in shared.ask("отмени задачу")["text"]
    assert "отменена" in shared.run("tasks", "approve", number, "rf=1", status=1).stderr
    assert shared.json("tasks")[0]["state"] == "cancelled" and not summaries(shared, number)


def test_parallel_duplicates_make_one_task_and_one_answer_and_a_key_fits_one_payload(shared):
    terms = {"deadline": within(600), "groups": ["rf"], "key": "evening"}
    with ThreadPoolExecutor(8) as pool:
        (number,) = set(pool.map(lambda _: call(shared.http, "CollectStatus", **terms)["data"]["number"], range(8)))
        reaches(shared, number, rf="drafted")
        replies = pool.map(lambda _: call(shared.http, "ApproveDrafts", task=number, versions={"rf": 1}), range(8))
        assert not any(reply["problem"] for reply in replies)
    assert len(eventually(lambda: summaries(shared, number))) == 1
    kinds = [event["data"]["kind"] for event in recorded(shared, number, "MessageSent")]
    assert kinds == ["order", "understanding", "draft", "approval", "answer"]
    assert call(shared.http, "CollectStatus", **terms | {"goal": "other"})["problem"]["code"] == "key_reused"


@pytest.mark.parametrize(
    ("terms", "code"),
    [
        ({"deadline": within(-1)}, "deadline"),
        ({"deadline": within(1e8)}, "deadline"),
        ({"completion": "QUORUM(31)"}, "quorum"),
        ({"groups": ["cryo"]}, "no_group"),
        ({"scope": ["write:channels"]}, "bad_arguments"),
        ({"autonomy": "SEND"}, "bad_arguments"),
    ],
)
def test_unsound_terms_are_refused(shared, terms, code):
    assert call(shared.http, "CollectStatus", **{"deadline": within(600)} | terms)["problem"]["code"] == code


def test_an_open_incident_is_drafted_as_a_blocker_and_contradicts_on_track(shared):
    shared.run("twin", "inject", "klystron-trip", "KL2")
    eventually(lambda: shared.events("IncidentOpened"))
    draft = reaches(shared, number := collect(shared, "rf"), rf="drafted")["rf"]["report"]
    assert draft["status"] == "blocked" and any(source["id"].startswith("incident:") for source in draft["sources"])
    shared.run("tasks", "revise", number, "rf", "--status", "on_track", "--blockers")
    assert "CONTRADICTION, RF: “on track”, but incident" in approve(shared, number, "rf")["text"]
    shared.run("twin", "clear")


def test_a_narrower_scope_is_all_that_an_agent_reads(shared):
    part = reaches(shared, collect(shared, "rf", scope=["read:logbook"]), rf="drafted")["rf"]
    assert {source["id"].split(":")[0] for source in part["report"]["sources"]} == {"logbook"}
    assert [lack["en"] for lack in part["understanding"]["lacks"]] == ["incidents", "channels"]


def test_a_mismatch_or_a_question_comes_back_before_any_work(shared):
    describe(shared, group("nobody", ""))
    for number, words in (
        (collect(shared, "rf", result="GroupStatus/2"), "can return"),
        (collect(shared, "nobody"), "Who"),
    ):
        assert words in eventually(lambda n=number: summaries(shared, n))[0]["text"]
        assert [e["data"]["kind"] for e in recorded(shared, number, "MessageSent")] == ["order", "understanding"]


def test_delegation_stops_at_a_loop_and_at_its_depth(shared):
    ring = {"water": "power", "power": "air", "air": "water"}
    describe(shared, "".join(group(name, f'admins = true\nconsults = ["{other}"]') for name, other in ring.items()))
    number = collect(shared, "water", depth=5)
    assert "loop" in reaches(shared, number, **dict.fromkeys(ring, "drafted"))["air"]["notes"][-1]["en"]
    assert approve(shared, number, *ring)["data"]["state"] == "complete"
    shallow = reaches(shared, collect(shared, "water", depth=2), power="drafted")
    assert list(shallow) == ["water", "power"] and "depth" in shallow["power"]["notes"][-1]["en"]


def test_only_a_member_sees_and_approves_a_draft_and_never_their_outside_agent(shared):
    describe(shared, group("cold", 'members = ["anna", "olga"]'))
    anna, olga, boris = add_person(shared, "anna"), add_person(shared, "olga", "observer"), add_person(shared, "boris")
    number = collect(shared, "cold")
    assert reaches(shared, number, cold="drafted")["cold"]["report"] is None
    assert "DRAFT 1" in anna.get("/api/conversation").json()["messages"][-1]["replies"]["en"]["text"]
    for other in (olga, boris, shared.http, signed_in(shared, "anna", "agent")):
        assert call(other, "ApproveDrafts", task=number, versions={"cold": 1})["problem"]
        assert other.post(f"/api/tasks/{number}/revisions", json={"group": "cold", "status": "blocked"}).is_error
    assert call(olga, "CollectStatus", deadline=within(60))["problem"]["code"] == "role"
    call(anna, "ApproveDrafts", task=number, versions={"cold": 1})
    assert (
        reaches(shared, number, cold="answered")["cold"]["approved_by"] == "anna"
        and parts(shared, number)["cold"]["report"]
    )
    assert show(boris, number)["data"]["parts"][0]["report"] is None


def test_a_hidden_channel_does_not_keep_its_group_from_drafting(sava):
    sava.http.put("/api/policy", json={"toml": 'hide = ["VA-LA1:*"]'}).raise_for_status()
    report = reaches(sava, collect(sava, "vacuum"), vacuum="drafted")["vacuum"]["report"]
    cited = [source["id"] for source in report["sources"]]
    assert "channel:VA-LA2:VG3-pressure:Mea" in cited and not any("VA-LA1" in id for id in cited)
