"""Procedures through a real installation."""

import json

import pytest

from sava.digital_twin.backstage import Backstage
from sava.infra.processes import free_port
from tests.support.installation import Installation, eventually
from tests.support.ioc import Ioc

QL3 = "MG-LA2:QL3-k1:Set"


def truth(sava):
    return Backstage(sava.home / "data").truth()


def applied(sava, text):
    done = sava.confirm(sava.ask(text, new=True))
    assert done["data"]["outcome"] == "applied", done["text"]
    return done


def test_a_matrix_is_kept_reused_and_doubted_once_the_optics_change(shared):
    assert "Nothing can be predicted" in shared.ask("preview an orbit correction in x")["text"]
    applied(shared, "measure the response matrix in x")
    assert "5 × 6, mm/mrad" in shared.ask("show the response matrix")["text"]

    writes = len(shared.events("WriteIntended"))
    preview = shared.ask("preview a correction in x without CL1 and PK3")
    assert not preview["proposal"] and len(preview["data"]["orbit"]["x"]["correctors"]) == 5
    assert "PK3 (as requested)" in preview["text"] and len(shared.events("WriteIntended")) == writes
    assert "will be measured" not in shared.ask("correct the orbit in x")["text"]

    applied(shared, f"set {QL3} to 3.6")
    assert shared.ask("is the response matrix still valid?")["data"]["response"]["x"]["stale"]
    proposal = shared.ask("correct the orbit in x")["text"]
    assert f"{QL3} 3 → 3.6" in proposal and "will be measured" in proposal
    applied(shared, f"set {QL3} to 3")


def test_a_bump_is_corrected_back_to_a_saved_orbit(shared):
    shared.ask("save a snapshot as golden")
    saved = truth(shared)["orbit_mm"]["y"]
    applied(shared, "make a 400 um vertical bump at PK7")
    assert truth(shared)["orbit_mm"]["y"] == pytest.approx(saved | {"PK7": saved["PK7"] + 0.4}, abs=0.02)
    applied(shared, "correct the vertical orbit to golden")
    assert all(
        truth(shared)["orbit_mm"]["y"][f"PK{n}"] == pytest.approx(saved[f"PK{n}"], abs=0.01) for n in range(3, 8)
    )


def test_emittance_and_every_reading_behind_it_is_recorded(shared):
    done = applied(shared, "измерь эмиттанс по x")
    assert done["data"]["emittance"]["x"]["normalised_um"] == pytest.approx(
        truth(shared)["emittance_um"]["x"], rel=0.05
    )
    used = [e["data"]["readings"] for e in shared.events("ReadingsUsed") if e["data"]["run"] == done["data"]["run"]]
    stamps = [reading["at"] for readings in used for reading in readings if "sigmaX" in reading["pv"]]
    assert len(set(stamps)) == len(stamps) == 16 * 3 and "εn x" in shared.json("log")[-1]["text"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("scan CL2 HKICK from -1 to 3", "policy_limits"),
        ("scan CL2 HKICK from 0 to 1 mm", "wrong_units"),
        ("scan CL2 HKICK from 0 to 1 in 1000 points, wait 10 s", "too_long"),
        ("scan CL2 HKICK from 0 to 1 against RF-LA1:KL1-state:Sts", "not_a_number"),
        ("make a 1 mm bump at PT4 in x", "open_bump"),
        ("make a 1 A bump at PK4 in x", "wrong_units"),
        ("correct the orbit without CL1-CL6", "no_correctors"),
    ],
)
def test_the_impossible_is_refused_before_anything_moves(shared, text, code):
    reply = shared.ask(text, new=True)
    assert not reply["proposal"] and reply["problem"]["code"] == code


def test_a_stopped_scan_stays_where_it_is_and_offers_the_way_back(shared):
    id = shared.ask("scan CT4 HKICK from 0.1 to 0.2 in 200 points")["proposal"]["id"]
    confirming = shared.start("confirm", id, "--json")
    eventually(lambda: any(event["data"]["run"] == id for event in shared.events("WriteApplied")))
    shared.run("stop")
    assert json.loads(confirming.communicate()[0])["outcome"] == "stopped"
    assert [move["to"] for move in shared.ask("put it back")["proposal"]["channels"]] == [0]


