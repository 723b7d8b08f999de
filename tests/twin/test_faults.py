import asyncio

import pytest

from sava.digital_twin.backstage import Backstage
from sava.digital_twin.channels import SIGNALS, linac
from sava.digital_twin.faults import KINDS
from sava.digital_twin.signals import Instruments
from sava.infra.channel_access import ChannelAccess
from tests.support.installation import eventually

BY_NAME = {signal.name: signal for signal in SIGNALS}
PK5 = "BI-LA3:PK5-fastAvX:Mea"


@pytest.mark.parametrize("kind", [*KINDS, "random"])
def test_a_fault_follows_from_its_seed(kind):
    plant = linac(1)
    assert plant.inject(kind, seed=5) == plant.inject(kind, seed=5)
    assert len({plant.inject(kind, seed=seed).device for seed in range(20)}) > 2


@pytest.mark.parametrize("hidden", [False, True])
def test_a_drifting_supply_moves_the_orbit_downstream_and_can_be_compensated(hidden):
    plant = linac(1)
    before = plant.truth()["orbit_mm"]
    plant.inject("corrector-drift", "cl4", plane="x", size=0.2, over_s=10, hidden=hidden)
    plant.advance(5)
    assert plant.kick("CL4", "x") == pytest.approx(0 if hidden else 0.1)
    plant.advance(60)
    after = plant.truth()["orbit_mm"]
    assert after["y"] == before["y"] and after["x"]["PK4"] == before["x"]["PK4"]
    assert abs(after["x"]["PK5"] - before["x"]["PK5"]) > 0.3
    plant.write(("CL4", "x"), -0.2)
    plant.advance()
    assert plant.truth()["orbit_mm"] == before


def test_a_stuck_pickup_ignores_the_beam():
    plant = linac(1)
    instruments = Instruments(plant)
    last = instruments.read(BY_NAME[PK5])
    plant.inject("stuck-pickup", "PK5", lasts_s=10)
    plant.write(("CL2", "x"), 0.3)
    plant.advance(9)
    assert instruments.read(BY_NAME[PK5]) == last
    plant.advance(2)
    assert instruments.read(BY_NAME[PK5]).value == pytest.approx(plant.position("PK5", 0), abs=0.02)


def test_a_leak_spreads_scatters_the_beam_and_can_be_valved_off():
    plant = linac(1)
    before = [plant.pressure(f"VG{n}") for n in range(1, 13)]
    plant.inject("vacuum-leak", "VG5", size=2e-6, over_s=0)
    assert plant.pressure("VG5") > 2e-6 > plant.pressure("VG4") > 2e-7 > plant.pressure("VG3")
    assert plant.charge("FC1") > 0.999 > 0.99 > plant.charge("FC2") and plant.dose_rate("RM3") > 1
    for valve in ("VV3", "VV4"):
        plant.write((valve, "open"), 0)
    assert [plant.pressure("VG4"), plant.pressure("VG7")] == pytest.approx([before[3], before[6]], rel=0.01)
    assert plant.pressure("VG5") > 2e-6 and plant.charge("FC2") == 0


def test_warm_water_detunes_its_structure_until_the_setpoint_makes_up_for_it():
    plant = linac(1)
    before = plant.position("PT3", 0)
    plant.inject("cooling-drift", "CW2", size=3, over_s=0)
    assert plant.delivered("KL2", "phase") == 12 and plant.energy("SP1") < 199.5
    assert abs(plant.position("PT3", 0) - before) > 0.1  # fifty times the noise
    plant.write(("CW2", "temp"), 27)
    plant.advance()
    assert plant.energy("SP1") == pytest.approx(200)


def test_a_tripped_klystron_is_reset_by_a_confirmed_write(shared):
    twin = Backstage(shared.home / "data")
    assert "KL3" in shared.run("twin", "inject", "klystron-trip", "KL3").stdout
    assert shared.value("RF-LA3:KL3-interlock:Sts") == "Tripped" and twin.truth()["charge_nc"]["FC3"] < 0.01
    assert [fault["kind"] for fault in shared.json("twin", "faults")] == ["klystron-trip"]
    reset = shared.tool("SetPV", writes=[{"pv": "RF-LA3:KL3-reset:Cmd", "to": "Reset"}])
    assert shared.confirm(reset)["data"]["outcome"] == "applied"
    assert twin.truth()["charge_nc"]["FC3"] > 0.99 and not twin.faults()
    assert "klystron-trip" not in str(shared.events())


def test_a_stuck_pickup_keeps_its_clock(shared):
    shared.run("twin", "inject", "stuck-pickup", "PK5")
    first = shared.tool("GetPV", pvs=[PK5])["readings"][0]
    later = eventually(lambda: (r := shared.tool("GetPV", pvs=[PK5])["readings"][0])["at"] != first["at"] and r)
    assert later["value"] == first["value"] and later["valid"]
    shared.run("twin", "clear", "stuck-pickup")
    assert shared.value(PK5) != first["value"]


def test_an_ioc_drops_out_and_comes_back(shared):
    assert shared.value(PK5) is not None
    shared.run("twin", "inject", "ioc-dropout", "BI-LA3")
    gone, other = shared.tool("GetPV", pvs=[PK5, "BI-LA2:PK4-fastAvX:Mea"])["readings"]
    assert gone["flaw"] == "no_answer" and other["valid"]
    shared.run("twin", "clear")
    eventually(lambda: shared.value(PK5) is not None)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("stuck-pickup CL1", "only to: PK3"),
        ("vacuum-leak --size -1", "from 0 to"),
        ("cooling-drift --size nan", "from -20 to 20"),
        ("klystron-trip --over 3", "has no size"),
        ("cooling-drift --for 0", "positive"),
    ],
)
def test_a_wrong_injection_names_its_cause(shared, words, cause):
    assert cause in shared.run("twin", "inject", *words.split(), status=1).stderr
    assert shared.json("twin", "faults") == []


async def test_monitors_see_a_dropout_and_the_return(shared):
    channels, connected = ChannelAccess([shared.status["epics"]]), asyncio.Queue()
    try:
        with channels.monitor([PK5], lambda samples: [connected.put_nowait(s.connected) for s in samples]):
            assert await connected.get()
            Backstage(shared.home / "data").inject("ioc-dropout", "BI-LA3", lasts_s=0.5)
            for wanted in (False, True, True):
                while await connected.get() != wanted:
                    pass
    finally:
        channels.close()
