"""`sava`, but killed once, just before or after the append that the file `crash` in its home names."""

import os
import signal
import sys

from sava.__main__ import main
from sava.infra.nats_log import NatsLog
from sava.ui.terminal.client import home_path

append, plan = NatsLog.append, home_path() / "crash"


def reach(side, event):
    if plan.exists() and plan.read_text() == f"{side} {getattr(event, 'kind', type(event).__name__)}":
        plan.unlink()
        os.kill(os.getpid(), signal.SIGKILL)


async def crashing_append(self, event, *args, **options):
    reach("before", event)
    record = await append(self, event, *args, **options)
    reach("after", event)
    return record


NatsLog.append = crashing_append
sys.exit(main())
