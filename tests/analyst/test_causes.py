import copy

import pytest

from sava.core.diagnosis import aftermath
from sava.core.diagnosis.scene import Write
from sava.core.diagnosis.telling import Teller, summary
from sava.core.reply import plain
from tests.analyst.shift import RIGHT, Shift, is_right
from tests.support.rehearsal import Rehearsal

CL4 = "MG-LA1:CL4:HKICK"


@pytest.fixture(scope="module")
def healthy():
    return Shift(1).measure_responses().wait(100)


@pytest.fixture
def shift(healthy):
    return copy.deepcopy(healthy)


def opened(shift, then_s=10):
    incident = shift.until_incident()
    shift.wait(then_s)
    return incident


def apply(shift, remedy):
    if nudge := remedy.nudge:
        present = {pv: shift.machine.read(pv).value for pv in (nudge.pv, *nudge.shown_by)}
        shift.write(nudge.pv, present[nudge.pv] + nudge.by(present))
    for pv, value in remedy.writes.items():
        shift.write(pv, shift.signals[pv].states.index(value) if isinstance(value, str) else value)


def verdict(shift, scene, ranking):
    shift.wait(6)
    alarmed = {sign.pv for one in shift.board.open.values() for sign in one.active.values() if sign.is_alarm}
    pvs = aftermath.judged_by(scene, ranking)
    found = [aftermath.recovery(scene.courses[pv], shift.trace(pv).value[-3:], pv in alarmed) for pv in pvs]
    return aftermath.outcome(scene, "run", [Write(CL4, 0, 0, 1)], found).verdict


@pytest.mark.parametrize("kind", RIGHT)
def test_each_fault_is_one_incident_with_its_cause(shift, kind):
    fault = shift.inject(kind, seed=3)
    incident = opened(shift, 40)
    scene, ranking = shift.scene(incident), shift.explain(incident)
    assert is_right(ranking.cause, fault) and shift.board.last_number == 1
    for lang in ("en", "ru"):
        text = plain(Teller(scene, ranking, lang).measured())
        assert fault.device in text and "nan" not in text


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("corrector-drift", {"over_s": 5}),
        ("corrector-drift", {"over_s": 5, "hidden": True}),
        ("cooling-drift", {"over_s": 5}),
        ("klystron-trip", {}),
    ],
)
def test_the_remedy_helps_and_doing_nothing_does_not(shift, kind, options):
    shift.inject(kind, seed=5, **options)
    incident = opened(shift)
    scene, ranking = shift.scene(incident), shift.explain(incident)
    assert verdict(shift, scene, ranking) == "no"
    apply(shift, ranking.cause.remedy)
    assert verdict(shift, scene, ranking) == "helped"


def test_isolating_a_leak_is_not_called_a_cure(shift):
    shift.inject("vacuum-leak", "VG5", over_s=5)
    incident = opened(shift)
    scene, ranking = shift.scene(incident), shift.explain(incident)
    assert list(ranking.cause.remedy.writes) == ["GN-LA1:GUN-beam:Set", "VA-LA3:VV3-open:Set", "VA-LA4:VV4-open:Set"]
    apply(shift, ranking.cause.remedy)
    assert verdict(shift, scene, ranking) == "partly"


def test_with_no_matrix_it_says_where_and_that_it_does_not_know(shift):
    shift.responses = {}
    shift.inject("corrector-drift", "CL4", plane="y", hidden=True, over_s=5)
    incident = opened(shift)
    ranking = shift.explain(incident)
    assert ranking.cause is None and shift.scene(incident).unmeasured[0] == ("linac", "y")
    assert summary(ranking).en == (
        "I don't know the cause. The best lead: something deflects the beam in y between PK4 and PK5."
    )


@pytest.mark.parametrize(
    ("ending", "value", "device"),
    [
        ("CL2:VKICK", 0.2, "CL2"),
        ("KL3-phase:Set", 8, "KL3"),
        ("KL1-enable:Set", 0, "KL1"),
        ("CW2-temp:Set", 33, "CW2"),
        ("VV3-open:Set", 0, "VV3"),
        ("GUN-bias:Set", 80, "GUN"),
        ("QL4-k1:Set", -2, "QL4"),
        ("BT1-current:Set", 99, "BT1"),
    ],
)
def test_a_write_from_a_panel_is_blamed_and_can_be_put_back(shift, ending, value, device):
    shift.write(ending, value)
    incident = opened(shift)
    scene, ranking = shift.scene(incident), shift.explain(incident)
    assert (ranking.cause.kind, ranking.cause.device) == ("write", device)
    apply(shift, ranking.cause.remedy)
    assert verdict(shift, scene, ranking) == "helped"


