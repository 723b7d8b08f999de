"""What the analyst keeps of an explanation, and how earlier incidents bear on a new one."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from sava.core.diagnosis.hypotheses import Hypothesis, Kind
from sava.core.diagnosis.ranking import Ranking
from sava.core.incidents import Incident, IncidentAnnotated, IncidentClosed
from sava.core.values import Text, Value

Verdict = Literal["helped", "partly", "no"]
ALIKE, MOST_PRECEDENTS, LONGEST_NOTE = 0.5, 3, 200


class Ranked(Value):
    kind: Kind
    device: str
    pvs: tuple[str, ...]
    claim: Text
    score: float
    numbers: dict[str, float] = {}

    @classmethod
    def of(cls, one: Hypothesis) -> "Ranked":
        return cls(
            kind=one.kind, device=one.device, pvs=one.pvs[:20], claim=one.claim, score=one.score, numbers=one.numbers
        )


class Outcome(Value):
    act: str  # the run, or the record of an outside change
    done: Text
    verdict: Verdict
    back: int
    channels: int


class Findings(Value):
    """The `data` of the analyst's `IncidentExplained`."""

    cause: Ranked | None = None
    hypotheses: tuple[Ranked, ...] = ()
    outcome: Outcome | None = None

    @classmethod
    def of(cls, ranking: Ranking, outcome: Outcome | None = None) -> "Findings":
        cause = Ranked.of(ranking.cause) if ranking.cause else None
        return cls(cause=cause, hypotheses=tuple(map(Ranked.of, ranking.hypotheses)), outcome=outcome)

    @property
    def conclusion(self) -> tuple[str, str] | None:
        return (self.cause.kind, self.cause.device) if self.cause else None


def findings_of(incident: Incident) -> Findings | None:
    return Findings.model_validate(incident.explained.data) if incident.explained else None


class Precedent(NamedTuple):
    number: int
    at: datetime
    likeness: float
    findings: Findings
    note: str


def precedents(incident: Incident, findings: Findings, others: Iterable[Incident]) -> list[Precedent]:
    """Half of the likeness is the cause, where both have one, and the rest is the channels in common."""
    pvs, found = set(incident.pvs), []
    for other in others:
        if other.number >= incident.number:
            continue
        theirs, its_pvs = findings_of(other) or Findings(), set(other.pvs)
        likeness = len(pvs & its_pvs) / len(pvs | its_pvs)
        if findings.cause and theirs.cause:
            same = (findings.cause.kind == theirs.cause.kind) + (findings.cause.device == theirs.cause.device)
            likeness = likeness / 2 + same / 4
        events = (record.event for record in other.records)
        notes = [e.text if isinstance(e, IncidentAnnotated) else e.note for e in events if isinstance(e, _NOTED)]
        if likeness >= ALIKE:
            note = "; ".join(filter(None, notes))[-LONGEST_NOTE:]
            found.append(Precedent(other.number, other.opened_at, likeness, theirs, note))
    # One that says what to do is worth more than a closer one that does not.
    found.sort(key=lambda one: (bool(one.findings.outcome or one.note), one.likeness, one.number), reverse=True)
    return found[:MOST_PRECEDENTS]


_NOTED = (IncidentAnnotated, IncidentClosed)
