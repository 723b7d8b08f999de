"""The scenarios: those that come with SAVA, and an instructor's own."""

import re
from pathlib import Path
from typing import NamedTuple

from sava.core.reply import Source
from sava.core.scenarios import Scenario, mistake, read_scenario
from sava.core.values import Refused
from sava.core.words.sentence import FILLER, Phrases, tokenize
from sava.corpus import chunking

BUILT_IN, MANUAL = Path(__file__).with_name("scenarios"), Path(chunking.__file__).with_name("manual")
LARGEST_BYTES, MOST_FILES = 64 * 1024, 100


class Entry(NamedTuple):
    name: str
    toml: str
    scenario: Scenario  # as seed 0 draws it


class Library(NamedTuple):
    entries: dict[str, Entry]  # the easiest first
    mistakes: dict[str, Refused]

    def find(self, words: str) -> Entry | None:
        """By its file's name, or else the one whose own words cover the most of these."""
        if words in self.mistakes:
            raise self.mistakes[words]
        tokens = tokenize(words.replace("-", " "))

        def covered(entry: Entry) -> int:
            title = entry.scenario.title
            phrases, free = (
                Phrases(*entry.scenario.words, title.en, title.ru, entry.name.replace("-", " ")),
                set(range(len(tokens))),
            )
            while span := phrases.find(tokens, sorted(free)):
                free -= set(span)
            return sum(n not in free and token.stem not in FILLER.firsts for n, token in enumerate(tokens))

        best = max(self.entries.values(), key=covered, default=None)
        return self.entries.get(words) or (best if best and covered(best) else None)


def load(home: Path) -> Library:
    """Read afresh each time, so that a new file needs no restart. An instructor's file replaces ours of its name."""
    own = sorted((home / "scenarios").glob("[!.]*.toml"))
    entries, mistakes = [], {}
    for path in own[MOST_FILES : MOST_FILES + 1]:
        mistakes[path.stem] = mistake(path.stem, f"only {MOST_FILES} files are read, so it and those after it are not")
    for name, path in {path.stem: path for path in (*sorted(BUILT_IN.glob("*.toml")), *own[:MOST_FILES])}.items():
        try:
            entries.append(_entry(name, path))
        except Refused as refusal:
            mistakes[name] = refusal
    return Library({entry.name: entry for entry in sorted(entries, key=lambda entry: entry.scenario.level)}, mistakes)


def _entry(name: str, path: Path) -> Entry:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise mistake(name, f"it is larger than {LARGEST_BYTES // 1024} kB")
        toml = path.read_text("utf-8-sig")
    except UnicodeError:
        raise mistake(name, "it is not saved as UTF-8") from None
    except OSError as error:
        raise mistake(name, str(error.strerror)) from None
    scenario = read_scenario(name, toml, 0)
    for place in {place for hint in scenario.hints for place in (hint.manual.en, hint.manual.ru)}:
        if section(place) is None:
            raise mistake(name, f"the manual has no section {place!r}")
    return Entry(name, toml, scenario)


def section(place: str) -> tuple[Source, str] | None:
    """The part of the twin's manual at FILE#HEADING, and its text."""
    name, _, heading = place.partition("#")
    page = next((path.read_text("utf-8") for path in MANUAL.glob("*.md") if path.name == name), "")
    if not (found := re.search(rf"^## {re.escape(heading)}\n(.*?)(?=^## |\Z)", page, re.M | re.S)):
        return None
    title = page.partition("\n")[0].lstrip("# ")
    return Source(source=f"manual/{name}", title=title, heading=heading), found[1].strip()
