"""`sava`, but the process is killed, or frozen, at the point of a write that CRASH names."""

import os
import signal
import sys

from sava.__main__ import main
from sava.infra.channel_access import ChannelWriter
from sava.infra.nats_log import NatsLog

POINT, _, SIGNAL = os.environ["CRASH"].partition(":")
put, append = ChannelWriter.put, NatsLog.append


def reach(point):
    if point == POINT:
        os.kill(os.getpid(), signal.Signals[SIGNAL or "SIGKILL"])


async def crashing_put(*args):
    reach("before_put")
    status = await put(*args)
    reach("after_put")
    return status


async def crashing_append(self, event, *args, **options):
    record = await append(self, event, *args, **options)
    reach(type(event).__name__)
    return record


ChannelWriter.put, NatsLog.append = crashing_put, crashing_append
sys.exit(main())