@pytest.mark.parametrize("hidden", [False, True])
def test_an_innocent_write_just_before_is_not_blamed(shift, hidden):
    shift.write(CL4, 0.001)
    writes = [Write(CL4, shift.now_s, 0, 0.001, "anna", "run")]
    fault = shift.wait(2).inject("corrector-drift", "CL2", plane="x", over_s=5, hidden=hidden)
    assert is_right(shift.explain(opened(shift), writes=writes).cause, fault)


def test_a_corrector_that_left_the_orbit_calm_is_not_blamed_for_a_leak(shift):
    writes = [Write(CL4, shift.now_s, 0, 0.001, "anna", "run")]
    fault = shift.wait(2).inject("vacuum-leak", "VG7", over_s=5)
    assert is_right(shift.explain(opened(shift), writes=writes).cause, fault)


def test_a_stuck_pickup_is_not_lost_in_another_trouble(shift):
    shift.inject("cooling-drift", "CW4", over_s=5)
    fault = shift.wait(3).inject("stuck-pickup", "PK6")
    assert is_right(shift.wait(60).explain(shift.board.open[2]).cause, fault)


def test_two_unrelated_faults_each_get_their_own_cause(shift):
    faults = shift.inject("cooling-drift", "CW3", over_s=5), shift.inject("ioc-dropout", "VA-LA1")
    opened(shift)
    causes = [shift.explain(incident).cause for incident in shift.board.open.values()]
    assert len(causes) == 2 and all(any(is_right(cause, fault) for cause in causes) for fault in faults)


@pytest.mark.parametrize("mbar", [4e-7, 2e-6, 4e-6])
def test_a_trip_after_a_leak_beside_it_is_a_consequence(shift, mbar):
    leak = shift.inject("vacuum-leak", "VG3", size=mbar, over_s=5)
    incident = opened(shift, 15)
    shift.inject("klystron-trip", "KL2")
    ranking = shift.wait(10).explain(incident)
    assert is_right(ranking.cause, leak)
    assert [(one.device, one.follows) for one in ranking.hypotheses if one.kind == "trip"] == [("KL2", "VG3")]


def test_a_fault_that_has_passed_is_still_explained(shift):
    fault = shift.inject("klystron-trip", "KL4", lasts_s=4)
    assert is_right(shift.explain(opened(shift, 40)).cause, fault)


def test_one_pickup_that_jumps_alone_is_doubted(shift):
    position = shift.plant.position
    shift.plant.position = lambda device, axis: position(device, axis) + 0.3 * ((device, axis) == ("PK4", 0))
    cause = shift.explain(opened(shift)).cause
    assert (cause.kind, cause.device, cause.remedy) == ("instrument", "PK4", None)


def test_with_no_history_it_goes_by_the_signs_and_says_so(shift):
    fault = shift.inject("klystron-trip", "KL2")
    incident = opened(shift)
    scene, ranking = shift.scene(incident, unrecorded=shift.signals), shift.explain(incident, unrecorded=shift.signals)
    assert is_right(ranking.cause, fault)
    assert "have no valid history" in plain(Teller(scene, ranking, "en").measured())


@pytest.mark.parametrize(("calm_s", "unnoticed_s"), [(0, 5), (1, 5), (2, 2), (4, 9), (0, 14)])
def test_a_trip_just_after_the_start_is_explained_and_its_cure_seen(calm_s, unnoticed_s):
    shift = Shift(1).wait(calm_s)
    fault = shift.inject("klystron-trip", "KL2")
    for _ in range(unnoticed_s):
        shift.record()
    incident = opened(shift, 6)
    scene, ranking = shift.scene(incident), shift.explain(incident)
    assert is_right(ranking.cause, fault)
    apply(shift, ranking.cause.remedy)
    assert verdict(shift, scene, ranking) == "helped"


@pytest.mark.parametrize("calm_s", [5, 20])
def test_a_second_trip_is_not_measured_against_the_first(shift, calm_s):
    shift.inject("klystron-trip", "KL2", lasts_s=70)
    shift.close(opened(shift, 70 + calm_s).number)
    fault = shift.inject("klystron-trip", "KL2")
    incident = opened(shift, 5)
    scene, ranking = shift.scene(incident), shift.explain(incident)
    assert is_right(ranking.cause, fault)
    apply(shift, ranking.cause.remedy)
    assert verdict(shift, scene, ranking) == "helped"


def test_on_a_ring_that_it_has_never_seen():
    shift = Shift(1, '\n[detection]\nchannels = ["*"]\n', Rehearsal.ring(1)).wait(70)
    fault = shift.inject("corrector-drift", seed=2, over_s=0)
    assert is_right(shift.explain(opened(shift, 5)).cause, fault)
