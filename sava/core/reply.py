"""A reply is structured once; each interface only draws it."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, computed_field

from sava.core.channels import Reading, Scalar
from sava.core.values import Lang, MachineKind, Problem, Text, Value

MARKS: dict[MachineKind, Text] = {
    "twin": Text(en="[twin]", ru="[двойник]"),
    "real": Text(en="[REAL MACHINE]", ru="[РЕАЛЬНАЯ МАШИНА]"),
    "practice": Text(en="[PRACTICE]", ru="[ТРЕНИРОВКА]"),
}


class Table(Value):
    kind: Literal["table"] = "table"
    header: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...]

    def __str__(self) -> str:
        rows = (self.header, *self.rows) if self.header else self.rows
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


class Series(Value):
    label: str
    x: tuple[float, ...]
    y: tuple[float | None, ...]  # None is a gap
    units: str = ""  # series in other units than the first get their own axis
    style: Literal["line", "step", "points"] = "line"


class Plot(Value):
    """Data, not a picture. Thin each series to about 2,000 points."""

    kind: Literal["plot"] = "plot"
    title: str
    series: tuple[Series, ...]
    x_label: str = ""
    x_ticks: tuple[str, ...] = ()  # names for x = 0, 1, 2, ...
    timezone: str = ""  # if given, x is Unix time, to be shown in this zone

    def __str__(self) -> str:
        return ""


class File(Value):
    kind: Literal["file"] = "file"
    name: str
    media_type: str
    sha256: str  # of its content in the object store

    def __str__(self) -> str:
        return f"{self.name}: /api/files/{self.sha256}"


# A string is a paragraph of plain text, never markup.
Block = str | Annotated[Table | Plot | File, Field(discriminator="kind")]


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> Table:
    return Table(header=tuple(header), rows=tuple(map(tuple, rows)))


def plain(blocks: Iterable[Block]) -> str:
    return "\n".join(filter(None, map(str, blocks)))


class ToolCall(Value):
    tool: str
    args: dict[str, Any] = {}


class Offer(Value):
    """Something to say next. Sent straight after the reply, the words make exactly `call`, if one is given."""

    words: str
    call: ToolCall | None = None


class Source(Value):
    source: str
    title: str
    page: int | None = None
    heading: str = ""
    date: str = ""
    url: str = ""


class Move(Value):
    """One channel of a proposal or a run."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    pv: str
    start: Scalar = Field(alias="from")
    to: Scalar | None = None  # None where a procedure will find the value, or where the outcome is unknown
    units: str = ""


class ProposedMove(Move):
    low: float | None = None
    high: float | None = None


class Proposal(Value):
    id: str
    channels: tuple[ProposedMove, ...]
    blocks: tuple[Block, ...]  # the confirmation text; show all of it
    digest: str
    expires_at: datetime


class Focus(Value):
    """What a follow-up such as "and in y?" refers to."""

    call: ToolCall | None = None
    pvs: tuple[str, ...] = ()


class Reply(Value):
    blocks: tuple[Block, ...] = ()
    calls: tuple[ToolCall, ...] = ()
    readings: tuple[Reading, ...] = ()
    proposal: Proposal | None = None
    question: str | None = None
    sources: tuple[Source, ...] = ()
    offers: tuple[Offer, ...] = ()
    problem: Problem | None = None
    data: dict[str, Any] = {}  # a tool's result for scripts, with numbers unrounded
    pvs: tuple[str, ...] = ()  # the channels that it is about
    sealed: tuple[str, ...] = ()  # parts that the log must not hold in clear; the interface opens them
    # The router fills in the rest.
    lang: Lang = "en"
    machine: MachineKind | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        if self.proposal:  # it carries the mark in its own confirmed text
            return plain((*self.blocks, *self.proposal.blocks))
        mark = f"{MARKS[self.machine](self.lang)} " if self.machine else ""
        return mark + plain(self.blocks)


def say(*blocks: Block, **fields: Any) -> Reply:
    return Reply(blocks=blocks, **fields)


def merge(replies: Iterable[Reply], **fields: Any) -> Reply:
    """Join the results of several calls. Of single fields, the last one given wins."""
    merged: dict[str, Any] = {}
    for reply in replies:
        for name, value in reply.__dict__.items():
            if isinstance(value, tuple):
                merged[name] = merged.get(name, ()) + value
            elif value:
                merged[name] = value
    return Reply(**merged | fields)
