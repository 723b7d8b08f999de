"""Practice rooms as child processes. A room has a pipe and a scratch folder, and knows no address or key of ours."""

import asyncio
import itertools
import json
import logging
import os
import shutil
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg

from sava.core.practice import GONE
from sava.core.values import Failed, Refused
from sava.infra.nats_stream import unreachable
from sava.infra.processes import die_with_parent

LONGEST_LINE = 8 * 2**20
logger = logging.getLogger(__name__)


def _subject(id: str) -> str:
    return f"sava.signal.practice.{id}"


class ChildRooms:
    """The process that opened a room passes on calls for it, so that they may come from any other."""

    def __init__(self, client: Client, folder: Path, module: str, settings: str) -> None:
        self._client, self._folder, self._module, self._settings = client, folder, module, settings
        self._hosting: set[asyncio.Task[None]] = set()

    async def open(self, id: str, setup: Mapping[str, Any]) -> None:
        env = {name: value for name, value in os.environ.items() if not name.startswith(("EPICS_", "SAVA_"))}
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", self._module, self._folder / id),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=env | {"OPENBLAS_NUM_THREADS": "1"},
            limit=LONGEST_LINE,
            preexec_fn=die_with_parent,
        )
        assert process.stdin
        process.stdin.write(json.dumps({**setup, "settings": self._settings}).encode() + b"\n")
        listening = asyncio.get_running_loop().create_future()
        self._hosting.add(task := asyncio.create_task(self._host(id, process, listening)))
        task.add_done_callback(self._hosting.discard)
        await asyncio.wait([listening, task], return_when=asyncio.FIRST_COMPLETED)

    async def _host(self, id: str, process: asyncio.subprocess.Process, listening: asyncio.Future[None]) -> None:
        """Callers learn that the room is gone only when its folder is gone too."""
        requests, answers = process.stdin, process.stdout
        assert requests and answers
        waiting, numbers, subscription = dict[int, Msg](), itertools.count(), None

        async def pass_call(message: Msg) -> None:
            waiting[number := next(numbers)] = message
            if not message.data:  # asked to close
                answering.cancel()
                return
            with suppress(OSError, RuntimeError):  # it has just died
                requests.write(b"%d %s\n" % (number, message.data))

        async def pass_answers() -> None:
            async for line in answers:
                if not line.endswith(b"\n"):  # it died as it wrote
                    return
                number, _, answer = line.partition(b" ")
                with suppress(nats.errors.Error):
                    await waiting.pop(int(number)).respond(answer)

        answering = asyncio.create_task(pass_answers())
        try:
            subscription = await self._client.subscribe(_subject(id), cb=pass_call)
            listening.set_result(None)
            await answering
        except Exception:
            logger.exception("practice %s broke", id)
        finally:
            answering.cancel()
            await asyncio.shield(self._end(id, process))
            with suppress(nats.errors.Error):
                if subscription:
                    await subscription.drain()  # a call that is on its way must get an answer too
                for message in waiting.values():
                    await message.respond(b"")

    async def _end(self, id: str, process: asyncio.subprocess.Process) -> None:
        with suppress(ProcessLookupError, TimeoutError):
            process.terminate()
            await asyncio.wait_for(process.wait(), 2)
        with suppress(ProcessLookupError):
            process.kill()
        # A room that was killed has not ended its group, and a worker in it would make the folder again.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
        await asyncio.to_thread(shutil.rmtree, self._folder / id, ignore_errors=True)

    async def _request(self, id: str, body: bytes, timeout_s: float) -> bytes:
        """Empty if there is no such room."""
        with unreachable(self._client):
            try:
                return (await self._client.request(_subject(id), body, timeout_s)).data
            except nats.errors.NoRespondersError:
                return b""
            except nats.errors.TimeoutError:
                en, ru = "The practice's twin does not answer.", "Двойник тренировки не отвечает."
                raise Failed("practice_silent", en=en, ru=ru) from None

    async def call(self, id: str, verb: str, timeout_s: float, **args: Any) -> Any:
        if not (body := await self._request(id, json.dumps({"verb": verb, "args": args}).encode(), timeout_s)):
            raise Failed(GONE, en="The practice's twin has stopped.", ru="Двойник тренировки остановился.")
        answer = json.loads(body)
        if "problem" in answer:
            raise Refused(**answer["problem"])
        return answer["result"]

    async def close(self, id: str) -> None:
        with suppress(Failed):  # a room that nobody calls ends by itself
            await self._request(id, b"", 10)

    async def close_own(self) -> None:
        for task in self._hosting:
            _ = task.cancelling() or task.cancel()
        await asyncio.gather(*self._hosting, return_exceptions=True)
