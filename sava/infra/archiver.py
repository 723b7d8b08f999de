"""The `History` port on the EPICS Archiver Appliance's JSON retrieval."""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any

import httpx
import numpy as np
from pydantic_core import from_json

from sava.core.channels import Severity
from sava.core.history import GAP, ArchiverSettings, Floats, Trace, require_few
from sava.core.values import Failed

RAW_S = 26 * 3600  # a longer range is left to the archiver to bin, if it has more than BINS samples
BINS = 100_000
AT_ONCE = 8
PIECE_BYTES = 200_000
_DATA = re.compile(rb'"data"\s*:\s*\[')
_META = re.compile(r'"(EGU|ENUM_\d+)"\s*:\s*"(.*?)"\s*[,}]')  # the archiver does not escape these
_SAMPLE = re.compile(rb'.*(,)\s*\{\s*"secs"', re.DOTALL)


class Parser:
    """Takes a reply in pieces, so that a long one never exists as Python objects all at once."""

    def __init__(self, pv: str, binned: bool) -> None:
        self._pv, self._binned, self._rest = pv, binned, b""
        self._meta: dict[str, str] | None = None
        self._texts: dict[str, int] = {}
        self._rows: list[Floats] = []  # time, value, severity, minimum, maximum, count

    def feed(self, piece: bytes) -> int:
        """Returns how many samples it took."""
        self._rest += piece
        if self._meta is None and (data := _DATA.search(self._rest)):
            self._meta = dict(_META.findall(self._rest[: data.start()].decode(errors="replace")))
            self._rest = self._rest[data.end() :]
        if self._meta is None or not (last := _SAMPLE.match(self._rest)):
            return 0
        whole, self._rest = self._rest[: last.start(1)], self._rest[last.end(1) :]
        return self._take(from_json(f"[{whole.decode(errors='replace')}]"))

    def finish(self) -> Trace:
        if self._meta is None:
            if from_json(self._rest) != []:
                raise ValueError("no data list")
            return Trace(self._pv)
        self._take(from_json('[{"data":[' + self._rest.decode(errors="replace"))[0]["data"])
        rows = np.concatenate(self._rows or [np.empty((0, 6))])
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        labels = {int(key[5:]): label for key, label in self._meta.items() if key != "EGU"}
        states = tuple(self._texts) or tuple(labels.get(i, str(i)) for i in range(max(labels, default=-1) + 1))
        time_s, value, severity = rows[:, :3].T.copy()
        bins = rows[:, 3:] if (rows[:, 5] > 1).any() else None
        return Trace(self._pv, time_s, value, severity.astype(np.uint8), self._meta.get("EGU", ""), states, bins)

    def _take(self, samples: list[dict[str, Any]]) -> int:
        rows: list[tuple[float, ...]] = []
        for sample in samples:
            at_s, value = sample["secs"] + sample.get("nanos", 0) * 1e-9, sample.get("val")
            if 0 < (lost_s := float(sample.get("fields", {}).get("cnxlostepsecs", 0))) <= at_s:
                # It is given in whole seconds, so it may seem to precede the last sample that got through.
                before_s = rows[-1][0] if rows else self._rows[-1][-1, 0] if self._rows else 0
                rows.append((min(max(lost_s, before_s), at_s), math.nan, GAP, math.nan, math.nan, 0))
            severity = min(sample.get("severity", 0), Severity.INVALID)
            if self._binned and isinstance(value, list) and len(value) == 5:
                mean, _, low, high, count = value
                if count:
                    rows.append((at_s, mean, severity, low, high, count))
                continue
            if isinstance(value, str):
                value = self._texts.setdefault(value, len(self._texts))
            elif not isinstance(value, int | float):  # left out, or a waveform
                value = math.nan
            rows.append((at_s, value, severity, value, value, 1))
        if rows:
            self._rows.append(np.array(rows, float))
        return len(rows)


def _stamp(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Archiver:
    def __init__(self, client: httpx.AsyncClient, settings: ArchiverSettings) -> None:
        self._client, self._turns = client, asyncio.Semaphore(AT_ONCE)
        self._url = settings.url.rstrip("/").removesuffix("/retrieval") + "/retrieval/data/getData.json"

    @classmethod
    @asynccontextmanager
    async def opened(cls, settings: ArchiverSettings) -> AsyncIterator["Archiver"]:
        # A cluster redirects to the appliance that has the channel.
        async with httpx.AsyncClient(timeout=settings.timeout_s, follow_redirects=True) as client:
            yield cls(client, settings)

    async def read(self, pvs: Sequence[str], start_s: float, end_s: float, step_s: float = 0) -> list[Trace]:
        span, total = {"from": _stamp(start_s), "to": _stamp(end_s)}, 0

        async def fetch(pv: str, operator: str) -> Trace | None:
            nonlocal total
            parser, query = Parser(pv, "optimized" in operator), {"pv": f"{operator}({pv})" if operator else pv} | span
            async with self._turns, self._client.stream("GET", self._url, params=query) as reply:
                if reply.status_code == httpx.codes.NOT_FOUND:
                    return None
                async for piece in reply.raise_for_status().aiter_bytes(PIECE_BYTES):
                    taken = await asyncio.to_thread(parser.feed, piece)
                    require_few(total := total + taken)
            return (await asyncio.to_thread(parser.finish)).between(start_s, end_s)

        async def one(pv: str) -> Trace:
            points = math.ceil((end_s - start_s) / step_s) if step_s else BINS if end_s - start_s > RAW_S else 0
            # An operator that does not suit the channel gets a 404 too.
            trace = await fetch(pv, f"optimized_{points}") if points else None
            trace = await fetch(pv, "") if trace is None else trace
            return Trace(pv, known=False) if trace is None else trace

        tasks = [asyncio.create_task(one(pv)) for pv in pvs]
        try:
            return await asyncio.gather(*tasks)
        except httpx.HTTPStatusError as error:
            code = error.response.status_code
            raise _failed(f"answered with HTTP {code}", f"ответил кодом HTTP {code}") from None
        except httpx.HTTPError as error:
            raise _failed(f"did not answer ({type(error).__name__})", f"не ответил ({type(error).__name__})") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _failed(
                "sent a reply that is cut short or not its JSON", "прислал неполный ответ или не JSON"
            ) from None
        finally:
            for task in tasks:
                task.cancel()


def _failed(en: str, ru: str) -> Failed:
    return Failed(
        "archiver", en=f"The archiver {en}. Check [archiver] url.", ru=f"Архиватор {ru}. Проверьте [archiver] url."
    )
