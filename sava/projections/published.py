"""The data that outsiders rely on, the same in SQL, the API and exports.

The tables behind it change freely. Here a column is only ever added, and at the end: PostgreSQL can replace a view in
no other way without dropping what researchers have built on it.
"""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Double, Select, case, func, select, text, type_coerce
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from sava.core.datasets import Dataset
from sava.projections.alarms import alarms
from sava.projections.incidents import events, incidents
from sava.projections.logbook import entries
from sava.projections.scans import scan_points
from sava.projections.setpoints import setpoints
from sava.projections.shift import refusals
from sava.projections.tables import Words

SCHEMA = "sava_research"


class _Json(FunctionElement[Any]):
    """A plain value out of a JSON column, which each database spells in its own way."""

    inherit_cache = True
    sql: dict[str, str]


@compiles(_Json)
def _spell(element: _Json, compiler: SQLCompiler, **options: Any) -> str:
    parts = (compiler.process(part, **options | {"literal_binds": True}) for part in element.clauses)
    return element.sql[compiler.dialect.name].format(*parts)


class _Joined(_Json):
    inherit_cache, type = True, Words()
    sql = {
        "sqlite": "(SELECT group_concat(value, ', ') FROM json_each({0}))",
        "postgresql": "(SELECT string_agg(value, ', ') FROM json_array_elements_text({0}))",
    }


class _Channels(_Json):
    inherit_cache, type = True, Words()
    sql = {
        "sqlite": "(SELECT group_concat(json_extract(value, '$.pv'), ', ') FROM json_each({0}))",
        "postgresql": "(SELECT string_agg(value ->> 'pv', ', ') FROM json_array_elements({0}))",
    }


class _Number(_Json):
    inherit_cache, type = True, Double[float]()
    sql = {
        "sqlite": "CASE WHEN json_type({0}, '$[{1}]') IN ('integer', 'real') THEN json_extract({0}, '$[{1}]') + .0 END",
        "postgresql": "CASE WHEN json_typeof({0} -> {1}) = 'number' THEN ({0} ->> {1})::float8 END",
    }


class _State(_Json):
    inherit_cache, type = True, Words()
    sql = {
        "sqlite": "CASE WHEN json_type({0}, '$[{1}]') = 'text' THEN json_extract({0}, '$[{1}]') END",
        "postgresql": "CASE WHEN json_typeof({0} -> {1}) = 'string' THEN {0} ->> {1} END",
    }


def _of(table: Any, names: str, **others: ColumnElement[Any]) -> Select[Any]:
    """`names` are all the columns in order; those not in `others` are the table's own."""
    return select(*((others[name] if name in others else table.c[name]).label(name) for name in names.split()))


_SEVERITY = case(dict(enumerate(("anomaly", "minor", "major", "invalid"))), value=alarms.c.severity)
_CHANGE = setpoints.c.change

# Each has `id`, which rises and is the same after a rebuild, the time `at`, and `seq`, the event that it comes from.
PUBLISHED: dict[Dataset, Select[Any]] = {
    "entries": _of(
        entries,
        "id at seq happened_at kind operator subsystem text tags run outcome writes asked_by confirmed_by pvs "
        "reply_to corrects",
        id=entries.c.number,
        tags=_Joined(entries.c.tags),
        confirmed_by=_Joined(entries.c.confirmed_by),
        pvs=_Channels(entries.c.channels),
    ),
    "setpoints": _of(
        setpoints,
        "id at seq pv old_value new_value old_state new_state units source operator run times",
        id=setpoints.c.number,
        old_value=_Number(_CHANGE, text("0")),
        new_value=_Number(_CHANGE, text("1")),
        old_state=_State(_CHANGE, text("0")),
        new_state=_State(_CHANGE, text("1")),
    ),
    "refusals": _of(refusals, "id at seq operator action code text text_ru", id=refusals.c.seq),
    "alarms": _of(
        alarms,
        "id at seq ended_at incident pv kind severity subsystem text text_ru",
        id=alarms.c.number,
        at=alarms.c.began_at,
        severity=type_coerce(_SEVERITY, Words),
    ),
    "incidents": _of(
        incidents,
        "id at seq closed_at pv subsystem title",
        id=incidents.c.number,
        at=incidents.c.opened_at,
        seq=select(func.min(events.c.seq)).where(events.c.number == incidents.c.number).scalar_subquery(),
        pv=incidents.c.first_pv,
    ),
    "scans": _of(
        scan_points,
        "id at seq entry run point scanned setting setting_units pv mean scatter units",
        id=scan_points.c.number,
        entry=select(func.min(entries.c.number)).where(entries.c.run == scan_points.c.run).scalar_subquery(),
    ),
}


def publish(connection: Connection) -> None:
    """Point PostgreSQL's views at the tables on the search path. Grants, and views built on them, stay."""
    connection.exec_driver_sql(f"CREATE SCHEMA IF NOT EXISTS {SCHEMA}")
    for name, query in PUBLISHED.items():
        sql = query.compile(connection, compile_kwargs={"literal_binds": True})
        connection.exec_driver_sql(f"CREATE OR REPLACE VIEW {SCHEMA}.{name} AS {sql}")
