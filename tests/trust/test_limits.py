"""Steps, ramps and the sizes of what a tool or a procedure may ask for."""

import math
from datetime import UTC, datetime, timedelta

import pytest

from sava.core.channels import Description, Reading
from sava.core.deciders import decide_write
from sava.core.drafts import Want, decide_bound
from sava.core.envelope import Envelope
from sava.core.events import Record
from sava.core.policy import Policy, Rules, WriteRule
from sava.core.procedures import Read, Step, WriteEach, checked
from sava.core.reply import ToolCall
from sava.core.runs import Change, Run, RunStarted
from sava.core.values import Refused, Text

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def bound_for(start, to, *, most, max_step, type="double", ramped=True):
    rule, present = (
        WriteRule(channels="A", min=0, max=most, max_step=max_step),
        Reading(pv="A", value=start, valid=True),
    )
    return decide_bound(Want("A", to, ramped=ramped), rule, Description(type=type, writable=True), present)


def test_a_ramp_does_not_begin_outside_the_limits():
    with pytest.raises(Refused, match="8 is outside the policy's limits"):
        bound_for(8.0, 1.0, most=5, max_step=0.5)
    assert bound_for(5.25, 5.0, most=5, max_step=0.5).to == 5


def test_the_largest_step_is_allowed_on_a_large_value_and_no_more():
    limits = {"most": 1e9, "max_step": 0.1, "ramped": False}
    assert all(bound_for(499654000 + n / 10, 499654000.1 + n / 10, **limits) for n in range(20))
    with pytest.raises(Refused, match="largest step"):
        bound_for(499654000.0, 499654000.1001, **limits)


@pytest.mark.parametrize(
    ("start", "to", "max_step", "type", "ending"),
    [(9.876546, 10.876546, 0.25, "float", (4, 10.87654)), (0, 5, 2.5, "long", (3, 5))],
)
def test_a_channel_that_rounds_its_values_is_ramped_to_the_end(start, to, max_step, type, ending):
    bound = bound_for(start, to, most=20, max_step=max_step, type=type)
    facts = {"purpose": Text.same("test"), "subsystem": ""}
    fixed = {"machine": "twin", "procedure": "", "plan": {}, "call": ToolCall(tool=""), "lang": "en"}
    envelope = Envelope(id="1", bounds=[bound], max_writes=4, expires_at=NOW + timedelta(minutes=1), **facts, **fixed)
    started = Record(1, "", NOW, "anna", "", "", RunStarted(run="1", confirmed_by=["anna"], touches=["A"], **facts))
    rules, run, held = Rules(policy=Policy(write=[bound.rule])), Run(started), bound.start
    for write in WriteEach().steps(envelope):
        intent = decide_write(run, envelope, rules, write, Reading(pv="A", value=held, valid=True), NOW)
        held = math.floor(intent.value * 1e5) / 1e5
        change = Change(pv="A", start=bound.start, to=intent.value, writes=intent.number)
        run = Run(started, intent.number, changes={"A": change})
    assert (run.writes, held) == ending


@pytest.mark.parametrize(
    "read",
    [Read("A"), Read(("A",) * 10_001), Read(("A",), samples=1001), Read(("A",), math.nan), Read(("A",), period_s=-1)],
)
def test_a_procedure_cannot_ask_for_an_endless_read(read):
    with pytest.raises(ValueError, match="a Read"):
        checked(read, Step)


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("CalculateCorrection", {"pickups": ["A"] * 2001}),
        ("CalculateCorrection", {"target": {"A": 1e300}}),
        ("PreviewCorrection", {"line": "x" * 201}),
        ("MeasureResponse", {"planes": ["x"] * 3}),
        ("ClosedBump", {"pickup": "A", "by": -1e300}),
        ("Scan", {"pv": "A", "start": 0, "stop": 1, "readings": ["A"] * 2001}),
        ("Restore", {"run": "f" * 201}),
        ("ShowTask", {"task": 10**30}),
    ],
)
def test_an_argument_past_its_limit_is_refused(registry, tool, args):
    with pytest.raises(Refused, match=f"Bad argument for {tool}: {list(args)[-1]}"):
        registry.tool(tool).parse(args)
