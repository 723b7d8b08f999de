"""Starting a room, answering its pipe, and ending it. Nothing in it is kept, so it never stops in order."""

import asyncio
import json
import logging
import os
import signal
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, BinaryIO

from sava.infra.home import Home, write_private
from sava.infra.processes import Child, free_port

FORGOTTEN_S = 120  # the trainer calls every second, for as long as it knows of the room
Answer = Callable[[str, dict[str, Any]], Awaitable[Any]]
children: list[Child] = []


def _end(*_: object) -> None:
    """The folder is removed next, so nothing may be left to write to it."""
    for child in children:
        child.process.kill()
    os.killpg(os.getpid(), signal.SIGKILL)  # with it, a worker that is still loading


def main() -> None:
    os.setpgid(0, 0)  # out of Ctrl-C's reach
    signal.signal(signal.SIGTERM, _end)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # Byte by byte, so that no call behind the first line stays in a buffer.
    setup = json.loads(os.fdopen(0, "rb", buffering=0, closefd=False).readline())
    home, port = Home(Path(sys.argv[1])), free_port()
    logging.basicConfig(format=f"%(asctime)s %(levelname)s practice {home.path.name} %(name)s %(message)s")
    home.save(autosave := home.folder("data") / "twin.json", {"seed": setup["seed"], "setpoints": setup["setpoints"]})
    write_private(home.settings, setup["settings"])
    options = "--port", port, "--seed", setup["seed"], "--autosave", autosave
    # The twin starts first, and loads while we do.
    children.append(Child("twin", [sys.executable, "-P", "-m", "sava.digital_twin", *options], home.folder("logs")))
    import uvloop

    uvloop.run(_run(home, setup, port, answers))


async def _run(home: Home, setup: dict[str, Any], twin_port: int, answers: BinaryIO) -> None:
    try:
        await _serve(await _start(_kept := AsyncExitStack(), home, setup, twin_port), answers)
    except Exception:
        logging.exception("it broke")
    _end()


async def _start(stack: AsyncExitStack, home: Home, setup: dict[str, Any], twin_port: int) -> Answer:
    from sava.infra.nats_stream import create_stream
    from sava.services.agent import AGENTS
    from sava.services.runner import Runner
    from sava.ui.gateway import Gateway
    from sava.wiring.assembly import discover, load_settings, open_site
    from sava.wiring.first_start import furnish
    from sava.wiring.local_nats import as_admin, start_nats
    from sava.wiring.room.desk import Desk

    children.append(start_nats(home, port := free_port()))
    home.save(home.installation, {"machine": "practice", "epics": [f"127.0.0.1:{twin_port}"], "ports": {"nats": port}})
    registry = discover(plugins=False)  # a site's own code may know other ways to its machine
    await children[1].listening(port)
    async with as_admin(home, port) as admin:
        await create_stream(admin)
    site = await stack.enter_async_context(open_site(home, registry, load_settings(home), alone=True))
    await furnish(site, setup["trainee"])
    desk = Desk(await stack.enter_async_context(Gateway(site).running()), setup["trainee"])
    await children[0].listening(twin_port)
    await desk.upset(setup["faults"])
    for agent in AGENTS.values():
        await stack.enter_async_context(Runner(agent, site).running())
    for pid in (0, children[0].process.pid):  # from now on, the real installation comes first
        os.setpriority(os.PRIO_PROCESS, pid, max(5, os.getpriority(os.PRIO_PROCESS, pid)))
    return desk.answer


async def _serve(answer: Answer, answers: BinaryIO) -> None:
    from pydantic_core import to_json

    calls, tasks, called_s = asyncio.StreamReader(limit=2**24), set[asyncio.Task[None]](), time.monotonic()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(calls), sys.stdin)

    async def serve(number: bytes, call: dict[str, Any]) -> None:
        body = to_json(await answer(call["verb"], call["args"]), round_trip=True)
        answers.write(b"%s %s\n" % (number, body))
        answers.flush()

    async def listen() -> None:
        nonlocal called_s
        async for line in calls:
            called_s, (number, _, body) = time.monotonic(), line.partition(b" ")
            tasks.add(task := asyncio.create_task(serve(number, json.loads(body))))
            task.add_done_callback(tasks.discard)

    listening = asyncio.create_task(listen())
    # A twin that came back would have lost its faults, so the room ends with it.
    while time.monotonic() < called_s + FORGOTTEN_S and all(child.process.poll() is None for child in children):
        if (await asyncio.wait([listening], timeout=0.2))[0]:
            return


if __name__ == "__main__":
    main()
