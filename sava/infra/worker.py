"""An object that lives in a child process of low priority, started at its first call."""

import asyncio
import importlib
import os
import pickle
import sys
from contextlib import suppress
from typing import Any

from sava.core.values import Failed, Refused, Trouble
from sava.infra.processes import die_with_parent

SIZE_BYTES = 8


def _framed(message: object) -> bytes:
    body = pickle.dumps(message)
    return len(body).to_bytes(SIZE_BYTES) + body


class Worker:
    """`factory` is "module:Class". Calls are served one at a time; after `idle_s` without one, the process ends."""

    def __init__(self, factory: str, *args: object, nice: int = 10, idle_s: float | None = None) -> None:
        self._factory, self._args, self._nice, self._idle_s = factory, args, nice, idle_s
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None
        self._closed = False

    async def call(self, method: str, *args: object, timeout_s: float | None = None) -> Any:
        """Raises what the method refused or failed with; `Failed` too if the process dies or outlasts the timeout."""
        # A caller that gives up must not leave its answer in the pipe for the next one.
        exchange = asyncio.create_task(self._exchange((method, args), timeout_s))
        exchange.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(exchange)

    async def _exchange(self, request: object, timeout_s: float | None) -> Any:
        async with self._turn:
            if self._timer:
                self._timer.cancel()
            try:
                async with asyncio.timeout(timeout_s):
                    process = await self._started()
                    assert process.stdin and process.stdout
                    process.stdin.write(_framed(request))
                    size = int.from_bytes(await process.stdout.readexactly(SIZE_BYTES))
                    kind, result = pickle.loads(await process.stdout.readexactly(size))
            except (OSError, EOFError) as error:
                self._end()
                if isinstance(error, TimeoutError):
                    raise Failed("worker_stopped", en="it took too long", ru="это заняло слишком долго") from None
                raise Failed("worker_stopped", en="its process crashed", ru="процесс аварийно завершился") from None
            if self._idle_s is not None:
                self._timer = asyncio.get_running_loop().call_later(self._idle_s, self._end)
        if kind:
            raise kind(result.code, en=result.en, ru=result.ru)
        return result

    async def _started(self) -> asyncio.subprocess.Process:
        if self._closed:
            raise EOFError
        if self._process is None or self._process.returncode is not None:
            command = sys.executable, "-P", "-m", __name__, str(self._nice), str(os.getpid())
            pipe, env = asyncio.subprocess.PIPE, os.environ | {"OPENBLAS_NUM_THREADS": "1"}
            self._process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, env=env)
            assert self._process.stdin
            self._process.stdin.write(_framed((self._factory, self._args)))
        return self._process

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()

    def close(self) -> None:
        self._closed = True
        self._end()


def _serve() -> None:
    die_with_parent()
    if os.getppid() != int(sys.argv[2]):  # it died while we were loading
        return
    os.setpgid(0, 0)  # out of Ctrl-C's reach; in a session of its own, Linux would ignore its niceness
    os.nice(int(sys.argv[1]))
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints stays out of the answers

    def receive() -> Any:
        size = sys.stdin.buffer.read(SIZE_BYTES) or sys.exit()
        return pickle.loads(sys.stdin.buffer.read(int.from_bytes(size)))

    (factory, arguments), served = receive(), None
    module, name = factory.split(":")
    while True:
        method, args = receive()
        answer: tuple[type[Trouble] | None, object]
        try:
            served = served or getattr(importlib.import_module(module), name)(*arguments)
            answer = None, getattr(served, method)(*args)
        except Trouble as trouble:
            answer = Refused if isinstance(trouble, Refused) else Failed, trouble.problem
        answers.write(_framed(answer))
        answers.flush()


if __name__ == "__main__":
    _serve()
