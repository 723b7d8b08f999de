"""Groups with keys of their own, and messages and tokens that must not count."""

import json
import shutil
import time

import jwt
import pytest

from sava.commands.mail import fetch, read_mail
from sava.commands.sealed import keys_of
from sava.core.tasks.contract import Answer, Claims, Order, Understanding, acting
from sava.core.tasks.keys import Directory, KeysPublished
from sava.core.values import Value
from sava.infra.keyring import FolderKeyring
from tests.support.installation import Installation, eventually
from tests.support.people import add_person
from tests.tasks import approve, call, collect, own_process, parts, reaches, recorded, speak, summaries, within


@pytest.fixture(scope="module")
def rf_keys(shared, tmp_path_factory):
    """RF has its own keys, and is silent unless its process runs."""
    shared.run("keys", "rotate", "rf", "--keys", folder := tmp_path_factory.mktemp("rf"))
    return folder


def rejections(sava, number, count=1):
    found = eventually(lambda: len(events := recorded(sava, number, "MessageRejected")) >= count and events)
    return [event["data"]["problem"]["code"] for event in found]


def test_a_group_answers_from_its_own_process_and_the_bus_holds_neither_words_nor_keys(shared, rf_keys, tmp_path):
    shared.run("keys", "rotate", "auditor", "--keys", auditor := tmp_path / "auditor")
    number = collect(shared, "rf", "vacuum")
    approve(shared, number, "vacuum")
    assert parts(shared, number)["rf"]["stage"] == "asked"
    with own_process(shared, rf_keys):
        reaches(shared, number, rf="drafted")
        shared.run("tasks", "revise", number, "rf", "--status", "blocked", "--blockers", "a cracked window")
        approve(shared, number, "rf")
        assert "a cracked window" in eventually(lambda: summaries(shared, number))[0]["text"]
    assert "a cracked window" in shared.ask(f"show task {number}")["text"]

    stored = b"".join(path.read_bytes() for path in (shared.home / "data").rglob("*") if path.is_file())
    private = [p.read_bytes() for folder in (shared.home / "secrets/keys", rf_keys) for p in folder.glob("*.key")]
    assert b"MessageSent" in stored and b"cracked" not in stored and not any(key[:32] in stored for key in private)

    opened = shared.json("keys", "open", number, "--keys", auditor)
    assert all("content" in message for message in opened) and "cracked" in json.dumps(opened[-1])
    claims = jwt.decode(opened[0]["content"]["token"], options={"verify_signature": False})
    assert (claims["sub"], claims["act"]) == (shared.json("tasks")[0]["asker"], {"sub": "lead"})
    assert {m["group"] for m in shared.json("keys", "open", number, "--keys", rf_keys) if "content" in m} == {"rf"}


def test_a_silent_group_is_named_at_the_deadline(shared, rf_keys):
    number = collect(shared, "rf", seconds=2)
    (summary,) = eventually(lambda: summaries(shared, number))
    assert "MISSING: RF" in summary["text"] and "silent" in summary["text"]


def test_forged_altered_and_replayed_messages_are_rejected_and_the_true_answer_counts_once(shared):
    reaches(shared, number := collect(shared, "vacuum", "magnets"), vacuum="drafted", magnets="drafted")
    approve(shared, number, "magnets")

    def copy(source, kind, change=lambda box: box):
        async def act(exchange):
            sent = await fetch(exchange.site, exchange.task, source, exchange.task.parts[source].sent(kind)[0])
            assert await exchange.record(
                sent.model_copy(update={"group": exchange.part.group, "box": change(sent.box)})
            )

        return act

    attempts = [
        ("magnets", copy("magnets", "answer")),
        ("magnets", copy("magnets", "approval")),
        ("vacuum", copy("magnets", "answer")),
        ("vacuum", copy("magnets", "approval")),
        ("vacuum", copy("vacuum", "order")),
        ("vacuum", copy("vacuum", "draft", lambda box: box.model_copy(update={"body": box.body[::-1]}))),
    ]
    for count, (group, act) in enumerate(attempts, start=1):
        speak(shared, number, group, act)
        assert rejections(shared, number, count) == ["forged"] * count
    assert parts(shared, number)["vacuum"]["stage"] == "drafted"
    assert approve(shared, number, "vacuum")["data"]["answered"] == 2


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"exp": 1}, "expired"),
        ({"task": "another"}, "misdirected"),
        ({"aud": "rf"}, "misdirected"),
        ({"sub": "somebody"}, "misdirected"),
        ({"scope": "read:channels confirm"}, "scope"),
        ({"act": acting(("vacuum",))}, "loop"),
        ({"act": acting(("rf", "magnets"))}, "depth"),
        ({"signer": "magnets"}, "forged"),
    ],
)
def test_the_receiver_checks_the_token(shared, change, code):
    reaches(shared, number := collect(shared, "vacuum"), vacuum="drafted")

    async def order(exchange):
        (keyring, directory), task = await keys_of(exchange.site), exchange.task
        claims = {"sub": task.asker, "aud": "vacuum", "act": acting(()), "scope": "read:channels", "task": task.id}
        claims |= {"exp": int(time.time()) + 300} | change
        signer = directory.current(claims.pop("signer", "lead"))
        token = keyring.sign_token(Claims(**claims).model_dump(), signer)
        assert await exchange.send("order", Order(contract=task.contract, token=token))

    speak(shared, number, "vacuum", order)
    assert rejections(shared, number) == [code]


