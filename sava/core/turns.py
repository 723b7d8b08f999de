"""The events of one request and of the tool calls that answer it."""

from sava.core.events import Event
from sava.core.people import Via
from sava.core.reply import File, Reply, ToolCall
from sava.core.values import Lang, Problem

LONGEST_REQUEST = 100_000


class RequestReceived(Event):
    aggregate = "turn.{turn}"
    turn: str
    text: str
    lang: Lang
    via: Via
    new: bool = False  # it starts a fresh conversation
    voice: bool = False
    files: tuple[File, ...] = ()
    call: ToolCall | None = None  # a button or a script chose the tool, so there is nothing to understand
    aside: bool = False  # a page or a script wanted data; it is no part of the conversation


class ReplyComposed(Event):
    aggregate = "turn.{turn}"
    turn: str
    reply: Reply


class CallEvent(Event):
    aggregate = "call.{agent}.{id}"
    agent: str
    id: str


class ToolCalled(CallEvent):
    turn: str
    call: ToolCall
    lang: Lang
    chosen_by: str  # "rules", "model", "person", or the agent that acted by itself
    files: tuple[File, ...] = ()


class ToolSucceeded(CallEvent):
    reply: Reply


class ToolRefused(CallEvent):
    tool: str
    problem: Problem


class ToolFailed(CallEvent):
    tool: str
    problem: Problem
