"""Prints docs/reference.md from the code: `just reference`."""

import json
import sys
from argparse import _SubParsersAction
from inspect import getmodule

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from sava.__main__ import build_parser
from sava.core.config import Setting, Trait
from sava.core.events import EVENT_TYPES
from sava.wiring.assembly import discover


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(" ".join(c.split()).replace("|", "\\|") for c in line) + " |" for line in lines)


def commands(parser):
    """Each command that has none under it, with its help."""
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            helps = {choice.dest: choice.help for choice in action._choices_actions}
            for name, command in action.choices.items():
                usage = command.format_usage().removeprefix("usage: ").replace("[-h] ", "").replace("[--json]", "")
                yield from list(commands(command)) or [(f"`{' '.join(usage.split())}`", helps.get(name) or "")]


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for part in getattr(annotation, "__args__", ()):
        yield from models_in(part)


def keys(model, prefix):
    for name, field in model.model_fields.items():
        inner = [m for m in models_in(field.annotation) if set(m.model_fields) != {"en", "ru"}]
        default = to_jsonable_python(field.get_default(call_default_factory=True), fallback=str)
        shown = "required" if field.is_required() else json.dumps(default, ensure_ascii=False)
        shown = "" if shown in ("null", "[]", "{}", '""') else f"`{shown}`" if len(shown) < 60 else "built in"
        yield f"`{prefix}.{field.alias or name}`", shown, field.description or ""
        for part in inner:
            each = ".NAME" if getattr(field.annotation, "__origin__", None) is dict else ""
            yield from keys(part, f"{prefix}.{field.alias or name}{each}")


def sections(kind):
    own = (section for section in kind.__subclasses__() if section.__module__.startswith("sava."))
    rows = (row for section in sorted(own, key=lambda s: s.key) for row in keys(section, section.key))
    return table(("Key", "Default", "Meaning"), rows)


def fields(model):
    return ", ".join(f"`{field.alias or name}`" for name, field in model.model_fields.items())


def tools(registry):
    for tool in sorted(registry.tools.values(), key=lambda tool: (tool.agent, tool.name)):
        marks = [tool.role, *["proposes"] * tool.writes, *["people only"] * (not tool.for_model)]
        example = f' "{tool.example.en}", «{tool.example.ru}»' if tool.example else ""
        yield f"`{tool.name}`", tool.agent, ", ".join(marks), fields(tool.args), tool.summary + example


def stored_events():
    """Without the base classes that only group others."""
    own = (kind for kind in EVENT_TYPES.values() if getmodule(kind).__name__.startswith("sava."))
    return sorted((kind for kind in own if not kind.__subclasses__()), key=lambda kind: (kind.aggregate, kind.__name__))


def reference():
    registry = discover()
    events = (
        (f"`{kind.__name__}`", str(kind.version), f"`{kind.subjects()}`", fields(kind)) for kind in stored_events()
    )
    parts = (
        "# Reference",
        "Generated from the code by `just reference`. A running SAVA describes its HTTP API at `/schema`.",
        "## Commands",
        "Every command also takes `--json` and `--help`.",
        table(("Command", "Does"), commands(build_parser())),
        "## Settings",
        "In `settings.toml`, read at start-up. `web.port` means the key `port` under `[web]`.",
        sections(Setting),
        "## The facility's description",
        "Kept in the log, and changed with `sava facility load FILE`.",
        sections(Trait),
        "## Tools",
        'Call one with `POST /api/ask` and `{"call": {"tool": NAME, "args": {...}}}`, or [over MCP](mcp.md).',
        table(("Tool", "Agent", "Role", "Arguments", "Does"), tools(registry)),
        "## Events",
        "Each also has `seq`, `id`, `type`, `at`, `actor`, `correlation` and `causation`.",
        table(("Event", "Version", "Subject", "Fields"), events),
    )
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    sys.stdout.write(reference())
