"""Every point of every scan."""

from sqlalchemy import BigInteger, Column, Double, Integer, Table

from sava.core.events import Record
from sava.core.reply import Plot
from sava.core.runs import RunFinished
from sava.projections.tables import Moment, Rows, Words, folds, key, metadata

scan_points = Table(
    "scan_points",
    metadata,
    key("number"),
    Column("seq", BigInteger),
    Column("at", Moment),
    Column("run", Words, index=True),
    Column("point", Integer),
    *(Column(name, Words) for name in ("scanned", "setting_units", "pv", "units")),
    *(Column(name, Double) for name in ("setting", "mean", "scatter")),
)


@folds(RunFinished)
def _scanned(record: Record[RunFinished], rows: Rows) -> None:
    ended = record.event
    scan = ended.reply.data.get("scan")
    # A site's own procedure may use the same key for something else.
    if not (isinstance(scan, dict) and scan.keys() >= {"settings", "mean", "scatter"} and ended.changes):
        return
    units = {one.label: one.units for plot in ended.reply.blocks if isinstance(plot, Plot) for one in plot.series}
    knob = ended.changes[0]
    common = {"seq": record.seq, "at": record.at, "run": ended.run, "scanned": knob.pv, "setting_units": knob.units}
    for pv, means in scan["mean"].items():
        for point, (setting, mean, scatter) in enumerate(
            zip(scan["settings"], means, scan["scatter"][pv], strict=True)
        ):
            measured = {"pv": pv, "units": units.get(pv, ""), "setting": setting, "mean": mean, "scatter": scatter}
            rows.insert(scan_points, number=rows.count("scan_points"), point=point + 1, **common, **measured)
