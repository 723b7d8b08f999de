"""Delays, hysteresis, grouping, the rota and alarm trees, in simulated time."""

import math
from datetime import UTC, datetime, timedelta

import pytest

from sava.core.alarm_tree import read_tree
from sava.core.bulletins import Bulletin
from sava.core.channels import Description, Sample
from sava.core.config import Facility
from sava.core.events import Record
from sava.core.facility import About
from sava.core.grouping import decide_report
from sava.core.guards import Guards, guards_of
from sava.core.incidents import INCIDENTS, Board, IncidentAcknowledged, IncidentGrew, IncidentOpened, Sign, SignsCleared
from sava.core.people import Role
from sava.core.rota import Staff
from sava.core.upkeep import decide_clear, decide_upkeep
from sava.core.values import Refused, Text
from sava.core.watches import AlarmTreeImported, Standing, WatchRule
from sava.ui.terminal.client import Stop
from sava.ui.terminal.commands.alarms import whole_tree

MONDAY = datetime(2026, 3, 9, tzinfo=UTC)


class Bench:
    """Channels named after their place, under one rule, sampled once a second."""

    def __init__(self, pvs="A", **rule):
        self.guards, self.board, self.now_s = Guards(), Board(), MONDAY.timestamp()
        self.guards.replace(guards_of(Standing("rule", WatchRule(channels=tuple(pvs), **rule)), pvs), self.now_s)

    def apply(self, event):
        record = Record(0, "", datetime.fromtimestamp(self.now_s, UTC), "anna", "", "", event)
        self.board = INCIDENTS.evolve(self.board, record)

    def feed(self, *values, pv="A", severity=0):
        for value in values:
            self.now_s += 1
            self.guards.see([Sample(pv, self.now_s, value, severity, not math.isnan(value))], self.now_s)
            raised, normal, *_ = self.guards.judge(self.now_s)
            signs = [a.sign(Description(type="double"), pv=pv, places=(pv,), subsystem="other") for a in raised]
            staff = Staff(Facility(), {}, {}, datetime.fromtimestamp(self.now_s, UTC))
            while event := (
                decide_report(self.board, signs, staff)
                or decide_clear(self.board, normal, "normal")
                or decide_upkeep(self.board, staff)
            ):
                self.apply(event)
            self.guards.follow(self.board)
        return self

    @property
    def raised(self):
        return sum(len(one.signs) for one in (*self.board.open.values(), *self.board.closed.values()))


@pytest.mark.parametrize(
    ("rule", "values", "raised", "standing"),
    [
        ({"above": 1}, [0, 2, 2, 2], 1, True),
        ({"above": 1}, [2, 0, 2, 0, 2, 0, 0, 0], 1, False),
        ({"above": 1, "delay_s": 3}, [2, 2, 2, 0, 2, 2, 2, 0], 0, False),
        ({"above": 1, "delay_s": 3}, [2, 2, 2, 2], 1, True),
        ({"above": 1, "delay_s": 9, "count": 3}, [2, 0, 2, 0, 2], 1, True),
        ({"above": 1, "hysteresis": 0.5}, [2, *[0.7] * 9], 1, True),
        ({"above": 1, "hysteresis": 0.5}, [0.7, 2, *[0.4] * 9], 1, False),
        ({"below": -1}, [-2, *[math.nan] * 9], 1, True),
        ({"disconnection": True}, [0, math.nan, 0, 0], 0, False),
        ({"above": 1}, [2, 0, 0, 0, 0] * 100, 3, True),
    ],
)
def test_a_condition_becomes_an_alarm_only_as_its_rule_says(rule, values, raised, standing):
    bench = Bench(**rule).feed(*values)
    assert (bench.raised, bool(bench.guards.raised)) == (raised, standing)


def test_alarms_in_other_places_or_at_other_times_are_other_incidents():
    bench = Bench("AB", above=1).feed(2).feed(2, pv="B")
    assert [one.pvs for one in bench.board.open.values()] == [("A",), ("B",)]
    assert len(bench.feed(*[0] * 200, 2).board.open) == 3


def test_a_passed_alarm_waits_for_its_acknowledgement_unless_it_does_not_latch():
    assert not Bench(above=1, latching=False).feed(2, *[0] * 130).board.open
    bench = Bench(above=1).feed(2, *[0] * 130)
    assert bench.board.open[1].state == "open"
    bench.apply(IncidentAcknowledged(number=1, seen=1))
    assert not bench.feed(0).board.open


@pytest.mark.parametrize(("first", "then", "news"), [(1, 2, True), (3, 2, True), (3, 1, True), (2, 1, False)])
def test_an_acknowledgement_does_not_cover_something_worse(first, then, news):
    bench = Bench(severity=True, invalid=True).feed(0, severity=first)
    bench.feed(0, severity=then).apply(IncidentAcknowledged(number=1, seen=1))
    assert (bench.board.open[1].state == "open") == news