def test_an_agent_has_no_more_than_the_persons_present_role(shared, rf_keys):
    reply = call(add_person(shared, "anna"), "CollectStatus", deadline=within(600), groups=["rf"], wait=False)
    shared.run("people", "role", "anna", "observer")
    with own_process(shared, rf_keys):
        reaches(shared, number := reply["data"]["number"], rf="refused")
    assert set(rejections(shared, number)) == {"role"}


class Loose(Value):
    status: str = "fine"


def test_the_lead_takes_only_the_approved_version_in_the_schema_and_no_wider_scope(shared, rf_keys):
    with own_process(shared, rf_keys):
        reaches(shared, number := collect(shared, "rf", scope=["read:channels"]), rf="drafted")
    approve(shared, number, "rf")

    async def unapproved(exchange):
        (approval,) = exchange.part.sent("approval")
        answer = await read_mail(exchange.site, exchange.task, "rf", approval, Answer)
        report = answer.report.model_copy(update={"status": "blocked"})
        await exchange.send("answer", answer.model_copy(update={"report": report}), approval.seq)

    def wider(exchange):
        terms = exchange.task.contract
        said = Understanding(goal=terms.goal, deadline=terms.deadline, returns=terms.result, scope=["read:logbook"])
        return exchange.send("understanding", said)

    for count, act in enumerate((unapproved, lambda exchange: exchange.send("answer", Loose()), wider), start=1):
        speak(shared, number, "rf", act, rf_keys)
        assert rejections(shared, number, count) == ["not_approved", "schema", "scope"][:count]
    with own_process(shared, rf_keys):
        assert reaches(shared, number, rf="answered")["rf"]["report"]["status"] == "on_track"


def test_a_directory_counts_only_if_the_facility_signed_it_and_none_is_newer(shared, rf_keys, tmp_path):
    shared.run("keys", "rotate", "magnets")
    before, other = shared.json("keys"), FolderKeyring(tmp_path)
    other.found()
    false = other.certify(Directory(serial=999, keys=(other.create("magnets"),)))
    reaches(shared, number := collect(shared, "magnets"), magnets="drafted")

    async def publish(exchange):
        log = exchange.site.log
        for directory in (false, (await log.next("keys")).event.directory):
            await log.append(
                KeysPublished(directory=directory), exchange.task.opened.sequel(), after=(await log.last("keys")).seq
            )

    speak(shared, number, "magnets", publish)
    assert shared.json("keys") == before and approve(shared, number, "magnets")["data"]["answered"] == 1


def test_keys_rotate_under_an_open_task_and_a_replaced_key_signs_no_more(shared, tmp_path):
    reaches(shared, number := collect(shared, "diagnostics"), diagnostics="drafted")
    shutil.copytree(shared.home / "secrets/keys", old := tmp_path / "old")
    for party in ("diagnostics", "lead"):
        shared.run("keys", "rotate", party)

    async def with_the_old_key(exchange):
        keyring, directory = await keys_of(exchange.site)
        retired = next(key for key in directory.keys if key.party == "diagnostics")
        sent = await fetch(exchange.site, exchange.task, "diagnostics", exchange.part.draft)
        await exchange.record(sent.model_copy(update={"kind": "answer", "box": keyring.seal(b"{}", "", retired, [])}))

    speak(shared, number, "diagnostics", with_the_old_key, old)
    assert rejections(shared, number) == ["retired_key"]
    assert approve(shared, number, "diagnostics")["data"]["state"] == "complete"


def test_an_expired_order_goes_again_and_a_backup_keeps_the_keys(tmp_path):
    settings = "[tasks]\ntoken_s = 3\nkey_days = 1e-9"
    with Installation(tmp_path / "home", settings=settings).running() as sava:
        sava.run("keys", "rotate", "rf", "--keys", keys := tmp_path / "rf")
        number = collect(sava, "rf")
        assert [key["party"] for key in sava.json("keys")["keys"] if key["retired"]].count("lead") == 1
        eventually(lambda: parts(sava, number)["rf"]["retries"])
        with own_process(sava, keys):
            reaches(sava, number, rf="drafted")
        assert rejections(sava, number)[0] == "expired"
        sava.run("backup", tmp_path / "backup.zip")
    restored = Installation(tmp_path / "restored")
    restored.run("restore", tmp_path / "backup.zip")
    with restored.running(), own_process(restored, keys):
        approve(restored, number, "rf")
        assert "RF: on track" in eventually(lambda: summaries(restored, number))[0]["text"]
