"""libca, as pyepics loads it, driven from the event loop.

pyepics's own get and put block, drop the status of a refused put, and answer from a cache. So requests go to libca
directly, and its callbacks, which come on its threads, are handed to the loop.
"""

import asyncio
import ctypes
import itertools
import math
import os
import socket
import struct
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from cffi import FFI
from epics import ca, dbr

from sava.core.channels import Description, Scalar

TYPES = ("string", "short", "float", "enum", "char", "long", "double")
LONGEST_ARRAY = 100_000
VALUE_AND_ALARM = 1 | 4
EPOCH_S: float = dbr.EPICS2UNIX_EPOCH
# What the IOC sent: its value, Unix time and severity.
Raw = tuple[Any, float, int]
# Unix time, the value and the severity of a monitor's update.
Update = tuple[float, float, int]
_TIME_DOUBLE = struct.Struct("=2xhII4xd")
_CONNECTION = ctypes.CFUNCTYPE(None, dbr.connection_args)
# ctypes makes a new thread state for every callback, which is most of an update's cost; cffi keeps one.
_ffi = FFI()
_ffi.cdef("typedef struct { size_t token; void *chid; long type, count; char *dbr; int status; } event_args;")


def _text(raw: bytes) -> str:
    """Channel Access has no encoding, and one site's IOCs mix UTF-8 with Latin-1."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def _address(pointer: Any) -> int:
    return int(_ffi.cast("size_t", pointer))


def _raw(args: Any) -> Raw:
    header, kind = dbr.Map[args.type].from_address(_address(args.dbr)), args.type - dbr.TIME_STRING
    items = (dbr.Map[kind] * args.count).from_address(_address(args.dbr) + dbr.value_offset[args.type])
    values = [_text(item.value) for item in items] if kind == dbr.STRING else items[:]
    if kind == dbr.FLOAT:  # 0.1 is what the IOC means, not 0.10000000149
        values = [float(f"{value:.7g}") for value in values]
    return values, _unix_s(header.stamp.secs, header.stamp.nsec), min(header.severity, 3)


def _update(args: Any) -> Update:
    severity, seconds, nanoseconds, value = _TIME_DOUBLE.unpack(_ffi.buffer(args.dbr, _TIME_DOUBLE.size))
    return _unix_s(seconds, nanoseconds), value, min(severity, 3)


def _unix_s(seconds: int, nanoseconds: int) -> float:
    return seconds + EPOCH_S + nanoseconds * 1e-9 if seconds else math.nan


def _properties(args: Any) -> dict[str, Any]:
    control = dbr.Map[args.type].from_address(_address(args.dbr))
    if args.type == dbr.CTRL_ENUM:
        return {"states": tuple(_text(control.strs[i].value) for i in range(control.no_str))}
    low, high = control.lower_ctrl_limit, control.upper_ctrl_limit
    limited = low < high and math.isfinite(high - low)  # 0 and 0 mean "none"
    return {"units": _text(control.units).strip(), "drive_limits": (low, high) if limited else None}


class Libca:
    """One per process. Its methods never block, and must be called on the loop's thread."""

    def __init__(self, addresses: Sequence[str]) -> None:
        # Discovery stays off: the twin has the real machine's names.
        os.environ.update(EPICS_CA_AUTO_ADDR_LIST="NO", EPICS_CA_ADDR_LIST=" ".join(addresses))
        os.environ.pop("EPICS_CA_NAME_SERVERS", None)
        # libca spawns a caRepeater, which would outlive us, unless that port is taken. We search again ourselves.
        self._no_repeater = socket.socket(type=socket.SOCK_DGRAM)
        self._no_repeater.bind(("127.0.0.1", 0))
        os.environ["EPICS_CA_REPEATER_PORT"] = str(self._no_repeater.getsockname()[1])
        ca.AUTO_CLEANUP = False
        self._ca = ca.initialize_libca()
        # These only queue a request. Keeping the GIL for them saves a thread switch with each reply that arrives.
        self._quick = ctypes.PyDLL(ca.find_libca())
        self._loop = asyncio.get_running_loop()
        self._tokens = itertools.count(1)
        self._waiting: dict[int, tuple[Callable[[Any], Any], Callable[[int, Any], None]]] = {}
        self._on_connection: dict[int, Callable[[bool], None]] = {}
        self._arrived: deque[tuple[Callable[..., None], tuple[Any, ...]]] = deque()
        self._woken = False
        self._connection_callback = _CONNECTION(self._connection_changed)
        self._event_handler = _ffi.callback("void(event_args)", self._event_arrived)
        self._event_callback = ctypes.c_void_p(_address(self._event_handler))

    def close(self) -> None:
        self._ca.ca_context_destroy()
        self._no_repeater.close()

    def flush(self) -> None:
        self._ca.ca_flush_io()

    def open(self, pv: str, on_connection: Callable[[bool], None]) -> Any:
        chid = dbr.chid_t()
        self._ca.ca_create_channel(pv.encode(), self._connection_callback, None, 0, ctypes.byref(chid))
        self._on_connection[chid.value] = on_connection
        return chid

    def clear(self, chid: Any) -> None:
        del self._on_connection[chid.value]
        self._ca.ca_clear_channel(chid)

    def shape(self, chid: Any) -> Description | None:
        """What is known of a channel without asking its IOC; None unless it is connected."""
        kind = ctypes.c_short(self._quick.ca_field_type(chid)).value
        if not 0 <= kind < len(TYPES):
            return None
        count, writable = self._quick.ca_element_count(chid), bool(self._quick.ca_write_access(chid))
        return Description.model_validate({"type": TYPES[kind], "count": count, "writable": writable})

    def get(self, chid: Any, shape: Description, take: Callable[[Raw | None], None]) -> None:
        # A count of 0 asks for as many elements as the array holds now.
        count = 1 if shape.count == 1 else 0 if shape.count <= LONGEST_ARRAY else LONGEST_ARRAY
        self._request(chid, dbr.TIME_STRING + TYPES.index(shape.type), count, _raw, take)

    def get_properties(self, chid: Any, shape: Description, take: Callable[[dict[str, Any] | None], None]) -> None:
        if shape.type == "string":
            take({})
        else:
            self._request(chid, dbr.CTRL_ENUM if shape.type == "enum" else dbr.CTRL_DOUBLE, 1, _properties, take)

    def _request(
        self, chid: Any, kind: int, count: int, parse: Callable[[Any], Any], take: Callable[[Any], None]
    ) -> None:
        token = self._once(parse, lambda _, result: take(result))
        request = ctypes.c_long(kind), ctypes.c_ulong(count), chid, self._event_callback, token
        if self._quick.ca_array_get_callback(*request) != dbr.ECA_NORMAL:
            del self._waiting[token.value]
            take(None)

    def put(self, chid: Any, value: Scalar, take: Callable[[int], None]) -> bool:
        """Whether the put was sent. `take` gets the status of its completion."""
        is_text = isinstance(value, str)
        data = ctypes.create_string_buffer(value.encode(), 40) if isinstance(value, str) else ctypes.c_double(value)
        token = self._once(lambda _: None, lambda status, _: take(status))
        kind, one = ctypes.c_long(dbr.STRING if is_text else dbr.DOUBLE), ctypes.c_ulong(1)
        status = self._ca.ca_array_put_callback(kind, one, chid, ctypes.byref(data), self._event_callback, token)
        if status != dbr.ECA_NORMAL:
            del self._waiting[token.value]
        self.flush()
        return bool(status == dbr.ECA_NORMAL)

    def subscribe(self, chid: Any, take: Callable[[Update], None]) -> Callable[[], None]:
        """Returns the means to end it, which must be used before the channel is cleared."""
        token, evid = next(self._tokens), ctypes.c_void_p()
        self._waiting[token] = _update, lambda _, got: take(got) if got and token in self._waiting else None
        shape = ctypes.c_long(dbr.TIME_DOUBLE), ctypes.c_ulong(1), chid, ctypes.c_long(VALUE_AND_ALARM)
        self._ca.ca_create_subscription(*shape, self._event_callback, ctypes.c_size_t(token), ctypes.byref(evid))

        def end() -> None:
            del self._waiting[token]
            if evid:
                self._ca.ca_clear_subscription(evid)

        return end

    def _once(self, parse: Callable[[Any], Any], take: Callable[[int, Any], None]) -> ctypes.c_size_t:
        token = next(self._tokens)

        def finish(status: int, result: Any) -> None:
            if self._waiting.pop(token, None):
                take(status, result)

        self._waiting[token] = parse, finish
        return ctypes.c_size_t(token)

    def _connection_changed(self, args: Any) -> None:
        self._hand_over(self._tell_connection, args.chid, args.op == dbr.OP_CONN_UP)

    def _tell_connection(self, chid: int, up: bool) -> None:
        if on_connection := self._on_connection.get(chid):
            on_connection(up)

    def _event_arrived(self, args: Any) -> None:
        if waiting := self._waiting.get(args.token):
            parse, take = waiting
            self._hand_over(take, args.status, parse(args) if args.status == dbr.ECA_NORMAL else None)

    def _hand_over(self, take: Callable[..., None], *arguments: Any) -> None:
        self._arrived.append((take, arguments))
        if not self._woken:  # one wake-up serves a whole burst
            self._woken = True
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._drain)

    def _drain(self) -> None:
        self._woken = False
        for _ in range(len(self._arrived)):
            take, arguments = self._arrived.popleft()
            take(*arguments)
        self.flush()
