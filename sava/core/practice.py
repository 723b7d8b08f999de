"""A practice: one person's private twin, as the real installation knows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

from pydantic import Field

from sava.core.config import Setting
from sava.core.events import Event, Fold, Record
from sava.core.people import Via
from sava.core.reply import File, Offer, Reply, ToolCall
from sava.core.values import Lang, MachineKind, Refused, Text, Value

Ending = Literal["asked", "idle", "lost"]
# Pseudo-tools that say where a button belongs, since a button outlasts its practice. Only the gateway knows them.
INSIDE, OUTSIDE = "InPractice", "OutsidePractice"
GONE = "practice_gone"
MACHINES: dict[MachineKind, Text] = {
    "real": Text(en="the REAL MACHINE", ru="РЕАЛЬНАЯ МАШИНА"),
    "twin": Text(en="the shared twin", ru="общий двойник"),
}
LEAVE = Text(en="End the practice", ru="Закончить тренировку")


class PracticeSettings(Setting):
    key = "practice"
    most: int = Field(default=4, ge=0, le=100, description="How many practices may run at once; 0 allows none.")
    idle_minutes: float = Field(default=20, gt=0, le=24 * 60, description="A practice left alone this long stops.")


class Mark(Value):
    goal: Text
    met: bool
    seen: Text


class Debrief(Value):
    passed: bool
    score: int
    marks: tuple[Mark, ...]
    seconds: float
    requests: int
    runs: int
    writes: int
    refusals: int
    hints: int


class PracticeEvent(Event):
    """The actor is the trainee. All share a subject, so that the limit on practices holds."""

    aggregate = "practices"
    id: str


class PracticeStarted(PracticeEvent):
    scenario: str  # empty for a free practice
    title: Text
    seed: int
    toml: str  # the scenario as it was then


class HintGiven(PracticeEvent):
    call: str


class PracticeEnded(PracticeEvent):
    """The twin has stopped. The person's words still reach no machine, until they leave."""

    why: Ending
    debrief: Debrief | None = None


class PracticeLeft(PracticeEvent):
    pass


class PracticeAsked(Event):
    """A copy for the person's conversation. Unlike `RequestReceived`, no agent acts on it."""

    aggregate = "practice-turn.{turn}"
    turn: str
    text: str
    lang: Lang
    via: Via
    new: bool = False
    voice: bool = False
    files: tuple[File, ...] = ()


class PracticeReplied(Event):
    aggregate = "practice-turn.{turn}"
    turn: str
    reply: Reply


@dataclass(frozen=True)
class Practice:
    started: Record[PracticeStarted]
    hints: tuple[str, ...] = ()  # the calls that asked for them
    ended: PracticeEnded | None = None

    @property
    def id(self) -> str:
        return self.started.event.id


@dataclass(frozen=True)
class Standing:
    """How one person has done at one scenario."""

    attempts: int = 0
    passes: int = 0
    best: int = 0


@dataclass
class Practices:
    present: dict[str, Practice] = field(default_factory=dict)  # by person, until they leave
    progress: dict[str, dict[str, Standing]] = field(default_factory=dict)  # by person and scenario

    @property
    def running(self) -> dict[str, Practice]:
        return {name: practice for name, practice in self.present.items() if not practice.ended}


def _evolve(state: Practices, record: Record[Any]) -> Practices:
    event, name = record.event, record.actor
    if isinstance(event, PracticeStarted):
        state.present[name] = Practice(record)
    elif (practice := state.present.get(name)) and practice.id == event.id:
        match event:
            case HintGiven() if event.call not in practice.hints:
                state.present[name] = replace(practice, hints=(*practice.hints, event.call))
            case PracticeEnded() if not practice.ended:
                state.present[name] = replace(practice, ended=event)
                if debrief := event.debrief:
                    own, scenario = state.progress.setdefault(name, {}), practice.started.event.scenario
                    was = own.get(scenario, Standing())
                    best = max(was.best, debrief.score)
                    own[scenario] = Standing(was.attempts + 1, was.passes + debrief.passed, best)
            case PracticeLeft():
                del state.present[name]
    return state


PRACTICES: Fold[Practices] = Fold((PracticeEvent,), Practices, _evolve)


class Rooms(Protocol):
    """Private installations, each with its own twin and log, and with no way into this one."""

    async def open(self, id: str, setup: Mapping[str, Any]) -> None:
        """Returns at once; calls wait until the room is ready."""

    async def call(self, id: str, verb: str, timeout_s: float, **args: Any) -> Any:
        """Reaches a room from any process. It fails with the code `GONE` if there is no such room."""

    async def close(self, id: str) -> None: ...


def require_place(state: Practices, name: str, settings: PracticeSettings) -> None:
    if not settings.most:
        raise Refused("practice_off", en="Practice is switched off here.", ru="Тренировки здесь отключены.")
    if len(others := sorted(state.running.keys() - {name})) >= settings.most:
        raise Refused(
            "practice_full",
            en=f"Every place for a practice is taken ({', '.join(others)}). Try again later.",
            ru=f"Все места для тренировки заняты ({', '.join(others)}). Попробуйте позже.",
        )


def leaving(lang: Lang) -> Offer:
    return Offer(words=LEAVE(lang), call=ToolCall(tool="EndPractice"))


def from_room(reply: Reply, id: str) -> Reply:
    """Marked, with buttons that work in that practice alone, and without links into it."""
    offers = [
        Offer(words=offer.words, call=ToolCall(tool=INSIDE, args={"id": id, "call": offer.model_dump()["call"]}))
        for offer in reply.offers
    ]
    sources = [source.model_copy(update={"url": ""}) for source in reply.sources]
    return reply.model_copy(update={"machine": "practice", "offers": tuple(offers), "sources": tuple(sources)})


def way_back(machine: MachineKind) -> Text:
    where = MACHINES[machine]
    return Text(
        en=f"To work with {where.en} again, say “{LEAVE.en}”.",
        ru=f"Чтобы вам снова отвечал{'а' * (machine == 'real')} {where.ru}, скажите «{LEAVE.ru}».",
    )
