"""What a capture says of its run, before anything has been recorded."""

import os
import time
from collections.abc import Sequence

from rocprofpy.binaries._names import as_text
from rocprofpy.capture import _format
from rocprofpy.capture._ranks import place_in
from rocprofpy.hsa.pyhsa._records import CAPTURE_VERSION
from rocprofpy.run._machine import Machine
from rocprofpy.run._plan import Plan


def make_manifest(command: Sequence[str], machine: Machine, plan: Plan) -> _format.Manifest:
    system, place = os.uname(), place_in(machine.environment)
    request = plan.request
    device_wide = request.poll_interval_ns is not None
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
        rank=place["rank"] if place else None,
        job_size=place["size"] if place else None,
        kernel_trace=request.tracing.kernels,
        traces=list(request.tracing.kinds),
        implied_traces=list(request.tracing.implied_kinds),
        domains=sorted(request.tracing.domains),
        functions=request.tracing.functions,
        signatures=request.tracing.signatures,
        serialized=request.serialize,
        counters=[] if device_wide else list(plan.names),
        named_counters=[] if device_wide else list(plan.named),
        device_counters=list(plan.names) if device_wide else [],
        architectures=plan.architectures,
        passes=len(plan.passes),
        exit_statuses=[],
        warnings=[],
    )
