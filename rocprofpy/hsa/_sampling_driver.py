"""Asks the kernel driver how it can sample each GPU, without starting a runtime.

The question is put by a child process, which sees the driver as the program will. This file is its script.
"""

import ctypes
import errno
import fcntl
import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_FIRST_INTERFACE = (1, 16)
_GET_VERSION, _PC_SAMPLE = 0x80084B01, 0xC0204B85
_MOST_OFFERS = 16
_METHODS = {1: "host_trap", 2: "stochastic"}
_POWER_OF_TWO = 1


class Offer(NamedTuple):
    method: str
    shortest: int
    longest: int
    needs_power_of_two: bool
    in_use: int  # the interval at which another process samples, or zero


class DriverAnswer(NamedTuple):
    error: int  # an errno, or zero
    revision: tuple[int, int] = (0, 0)
    offers: Sequence[Offer] = ()


class _Info(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint64) for name in ("interval", "shortest", "longest", "flags")),
        *((name, ctypes.c_uint32) for name in ("method", "unit")),
    )


class _Arguments(ctypes.Structure):
    _fields_ = (
        ("infos", ctypes.POINTER(_Info)),
        *((name, ctypes.c_uint32) for name in ("count", "op", "gpu_id", "trace_id", "flags", "revision")),
    )


def ask_driver(gpu_ids: Sequence[int], environment: Mapping[str, str]) -> list[DriverAnswer]:
    import subprocess  # which the child need not wait for

    command = [sys.executable, "-I", "-S", __file__, *map(str, gpu_ids)]
    ended = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    if ended.returncode:
        return [DriverAnswer(errno.EIO) for _ in gpu_ids]
    return [
        DriverAnswer(error, tuple(revision), [Offer(*offer) for offer in offers])
        for error, revision, offers in json.loads(ended.stdout.splitlines()[-1])
    ]


def _query(gpu_id: int) -> DriverAnswer:
    version, infos = (ctypes.c_uint32 * 2)(), (_Info * _MOST_OFFERS)()
    arguments = _Arguments(infos, _MOST_OFFERS, gpu_id=gpu_id)
    try:
        driver = os.open("/dev/kfd", os.O_RDWR)
        fcntl.ioctl(driver, _GET_VERSION, version)
        if tuple(version) < _FIRST_INTERFACE:
            return DriverAnswer(errno.ENOTTY)
        fcntl.ioctl(driver, _PC_SAMPLE, arguments)
    except OSError as error:
        return DriverAnswer(error.errno or errno.EIO)
    offers = [
        Offer(_METHODS[own.method], own.shortest, own.longest, bool(own.flags & _POWER_OF_TWO), own.interval)
        for own in infos[: arguments.count]
        if own.method in _METHODS
    ]
    return DriverAnswer(0, divmod(arguments.revision, 1 << 16), offers)


if __name__ == "__main__":
    print(json.dumps([_query(int(word)) for word in sys.argv[1:]]))
