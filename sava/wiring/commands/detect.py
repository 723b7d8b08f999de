"""Run the live detectors over a CSV file of `timestamp,value`, or a folder of them. It needs no server."""

import csv
import os
import sys
from argparse import ArgumentParser, Namespace
from array import array
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sava.ui.terminal.client import Stop, harmless, tell

if TYPE_CHECKING:
    from sava.core.detection.learning import Finding

COLUMNS = ("timestamp", "kind", "notify", "value", "expected", "noise", "lasted_s")
SHARED_FROM_BYTES = 4_000_000  # less is done before other processes would have started
PLOT_BINS = 1000


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="gets a file of anomalies per input")
    parser.add_argument("--plot", action="store_true", help="draw each input and its anomalies as a PNG, too")
    parser.add_argument("--column", metavar="NAME", help="the column of values, if there are several")
    parser.add_argument("--encoding", default="utf-8-sig", help="such as cp1251 or utf-16 (default: UTF-8)")


def run(args: Namespace) -> int:
    sources, targets = _files(args.path, args.out)
    examine = partial(_examine, plot=args.plot, column=args.column, encoding=args.encoding)
    workers = min(len(sources), os.cpu_count() or 1, 8)
    if workers > 1 and sum(source.stat().st_size for source in sources) > SHARED_FROM_BYTES:
        with ProcessPoolExecutor(workers) as pool:
            results = list(pool.map(examine, sources, targets, chunksize=1 + len(sources) // 200))
    else:
        results = list(map(examine, sources, targets))
    done = [result for result in results if "error" not in result]
    tell(
        args, {"files": results}, "\n".join([*map(_line, done), f"Wrote {len(done)} of {len(results)} to {args.out}."])
    )
    for result in results:
        if "error" in result:
            print(harmless(f"sava: {result['file']}: {result['error']}"), file=sys.stderr)
    return int(len(done) < len(results))


def _files(path: Path, out: Path) -> tuple[list[Path], list[Path]]:
    if not path.exists():
        raise Stop(f"There is no {path}.")
    root, inside = path if path.is_dir() else path.parent, out.resolve()
    sources = [path]
    if path.is_dir():
        sources = sorted(file for file in path.rglob("*") if file.suffix.lower() in (".csv", ".tsv") and file.is_file())
        sources = [file for file in sources if not file.name.startswith("._")]  # macOS puts one beside each file
        if path.resolve() in inside.parents:  # an earlier run's results
            sources = [file for file in sources if inside not in file.resolve().parents]
    if not sources:
        raise Stop(f"There is no .csv file in {path}.")
    targets = [out / source.relative_to(root) for source in sources]
    if overwritten := {source.resolve() for source in sources} & {target.resolve() for target in targets}:
        raise Stop(f"That would overwrite {min(overwritten)}. Give another folder with --out.")
    return sources, targets


def _examine(source: Path, target: Path, *, plot: bool, column: str | None, encoding: str) -> dict[str, Any]:
    from sava.core.detection.detector import Detector
    from sava.infra.series_file import SeriesFile, Unreadable

    add, found, count, samples = Detector().add, [], 0, array("d")
    try:
        series = SeriesFile(source, column, encoding)
        for stamp, time_s, value in series:
            count += 1
            if findings := add(time_s, value):
                found += [(stamp, time_s, finding) for finding in findings]
            if plot:
                samples.extend((time_s, value))
    except UnicodeError:
        return {"file": str(source), "error": "it is not in this encoding; save it as UTF-8, or give --encoding"}
    except (Unreadable, OSError, LookupError, csv.Error) as error:
        return {"file": str(source), "error": str(error)}
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("w", encoding="utf-8", newline="") as stream:
        rows = csv.writer(stream, lineterminator="\n")
        rows.writerow(COLUMNS)
        for stamp, time_s, (kind, began_s, value, expected, noise, notify) in found:
            rows.writerow((stamp, kind, str(notify).lower(), value, expected, noise, round(time_s - began_s, 3)))
    if plot and count:
        target.with_suffix(".png").write_bytes(_picture(source.name, samples, found))
    kinds, told = Counter(finding.kind for *_, finding in found), sum(finding.notify for *_, finding in found)
    return {"file": str(source), "rows": count, "skipped": series.skipped, "anomalies": kinds, "notify": told}


def _line(result: dict[str, Any]) -> str:
    kinds = ", ".join(f"{count} {kind}" for kind, count in result["anomalies"].items())
    skipped = f" ({result['skipped']:,} more had no number)" if result["skipped"] else ""
    found = f"{kinds}; a person would be told of {result['notify']}" if kinds else "no anomaly"
    return f"{result['file']}: {result['rows']:,} rows{skipped}; {found}"


def _picture(title: str, samples: "array[float]", found: list[tuple[str, float, "Finding"]]) -> bytes:
    import numpy as np

    from sava.core.reply import Plot, Series
    from sava.ui.plots import render

    points = np.frombuffer(samples).reshape(-1, 2)
    # Each stretch's lowest and highest, so that no spike is thinned away.
    stretches = np.array_split(points, min(PLOT_BINS, len(points)))
    x, y = np.concatenate([part[sorted({part[:, 1].argmin(), part[:, 1].argmax()})] for part in stretches]).T
    series = [Series(label="value", x=tuple(x), y=tuple(y), style="step")]
    for kind, told in sorted({(finding.kind, finding.notify) for *_, finding in found}):
        marks = [(time_s, f.value) for _, time_s, f in found if (f.kind, f.notify) == (kind, told)]
        times, values = zip(*marks, strict=True)
        series.append(Series(label=f"{kind}, told" if told else kind, x=times, y=values, style="points"))
    return render(Plot(title=title, series=tuple(series), timezone="UTC"))
