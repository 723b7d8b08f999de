"""What researchers can take away, and writing it as CSV or Parquet a batch at a time."""

import asyncio
import csv
import io
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, Literal

Dataset = Literal["entries", "setpoints", "refusals", "alarms", "incidents", "scans"]
Format = Literal["csv", "parquet"]
Columns = dict[str, type]  # of int, float, str or datetime
Batch = Sequence[Sequence[Any]]

MEDIA_TYPES: dict[Format, str] = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
BATCH_ROWS = 5000
_writing = ThreadPoolExecutor(1, "exports")  # one thread uses the same memory again for every batch
_FORMULA = tuple("=+-@\t\r\n")


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="microseconds")
    # A spreadsheet would run it.
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA) else value


class _Csv:
    def __init__(self, columns: Columns) -> None:
        self._text = io.StringIO("\ufeff" + ",".join(columns) + "\r\n")  # without the mark Excel garbles Russian
        self._text.seek(0, io.SEEK_END)

    def add(self, batch: Batch) -> bytes:
        csv.writer(self._text).writerows(map(_cell, row) for row in batch)
        return self.close()

    def close(self) -> bytes:
        text, self._text = self._text, io.StringIO()
        return text.getvalue().encode()


class _Parquet:
    def __init__(self, columns: Columns) -> None:
        import pyarrow as arrow
        import pyarrow.parquet

        arrow.set_memory_pool(arrow.system_memory_pool())  # its own keeps megabytes for each thread
        types = {
            int: arrow.int64(),
            float: arrow.float64(),
            str: arrow.string(),
            datetime: arrow.timestamp("us", "UTC"),
        }
        self._schema, self._sink = arrow.schema({name: types[kind] for name, kind in columns.items()}), io.BytesIO()
        self._writer = pyarrow.parquet.ParquetWriter(self._sink, self._schema, compression="zstd")

    def add(self, batch: Batch) -> bytes:
        import pyarrow as arrow

        self._writer.write_batch(arrow.record_batch(list(zip(*batch, strict=True)), schema=self._schema))
        return self._drain()

    def close(self) -> bytes:
        self._writer.close()
        return self._drain()

    def _drain(self) -> bytes:
        content = self._sink.getvalue()
        self._sink.truncate(self._sink.seek(0))  # the writer counts its own offsets
        return content


async def encoded(form: Format, columns: Columns, batches: AsyncIterator[Batch]) -> AsyncIterator[bytes]:
    """The pieces of one file."""
    loop = asyncio.get_running_loop()
    file = await loop.run_in_executor(_writing, lambda: _Csv(columns) if form == "csv" else _Parquet(columns))
    async for batch in batches:
        if batch:
            yield await loop.run_in_executor(_writing, file.add, batch)
    yield file.close()
