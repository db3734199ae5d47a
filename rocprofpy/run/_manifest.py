"""What a capture says of its run, before anything has been recorded."""

import os
import time
from collections.abc import Sequence

from rocprofpy.binaries._names import as_text
from rocprofpy.capture import _format
from rocprofpy.hsa.pyhsa._records import CAPTURE_VERSION
from rocprofpy.run._machine import Machine
from rocprofpy.run._placeholders import rank_and_size
from rocprofpy.run._schedule import Schedule


def make_manifest(command: Sequence[str], machine: Machine, schedule: Schedule) -> _format.Manifest:
    system, place = os.uname(), rank_and_size(machine.environment)
    device_wide = schedule.poll_interval_ns is not None
    return _format.Manifest(
        magic=_format.MAGIC,
        version=CAPTURE_VERSION,
        command=[as_text(os.fsencode(word)) for word in command],
        device=machine.kind,
        host={
            "system_name": system.sysname,
            "hostname": system.nodename,
            "release": system.release,
            "version": system.version,
            "hardware_name": system.machine,
        },
        boot_time_ns=time.time_ns() - time.clock_gettime_ns(time.CLOCK_BOOTTIME),
        rank=place[0] if place else None,
        kernel_trace=schedule.tracing.kernels,
        traces=schedule.tracing.kinds,
        functions=schedule.tracing.functions,
        serialized=schedule.serialize,
        counters=[] if device_wide else list(schedule.names),
        device_counters=list(schedule.names) if device_wide else [],
        architectures=schedule.architectures,
        passes=len(schedule.passes),
        exit_statuses=[],
        warnings=[],
    )
