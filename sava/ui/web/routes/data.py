"""The researchers' data: pages of JSON, and whole files."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Annotated, Any, Literal

from litestar import get
from litestar.exceptions import ValidationException
from litestar.params import Parameter
from litestar.response import Stream

from sava.commands import samples
from sava.core.datasets import MEDIA_TYPES, Batch, Dataset, Format, encoded
from sava.core.facility import FACILITY, About
from sava.core.people import Role
from sava.core.values import Value
from sava.projections.published import PUBLISHED
from sava.projections.selection import Selection, columns_of
from sava.projections.views import Views
from sava.ui.web.access import Caller, site_of

Time = Annotated[str, Parameter(max_length=40, description="ISO 8601; without an offset, the facility's time.")]
TYPES = {int: "integer", float: "number", str: "text", datetime: "time"}


class Page(Value):
    rows: list[dict[str, Any]]
    next: int | None  # the `after` of the next page


async def _range(request: Caller, *times: str) -> list[datetime | None]:
    zone = (await site_of(request).state(FACILITY))[About].timezone
    try:
        read = [datetime.fromisoformat(time) if time else None for time in times]
    except ValueError:
        raise ValidationException("Write a time as 2026-03-11, 2026-03-11T14:00 or 2026-03-11T14:00Z.") from None
    start, end = (time and time.replace(tzinfo=time.tzinfo or zone) for time in read)
    if any(not 1971 <= time.year < 9000 for time in read if time) or (start and end and start >= end):
        raise ValidationException("The range must end after it starts, within the years 1971 to 8999.")
    return [start, end]


def _filters(request: Caller, *own: str) -> dict[str, list[str]]:
    return {name: given for name, given in request.query_params.dict().items() if name not in ("start", "end", *own)}


@get("/api/data", role=Role.OBSERVER)
async def datasets() -> dict[str, dict[str, str]]:
    """Each dataset's columns and their types."""
    return {name: {column: TYPES[kind] for column, kind in columns_of(name).items()} for name in PUBLISHED}


@get("/api/data/{dataset:str}", role=Role.OBSERVER)
async def page(
    request: Caller,
    dataset: Dataset,
    start: Time = "",
    end: Time = "",
    after: Annotated[int, Parameter(ge=0, le=2**62, description="The `next` of the page before.")] = 0,
    limit: Annotated[int, Parameter(ge=1, le=10_000)] = 1000,
) -> Page:
    """Rows in the order of `id`. Any other parameter filters by the column of its name; `*` stands for any text."""
    since, until = await _range(request, start, end)
    chosen = Selection(dataset, since, until, _filters(request, "after", "limit"))
    rows = await (await site_of(request).port(Views)).query(lambda db: chosen.page(db, after, limit + 1))
    shown = [dict(zip(chosen.columns, row, strict=True)) for row in rows[:limit]]
    return Page(rows=shown, next=rows[limit - 1][0] if len(rows) > limit else None)


@get("/api/export/{dataset:str}", role=Role.OBSERVER, media_type="application/octet-stream")
async def export(
    request: Caller, dataset: Literal[Dataset, "samples"], start: Time = "", end: Time = "", format: Format = "csv"
) -> Stream:
    """All the rows as one file, with the same filters. `samples` is history, and takes `pv` once for each channel."""
    site, (since, until), filters = site_of(request), await _range(request, start, end), _filters(request, "format")
    batches: AsyncIterator[Batch]
    if dataset == "samples":
        if filters.keys() - {"pv"}:
            raise ValidationException("Samples are chosen only by pv, start and end.")
        columns, batches = samples.COLUMNS, await samples.samples(site, filters.get("pv", ()), since, until)
    else:
        chosen = Selection(dataset, since, until, filters)
        columns, batches = chosen.columns, await chosen.batches(await site.port(Views))
    headers = {"Content-Disposition": f'attachment; filename="{dataset}.{format}"', "X-Content-Type-Options": "nosniff"}
    return Stream(encoded(format, columns, batches), media_type=MEDIA_TYPES[format], headers=headers)


routes = [datasets, page, export]
