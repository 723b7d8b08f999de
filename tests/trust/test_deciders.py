"""The deciders under random commands, crashes and clock jumps, with the safety rules checked from the events."""

import math
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from sava.core import deciders
from sava.core.channels import Description, Reading
from sava.core.drafts import Want, decide_bound
from sava.core.envelope import Envelope, EnvelopeRejected, decide_confirm, require_open
from sava.core.events import Record
from sava.core.people import Identity, Role
from sava.core.policy import Policy, Rules, WriteRule
from sava.core.procedures import Report, Write
from sava.core.reply import ToolCall
from sava.core.runs import Machine, RunEnded, RunStarted, WriteApplied, WriteIntended, WriteSettled, evolve
from sava.core.values import Refused, Text

PVS, NAMES = ("A", "B"), ("anna", "boris")
# The usual case is drawn most often, so that runs get far enough to go wrong.
mostly = lambda usual, *others: st.sampled_from([usual] * 6 + list(others))  # noqa: E731


class ControlRoom(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.now, self.machine, self.log = datetime(2027, 1, 1, tzinfo=UTC), Machine(), []
        self.people, self.ioc = dict.fromkeys(NAMES, Role.OPERATOR), dict.fromkeys(PVS, 0.0)
        self.envelopes, self.consents, self.puts = {}, {}, Counter()
        self.set_policy(second=False)

    def record(self, event, actor="anna"):
        return Record(len(self.log) + 1, "id", self.now, actor, "", "", event)

    def append(self, event):
        self.log.append(self.record(event))
        self.machine = evolve(self.machine, self.log[-1])
        return event

    def read(self, pv):
        return Reading(pv=pv, value=self.ioc[pv], valid=True)

    def set_policy(self, second):
        self.rules = Rules(policy=Policy(write=(WriteRule(channels="*", min=-2, max=2, second_consent=second),)))

    @rule(
        upset=st.sampled_from(["policy", "role", "panel", "clock", "stop", "review", "reject"]), how=st.integers(0, 3)
    )
    def upset(self, upset, how):
        with suppress(Refused):
            match upset:
                case "policy":
                    self.set_policy(second=how == 0)
                case "role":
                    self.people[NAMES[how % 2]] = Role.OBSERVER if how == 1 else Role.OPERATOR
                case "panel":
                    self.ioc[PVS[how % 2]] = how / 10
                case "clock":
                    self.now += timedelta(seconds=(-3600, 5, 40, 1900)[how])
                case "stop":
                    self.append(deciders.decide_stop(self.machine))
                case "review":
                    self.append(deciders.decide_review(self.machine, None, ""))
                case "reject" if self.envelopes:
                    require_open(self.consents[id := max(self.envelopes)])
                    self.consents[id].append(self.record(EnvelopeRejected(id=id, via="web")))

    @rule(max_writes=st.integers(1, 3), who=st.lists(st.sampled_from(NAMES), max_size=3), deliver=mostly(True, False))
    def propose_and_confirm(self, max_writes, who, deliver):
        channel, id = Description(type="double", writable=True), f"{len(self.envelopes):03}"
        bounds = [
            decide_bound(Want(pv, reach=1), self.rules.require_writable(pv), channel, self.read(pv)) for pv in PVS
        ]
        fixed = {"machine": "twin", "subsystem": "", "procedure": "", "plan": {}, "lang": "en", "blocks": (id,)}
        self.consents[id], self.envelopes[id] = (
            [],
            Envelope(
                id=id,
                purpose=Text.same(id),
                bounds=bounds,
                max_writes=max_writes,
                expires_at=self.now + timedelta(minutes=30),
                call=ToolCall(tool="SetPV"),
                **fixed,
            ),
        )
        for name in who:
            with suppress(Refused):
                person, given = Identity(name=name, via="web"), self.consents[id]
                consent = decide_confirm(self.envelopes[id], given, self.people, person, self.now, words="", key="")
                given.append(self.record(consent, name))
        if deliver:
            self.deliver(0)

    @precondition(lambda self: self.envelopes)
    @rule(age=st.integers(0, 2))
    def deliver(self, age):
        """A consent, complete or not, reaches a controller for the first time or again."""
        id = sorted(self.envelopes)[max(0, len(self.envelopes) - 1 - age)]
        envelope = self.envelopes[id]
        if not any(record.event.run == id for record in self.log):
            facts = {"kind": "twin", "people": self.people, "rules": self.rules, "now": self.now}
            present = [self.read(pv) for pv in PVS]
            verdict = self.append(
                deciders.decide_start(self.machine, envelope, self.consents[id], present=present, **facts)
            )
            if isinstance(verdict, RunStarted):
                assert len(set(verdict.confirmed_by)) >= 1 + self.rules.policy.write[0].second_consent
                assert all(self.people[name] == Role.OPERATOR for name in verdict.confirmed_by)
                assert not any(isinstance(consent.event, EnvelopeRejected) for consent in self.consents[id])
        elif (run := self.machine.running) and run.id == id:
            if intent := run.unsettled:
                self.append(deciders.judge_write(intent, envelope.bound_of[intent.pv], None, [self.read(intent.pv)]))
            self.append(deciders.decide_end(self.machine.running, envelope, Report(), deciders.CRASHED))

    @precondition(lambda self: self.machine.running)
    @rule(
        pv=mostly("A", "B", "C"),
        value=st.floats(-0.9, 0.9) | mostly(0.5, 1.5, math.nan, math.inf),
        fate=mostly("completed", "clamped", "rejected", "timeout", "crash before", "crash after"),
    )
    def write(self, pv, value, fate):
        run = self.machine.running
        envelope, old = self.envelopes[run.id], self.read(pv if pv in PVS else "A")
        with suppress(Refused):
            intent = self.append(deciders.decide_write(run, envelope, self.rules, Write(pv, value), old, self.now))
            if fate != "crash before":
                self.puts[run.id, intent.number] += 1
                self.ioc[pv] = {"rejected": old.value, "clamped": value / 2}.get(fate, value)
            if not fate.startswith("crash"):
                status = "completed" if fate == "clamped" else fate
                result = self.append(deciders.judge_write(intent, envelope.bound_of[pv], status, [self.read(pv)]))
                assert isinstance(result, WriteApplied) == (status == "completed" and self.ioc[pv] == value)

    @precondition(lambda self: self.machine.running and not self.machine.running.unsettled)
    @rule()
    def finish(self):
        run = self.machine.running
        self.append(deciders.decide_end(run, self.envelopes[run.id], Report(), None))

    @invariant()
    def the_log_shows_only_safe_writes(self):
        assert set(self.puts.values()) <= {1}
        holder, may_write, sound, writes, started = None, False, True, 0, set()
        for record in self.log:
            event, kind = record.event, record.type
            if isinstance(event, RunStarted):
                assert holder is None and event.run not in started
                holder, may_write, sound, writes = event.run, True, True, 0
                started.add(holder)
            elif isinstance(event, WriteIntended):
                envelope, writes = self.envelopes[event.run], writes + 1
                assert event.run == holder and may_write and record.at < envelope.expires_at
                assert (
                    writes <= envelope.max_writes and abs(event.value - envelope.bound_of[event.pv].start) <= 1 + 1e-9
                )
                may_write = None  # until it is settled
            elif isinstance(event, WriteSettled):
                sound &= isinstance(event, WriteApplied)
                may_write = sound and may_write is None
            elif kind in ("StopRequested", "RunInterrupted"):
                may_write = False
            elif kind in ("RunFinished", "RunReviewed"):
                holder = None
            if isinstance(event, RunEnded) and event.outcome == "applied":
                assert sound


TestControlRoom = ControlRoom.TestCase
TestControlRoom.settings = settings(max_examples=150, stateful_step_count=40)