ROTA = """
[facility]
timezone = "Asia/Novosibirsk"
[oncall]
rota = [
  { who = ["day"], start = "08:00", end = "20:00" },
  { who = ["night"], start = "20:00", end = "08:00", days = ["mon"] },
  { who = ["expert", "guest", "gone"], level = 2, subsystems = ["rf"] },
]"""


@pytest.mark.parametrize(
    ("hours", "subsystem", "ladder"),
    [
        (2, "rf", [["day"], ["expert"], ["night"]]),
        (24, "vacuum", [["night"], ["day", "expert"]]),
        (48, "vacuum", [["day", "night", "expert"]]),
    ],
)
def test_the_rota_runs_on_the_facilitys_clock_and_ends_with_every_operator(hours, subsystem, ladder):
    people = dict.fromkeys(("day", "night", "expert"), Role.OPERATOR) | {"guest": Role.OBSERVER}
    assert Staff(Facility.checked(ROTA), people, {}, MONDAY + timedelta(hours=hours)).ladder(subsystem) == ladder


TREE = """<?xml version="1.0" encoding="windows-1251"?><config name="Site"><component name="Hall">
<guidance><title>Кому</title><details>Звонить 42</details></guidance>
<pv name="ca://A"><description>*!Hot</description><delay>4</delay><count>5</count><latching>false</latching>
<filter>'B' &gt; 4 &amp;&amp; C</filter><command><title>t</title><details>run.sh</details></command></pv>
<pv name="A"/><pv name="B"><enabled>false</enabled></pv><pv name="pva://C"/><pv name="D"><filter>abs(B)</filter></pv>
</component></config>"""


def test_a_tree_keeps_its_rules_and_says_what_it_left_out():
    tree = read_tree(TREE.encode("cp1251"))
    a, d = AlarmTreeImported.of(tree.name, list(tree.rules.values())).rules()
    assert (a.channels, a.title.en, a.delay_s, a.count, a.latching) == (("A",), "Hot", 4, 5, False)
    assert (a.only_if, d.only_if, d.guidance, d.place) == ("'B' > 4 && C", "", "Кому: Звонить 42", "Hall")
    assert tree.remarks == {
        "actions": ["ca://A"],
        "twice": ["A"],
        "disabled": ["B"],
        "foreign": ["pva://C"],
        "filter": ["D"],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no element"),
        (b"<display/>", "no <config>"),
        (b"<config/>", "no enabled"),
        (b'<config><pv name="A"><delay>soon</delay></pv></config>', "A: delay_s"),
        (b"<config>" + b"<component>" * 99 + b"</component>" * 99 + b"</config>", "levels deep"),
    ],
)
def test_a_bad_tree_is_refused_with_its_cause(content, cause):
    with pytest.raises(Refused, match=cause):
        read_tree(content)


def test_a_tree_as_python_writes_it_may_be_in_russian(tmp_path):
    tree = "<?xml version='1.0' encoding='utf8'?><config name='Зал'><pv name='A'/></config>".encode()
    (tmp_path / "a.xml").write_bytes(tree)
    assert read_tree(tree).name == read_tree(whole_tree(tmp_path / "a.xml")).name == "Зал"


def test_includes_are_read_beside_the_file(tmp_path):
    main = '<config><include xmlns="http://www.w3.org/2001/XInclude" href="{}" xpointer="element(/1/1)"/></config>'
    (tmp_path / "rf.xml").write_text('<config><component name="RF"><pv name="A"/></component></config>')
    (path := tmp_path / "main.xml").write_text(main.format("rf.xml"))
    assert read_tree(whole_tree(path)).rules["A"].place == "RF"
    path.write_text(main.format("main.xml"))
    with pytest.raises(Stop, match="includes itself"):
        whole_tree(path)


def test_a_jump_is_not_called_passed_until_something_has_come_back():
    bench = Bench(above=1)
    jump = Sign(key="jump", pv="A", kind="outlier", began_at=MONDAY, text=Text.same("moved"))
    step = jump.model_copy(update={"key": "step", "kind": "step"})

    def headline_after(event):
        bench.apply(event)
        return Bulletin(bench.board.open[1], Facility()[About], "en").headline

    assert headline_after(IncidentOpened(number=1, signs=(jump,))) == "⚠ Incident 1 (anomaly): a jump, not acknowledged"
    assert headline_after(IncidentGrew(number=1, signs=(step,))) == "⚠ Incident 1 (anomaly): not acknowledged"
    assert headline_after(SignsCleared(number=1, keys=("step",))) == "✓ Incident 1 (anomaly): passed, not acknowledged"
