"""Counting from a queue of its own, while other queues run kernels side by side."""

import os
import subprocess
from collections import defaultdict

import numpy as np
from support.profiler import TIMEOUT
from support.virtual import PROGRAMS

from rocprofpy.hsa.shim._gfx9_builder import Gfx9Builder
from rocprofpy.hsa.shim._packet_builder import BlockEvent, on_every_instance
from rocprofpy.vgpu._counters import simulated_counters
from rocprofpy.vgpu._devices import DEVICES
from rocprofpy.vgpu._launch import virtual_machine

NAMES = ["SQ_WAVES", "SQ_INSTS_VALU", "TA_FLAT_WAVEFRONTS", "TCP_TCC_READ_REQ", "TCC_HIT", "TCC_MISS"]


def readings(gpu):
    """The samples of each reading under its label, and the counter that each sample belongs to."""
    device = DEVICES[gpu.arch]
    builder = Gfx9Builder(gpu.arch, device.xccs, device.shader_engines // device.xccs)
    simulated = simulated_counters(gpu.arch)
    counters = [BlockEvent(*key) for key, row in simulated.items() if row.name in NAMES]
    events = on_every_instance(builder, counters)
    names = [simulated[event.block, event.event].name for event, *_ in builder.samples(events)]
    command = [
        gpu.runtime.hsa_program(PROGRAMS / "device_wide.c"),
        gpu.runtime.code_object(PROGRAMS / "device_wide_kernel.hip"),
        *("count", str(len(names))),
    ]
    with (
        virtual_machine([gpu.arch], os.environ) as machine,
        subprocess.Popen(
            command, env=machine.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as child,
    ):
        program = builder.streams(events, int(child.stdout.readline(), 16))
        streams = [program.enable, program.start, program.read, program.stop]
        sent = b"".join(len(stream).to_bytes(4, "little") + stream for stream in streams)
        output, _ = child.communicate(sent, timeout=TIMEOUT)
    assert child.returncode == 0
    found = defaultdict(list)
    for label, *samples in map(str.split, output.decode().splitlines()):
        found[label].append(np.array(samples, dtype=np.int64))
    return found, np.array(names)


def test_totals_equal_the_sums_of_the_dispatches_in_every_instance(gpu):
    found, names = readings(gpu)
    total = sum(found["alone"])
    assert total[names == "SQ_WAVES"].sum() == 4 * 50
    assert all(total[names == name].any() for name in NAMES)
    assert not found["before"][0].any()
    assert (np.diff([*found["before"], *found["during"], total], axis=0) >= 0).all()
    assert [list(reading) for reading in found["after"]] == [list(total)] * 2

    [not_enabled] = found["not_enabled"]
    assert not not_enabled[names == "SQ_WAVES"].any()