PLUGIN = '''
from sava.commands.calls import Call
from sava.commands.propose import propose
from sava.core.drafts import Draft, Want
from sava.core.people import Role
from sava.core.procedures import Plan, Report, Write
from sava.core.registry import Args
from sava.core.reply import Reply
from sava.core.values import Text
from sava.services.agents.controller import agent

class Faulty(Plan):
    how: str

    def steps(self, envelope):
        yield Write("KNOB", envelope.bounds[0].start + 1)
        if self.how == "raises":
            raise KeyError("oops")
        if self.how == "strays":
            yield "a step of its own"
        return Report(("x" * 9_000_000,)) if self.how == "floods" else None

class Misbehave(Args):
    """A site's own mistake."""
    how: str

@agent.tool(Role.OPERATOR, writes=True)
async def misbehave(args: Misbehave, call: Call) -> Reply:
    return await propose(call, Draft(Text.same("faulty"), Faulty(how=args.how), (Want("KNOB", reach=1),)))
'''
DATABASE = """
record(longout, "KNOB") { field(VAL, "0") field(PINI, "YES") field(FLNK, "SQUARE") }
record(calc, "SQUARE") { field(INPA, "KNOB") field(CALC, "A*A") }
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """An EPICS base IOC, and a site's own procedure with mistakes in it."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "faulty.py").write_text(PLUGIN)
    (info := folder / "faulty-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[sava.tools]\nfaulty = faulty\n")
    with Ioc(folder, DATABASE).running() as ioc:
        installation = Installation(folder / "home", "--epics", ioc.address, env={"PYTHONPATH": str(folder)})
        with installation.running() as sava:
            sava.run("policy", "allow", "KNOB", "--min", -10, "--max", 10, "--max-step", 2)
            yield sava


def test_a_scan_of_whole_numbers_keeps_to_the_largest_step(site):
    done = site.confirm(site.tool("Scan", pv="KNOB", start=7, stop=4, readings=["SQUARE"], settle_s=0))
    assert done["data"]["scan"]["mean"] == {"SQUARE": [49, 36, 25, 16]} and site.value("KNOB") == 0


@pytest.mark.parametrize("how", ["raises", "strays", "forgets", "floods"])
def test_a_faulty_procedure_ends_its_run_in_order(site, how):
    before = site.value("KNOB")
    done = site.confirm(site.tool("Misbehave", how=how))
    assert done["data"]["outcome"] == ("applied" if how == "floods" else "failed") and done["offers"]
    assert site.value("KNOB") == before + 1 and not site.json("shift")["open_runs"]


def test_the_guide_connects_a_ring(tmp_path):
    port = free_port()
    sava = Installation(tmp_path / "home", "--epics", f"127.0.0.1:{port}")
    ring = sava.start("twin", "ring", "--port", port, "--seed", 7, "--files", tmp_path)
    try:
        assert "122 pickups" in ring.stdout.readline()
        with sava.running():
            sava.run("channels", "import", tmp_path / "ring-channels.csv")
            sava.run("facility", "load", tmp_path / "ring.toml")
            assert sava.ask("correct the orbit")["problem"]
            sava.run("policy", "allow", "SR*CM*:I_SP", "--min", -10, "--max", 10)
            sava.run("twin", "inject", "stuck-pickup", "SR09_BPM3")
            proposed = sava.ask("correct the vertical orbit without SR03_VCM1")
            assert len(proposed["proposal"]["channels"]) == 63 and "SR09_BPM3 (frozen)" in proposed["text"]
            before = truth(sava)["orbit_mm"]["x"]
            applied(sava, "make a 0.2 mm horizontal bump at SR05_BPM2")
            after = truth(sava)["orbit_mm"]["x"]
            assert after["SR05_BPM2"] - before["SR05_BPM2"] == pytest.approx(0.2, abs=0.005)
            assert after["SR12_BPM2"] == pytest.approx(before["SR12_BPM2"], abs=0.01)
    finally:
        ring.terminate()
        ring.communicate()
