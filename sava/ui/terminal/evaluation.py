"""Running a site's own questions against its documents."""

import csv
import hashlib
import io
import json
import re
import time
from argparse import Namespace
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

from sava.ui.terminal.client import Client, Stop, home_path, read_utf8, tell

COLUMNS = {"question": "question", "вопрос": "question", "source": "source", "источник": "source"}
COLUMNS |= {"page": "page", "страница": "page"}
SHARES = {"top1": "first", "top3": "top 3", "answered": "answered", "declined": "declined"}
EARLIER_RUNS = 5


class Case(NamedTuple):
    question: str
    sources: list[str]  # any of them will do; none means that the documents should not answer
    page: int | None


def read_cases(path: Path) -> list[Case]:
    text = read_utf8(path)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=separator != "\t")
        try:
            rows = [(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader]
        except csv.Error as error:
            raise Stop(f"{path}, line {reader.line_num}: {error}.") from None
        for start, (_, header) in enumerate(rows):
            columns = [COLUMNS.get(name.casefold(), name) for name in header]
            if {"question", "source"} <= set(columns):
                body = [(line, row) for line, row in rows[start + 1 :] if any(row) and row != header]
                if cases := [_case(f"{path}, line {line}", columns, row) for line, row in body]:
                    return cases
    raise Stop(f"{path} has no questions under a header with the columns question and source.")


def _case(place: str, columns: list[str], row: list[str]) -> Case:
    cells = dict(zip(columns, row, strict=False))
    if any(row[len(columns) :]) or "source" not in cells or not cells.get("question"):
        raise Stop(f"{place}: expected a question and a source; put quotes round a question that has the separator.")
    if (page := cells.get("page", "")) and not (whole := re.fullmatch(r"(\d+)(?:[.,]0+)?", page)):
        raise Stop(f"{place}: the page must be a whole number, not {page!r}.")
    sources = [source.strip() for source in cells["source"].split("|") if source.strip()]
    return Case(cells["question"], sources, int(whole[1]) if page and whole else None)


def _is_expected(passage: dict[str, Any], case: Case) -> bool:
    source, title = f"/{passage['source']}".casefold(), passage["title"].casefold()
    named = any(source.endswith(f"/{name.lstrip('/')}") or title == name for name in map(str.casefold, case.sources))
    return named and case.page in (None, passage["page"])


def _run(client: Client, cases: list[Case], options: dict[str, Any]) -> dict[str, Any]:
    ranks, answered, declined, seconds, missed, used = [], [], [], [], [], set()
    for case in cases:
        began = time.perf_counter()
        found = client.tool("FindPassages", question=case.question, **options)["data"]
        seconds.append(time.perf_counter() - began)
        used |= {found["method"], *(name for name in ("rewritten", "reranked", "indexing") if found[name])}
        if case.sources:
            ranks.append(next((n for n, one in enumerate(found["passages"], 1) if _is_expected(one, case)), 0))
            answered.append(found["answerable"])
        else:
            declined.append(not found["answerable"])
        if not (ranks[-1] and answered[-1] if case.sources else declined[-1]):
            missed.append(case.question)
    shares = [rank == 1 for rank in ranks], [rank > 0 for rank in ranks], answered, declined
    figures = {name: mean(hits) if hits else None for name, hits in zip(SHARES, shares, strict=True)}
    settings = ", ".join([*sorted(used), *([f"in {options['within']}"] if options["within"] else [])])
    at = datetime.now(UTC).isoformat(timespec="seconds")
    return {"at": at, "settings": settings, **figures, "median_ms": 1e3 * median(seconds), "missed": missed}


def evaluate(client: Client, args: Namespace) -> None:
    cases, both = read_cases(args.file), (False, True)
    choices = [(a, b) for a in both for b in both] if args.compare else [(args.rewrite, args.rerank)]
    runs = [_run(client, cases, {"within": args.within, "rewrite": a, "rerank": b}) for a, b in choices]
    # Runs are comparable only on the same questions, so those name the file that keeps them.
    record = home_path() / "evaluations" / f"{hashlib.sha256(repr(cases).encode()).hexdigest()[:16]}.jsonl"
    earlier = list(map(json.loads, record.read_text().splitlines()))[-EARLIER_RUNS:] if record.exists() else []
    home_path().mkdir(mode=0o700, parents=True, exist_ok=True)
    record.parent.mkdir(exist_ok=True)
    with record.open("a") as file:
        file.writelines(json.dumps(run) + "\n" for run in runs)
    lines = [f"Questions: {len(cases)}", f"{'UTC':16}" + "".join(f"{n:>10}" for n in (*SHARES.values(), "median"))]
    for run in (*earlier, *runs):
        figures = "".join(f"{'-':>10}" if run[name] is None else f"{run[name]:10.1%}" for name in SHARES)
        when = run["at"][:16].replace("T", " ") if any(run is old for old in earlier) else "now"
        lines.append(f"{when:16}{figures}{run['median_ms']:7.0f} ms  {run['settings']}")
    like = [run for run in earlier if run["settings"] == runs[0]["settings"]] or earlier
    missed, before = runs[0]["missed"], like[-1]["missed"] if like else runs[0]["missed"]
    lines += [f"{'Missed' if question in before else 'Newly missed'}: {question}" for question in missed]
    lines += [f"No longer missed: {question}" for question in before if question not in missed]
    tell(args, {"questions": len(cases), "runs": runs, "earlier": earlier}, "\n".join(lines))
