"""Reading a Phoebus alarm tree. Its commands and automated actions are never run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pydantic import ValidationError

from sava.core.values import Refused, Text, first_cause
from sava.core.watches import WatchRule, comparisons

MOST_CHANNELS, DEEPEST = 50_000, 50
REMARKS = {
    "disabled": Text(en="Disabled in the tree, and so not watched", ru="Отключены в дереве и не наблюдаются"),
    "dated": Text(en="Disabled until a date, but watched from now", ru="Отключены до даты, но наблюдаются сразу"),
    "foreign": Text(en="Not Channel Access, and so not watched", ru="Не Channel Access, не наблюдаются"),
    "filter": Text(en="Their filter is too complex, so always watched", ru="Фильтр слишком сложен, наблюдаются всегда"),
    "twice": Text(en="Listed more than once; the first counts", ru="Указаны повторно; учтено первое"),
    "actions": Text(
        en="Their commands and automated actions are not run", ru="Их команды и автодействия не выполняются"
    ),
}


@dataclass
class Tree:
    name: str
    rules: dict[str, WatchRule] = field(default_factory=dict)
    components: int = 0
    remarks: dict[str, list[str]] = field(default_factory=dict)

    def remark(self, kind: str, name: str) -> None:
        self.remarks.setdefault(kind, []).append(name)


def _unreadable(en: str, ru: str) -> Refused:
    return Refused("bad_file", en=f"Not a usable alarm tree: {en}.", ru=f"Дерево тревог не читается: {ru}.")


def _text(element: Element, tag: str) -> str:
    return (element.findtext(f"{{*}}{tag}") or "").strip()


def _guidance(element: Element) -> Iterator[str]:
    for entry in (*element.iterfind("{*}guidance"), *element.iterfind("{*}display")):
        if parts := [text for tag in ("title", "details", "detail") if (text := _text(entry, tag))]:
            yield ": ".join(parts)


def _rule(tree: Tree, element: Element, pv: str, place: str, guidance: list[str]) -> WatchRule:
    condition, title = _text(element, "filter"), _text(element, "description").lstrip("*! ")  # marks for its speaker
    if comparisons(condition := condition.replace("ca://", "")) is None:
        tree.remark("filter", pv)
        condition = ""
    facts = {
        "delay_s": _text(element, "delay") or 0,
        "count": _text(element, "count") or 0,
        "latching": _text(element, "latching") or True,
        "title": Text.same(title[:200]) if title else None,
        "guidance": "\n".join(dict.fromkeys(guidance))[:1000],
    }
    usual = {"channels": (pv,), "severity": True, "invalid": True, "disconnection": True}
    try:
        return WatchRule.model_validate(facts | usual | {"only_if": condition, "place": place})
    except ValidationError as error:
        cause = f"{pv[:120]}: {first_cause(error)}"
        raise _unreadable(cause, cause) from None


def _walk(tree: Tree, element: Element, path: tuple[str, ...], inherited: list[str]) -> None:
    if len(path) > DEEPEST:
        raise _unreadable(f"it is over {DEEPEST} levels deep", f"в нём больше {DEEPEST} уровней")
    for child in element:
        tag, name = child.tag.rpartition("}")[2], child.get("name", "").strip()
        if tag in ("command", "automated_action"):
            tree.remark("actions", element.get("name", ""))
        elif tag == "include":
            raise _unreadable("it includes other files; use `sava alarms import`", "в нём есть include")
        elif tag == "component":
            tree.components += 1
            _walk(tree, child, (*path, name), [*_guidance(child), *inherited])
        elif tag == "pv":
            pv, enabled = name.removeprefix("ca://"), _text(child, "enabled").casefold()
            if "://" in pv or pv.startswith("="):
                tree.remark("foreign", pv)
            elif enabled in ("false", "0"):
                tree.remark("disabled", pv)
            elif pv in tree.rules:
                tree.remark("twice", pv)
            else:
                if enabled not in ("", "true", "1"):
                    tree.remark("dated", pv)
                tree.rules[pv] = _rule(tree, child, pv, path[0] if path else "", [*_guidance(child), *inherited])
                _walk(tree, child, (*path, name), [])


def parse_xml(content: bytes) -> Element:
    """Python's own writer may declare `utf8`, which its parser takes for an encoding of single bytes."""
    return ElementTree.fromstring(re.sub(rb"(?i)(encoding=.utf)_?8", rb"\1-8", content.lstrip(), count=1))


def read_tree(content: bytes) -> Tree:
    try:
        root = parse_xml(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise _unreadable(str(error), str(error)) from None
    config = root if root.tag.rpartition("}")[2] == "config" else root.find("{*}config")
    if config is None:
        raise _unreadable("it has no <config>", "в нём нет <config>")
    if len(config.findall(".//{*}pv")) > MOST_CHANNELS:
        raise _unreadable(f"it lists over {MOST_CHANNELS:,} channels", f"в нём больше {MOST_CHANNELS} каналов")
    tree = Tree(config.get("name", "").strip()[:80])
    _walk(tree, config, (), list(_guidance(config)))
    if not tree.rules:
        raise _unreadable("it has no enabled Channel Access <pv>", "в нём нет включённых <pv> Channel Access")
    return tree
