"""The registry's tools as a language model sees them, and the checks on what it sends back."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from sava.core.channels import Pv
from sava.core.model import Asked
from sava.core.registry import Args, ToolSpec
from sava.core.values import first_cause
from sava.core.window import tokens_in
from sava.core.words.sentence import tokenize

# Offered first, unless the request's words point elsewhere.
STAPLES = ("GetPV", "FindChannels", "SetPV", "FileSearch")
# SAVA checks these itself. In a schema they cost tokens, and llama.cpp would unroll them into a grammar.
_UNSAID = {"title", "pattern", "maxItems", "minItems", "maxLength", "minLength", "additionalProperties", "$defs"}


class BadCall(Exception):
    """Worded for the model, which may try again."""


@cache
def schema(tool: ToolSpec) -> dict[str, Any]:
    parameters = _plain(tool.schema, tool.schema.get("$defs", {}))
    parameters.pop("description", None)
    return {"type": "function", "function": {"name": tool.name, "description": tool.summary, "parameters": parameters}}


def _plain(node: dict[str, Any], known: dict[str, Any]) -> dict[str, Any]:
    """Without references and nulls, which small models and their servers handle badly."""
    node = dict(node)
    if "$ref" in node:
        node = known[node.pop("$ref").rpartition("/")[2]] | node
    options = [_plain(option, known) for option in node.pop("anyOf", ()) if option.get("type") != "null"]
    node |= options[0] if len(options) == 1 else {"anyOf": options} if options else {}
    if "properties" in node:
        node["properties"] = {name: _plain(field, known) for name, field in node["properties"].items()}
    if "items" in node:
        node["items"] = _plain(node["items"], known)
    return {key: value for key, value in node.items() if key not in _UNSAID and value not in (None, "", [])}


def nearest_first(tools: Sequence[ToolSpec], request: str) -> list[ToolSpec]:
    """By how many of the request's words describe them."""
    said = {token.stem for token in tokenize(request[:2000]) if len(token.text) > 3}
    return sorted(tools, key=lambda tool: -sum(len(said & own) for own in _stems(tool)) - 0.9 * (tool.name in STAPLES))


@cache
def _stems(tool: ToolSpec) -> list[set[str]]:
    """Those of its name, and those of its description."""
    words = f"{tool.summary} {tool.example.en} {tool.example.ru}" if tool.example else tool.summary
    return [{token.stem for token in tokenize(text)} for text in (re.sub(r"(?=[A-Z][a-z])", " ", tool.name), words)]


def most_useful(tools: Sequence[ToolSpec], request: str, room: int) -> list[ToolSpec]:
    """As many as fit in `room` tokens."""
    chosen, nearest = [], nearest_first(tools, request)
    # However many tools share a word with the request, they must not crowd out the staples.
    for tool in (*nearest[:2], *sorted(nearest[2:], key=lambda tool: tool.name not in STAPLES)):
        if (cost := tokens_in(json.dumps(schema(tool))) + 2) <= room:
            chosen.append(tool)
            room -= cost
    return sorted(chosen, key=tools.index)  # a steady order lets the server reuse its cache


def checked(asked: Asked, tools: Sequence[ToolSpec], known: Collection[str], typed: Collection[str]) -> Args:
    """A channel must be in the catalogue, or have been typed by the person."""
    tool = next((tool for tool in tools if tool.name == asked.tool), None)
    if tool is None:
        raise BadCall(f"No such tool. Use one of: {', '.join(tool.name for tool in tools)}.")
    try:
        args = tool.args.model_validate_json(asked.arguments, strict=True)
    except ValidationError as error:
        raise BadCall(f"Bad arguments: {first_cause(error)[:200]}.") from None
    named = _values(args.call().args, _channel_fields(tool))
    if invented := [pv for pv in named if pv not in known and pv not in typed]:
        raise BadCall(f"No such channel: {', '.join(invented[:5])}. Look names up, never guess them.")
    return args


@cache
def _channel_fields(tool: ToolSpec) -> frozenset[str]:
    whole, mark = tool.schema, json.dumps(TypeAdapter(Pv).json_schema()["pattern"])
    models = (whole, *whole.get("$defs", {}).values())
    return frozenset(k for m in models for k, field in m.get("properties", {}).items() if mark in json.dumps(field))


def _values(node: object, fields: frozenset[str], wanted: bool = False) -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in node.items():
            yield from _values(value, fields, key in fields)
    elif isinstance(node, list):
        for value in node:
            yield from _values(value, fields, wanted)
    elif wanted and isinstance(node, str):
        yield node
