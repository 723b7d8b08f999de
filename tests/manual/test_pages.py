"""What the manual prints is true of the code."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from sava.__main__ import build_parser
from sava.core.config import Facility, Settings
from sava.core.policy import Policy
from sava.core.values import Refused
from tests.support.installation import Installation

ROOT = Path(__file__).parents[2]
PAGES = {str(path.relative_to(ROOT)): path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}
# In these, the reader has something of their own to fill in.
NOT_LITERAL = re.compile(r"\b(ID|KEY|CORRELATION|NAME)\b|example\.org|sava log(in|out)")


def commands(page):
    for line in re.findall(r"^ *(?:\$ )?(?:[A-Z_]+=\S+ )?(sava [a-z].*)", PAGES[page], re.MULTILINE):
        if " | " not in line and "[" not in line:  # those are synopses
            yield from line.split(" && ")


def words_of(command):
    words = shlex.split(command, comments=True)[1:]
    return words[: words.index(">")] if ">" in words else words


def test_the_reference_is_current():
    generated = subprocess.run(
        [sys.executable, ROOT / "scripts/reference.py"], capture_output=True, text=True, check=True
    )
    assert generated.stdout == PAGES["docs/reference.md"], "run `./run reference`"


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if page != "README.md" and f"({page})" not in PAGES["README.md"]] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_commands_and_toml_are_sound(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    for command in commands(page):
        assert build_parser().parse_args(words_of(command)).run
    for toml in re.findall(r"```toml\n(.*?)```", PAGES[page], re.DOTALL):
        keys = tomllib.loads(toml).keys()
        if "write" in keys:
            Policy.model_validate(tomllib.loads(toml))
        elif not keys & {"project", "goals"}:  # a plug-in and a scenario, which have tests of their own
            try:
                Settings.checked(toml)
            except Refused:
                Facility.checked(toml)


@pytest.mark.parametrize("page", ["docs/audit.md", "docs/safety.md", "docs/sign-in.md", "docs/twin.md", "docs/mcp.md"])
def test_a_pages_commands_run(page, shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    literal = [command for command in commands(page) if not NOT_LITERAL.search(command)]
    assert literal
    for command in literal:
        printed = shared.run(*words_of(command)).stdout
        if redirected := re.search(r" > (\S+)", command):
            Path(redirected[1]).write_text(printed)


def _shape(line):
    """The line, with any figures and spacing."""
    parts = re.split(r"(?<![\w:-])-?(?:[0-9a-f]{12}|\d[\d.e-]*)", " ".join(line.split()))
    return r"-?[\w.-]+".join(map(re.escape, parts))


@pytest.mark.timeout(600)
def test_the_tour(tmp_path):
    lines = "".join(re.findall(r"```console\n(.*?)```", PAGES["README.md"], re.DOTALL)).splitlines()
    with Installation(tmp_path / "home").running() as sava:
        for line in filter(None, lines):
            if line.startswith("> "):
                reply = sava.ask(line[2:])
                assert not reply["problem"] and (reply["calls"] or reply["data"]), reply["text"]
            elif line.startswith("$ sava "):
                sava.run(*words_of(line[2:]))
            elif line.startswith("$ "):
                subprocess.run(shlex.split(line[2:]), check=True)
            else:
                assert re.search(_shape(line), " ".join(reply["text"].split())), f"{line}\n{reply['text']}"
