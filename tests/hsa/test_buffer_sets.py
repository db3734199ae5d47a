"""Buffer sets are copies of one, and each has to equal what the builder gives for its own address."""

import ctypes
from types import SimpleNamespace

import pytest

from rocprofpy.hsa.pyhsa._messages import group_addresses_t, set_packets_t
from rocprofpy.hsa.shim._buffer_sets import BufferSets
from rocprofpy.hsa.shim._gfx9_builder import Gfx9Builder
from rocprofpy.hsa.shim._packet_builder import BlockEvent, on_every_instance, packet_buffer

COUNTERS = [BlockEvent("SQ", 4), BlockEvent("TCC", 17), BlockEvent("TA", 15)]
COMMANDS, OUTPUTS = 0x7A12_FFFF_0000, 0x7AFF_FFFF_F000  # both cross a multiple of 4 GiB


@pytest.mark.parametrize("device_wide", [False, True])
@pytest.mark.parametrize(("architecture", "xccs", "engines"), [("gfx90a", 1, 8), ("gfx942", 8, 4)])
def test_each_set_has_the_streams_for_its_own_output(architecture, xccs, engines, device_wide):
    builder = Gfx9Builder(architecture, xccs, engines)
    gpu = SimpleNamespace(engines_per_xcc=engines, arrays_per_engine=1)
    sets = BufferSets(builder, gpu, COUNTERS, device_wide, 1 << 20)
    sizes, built = sets.sizes(0), sets.build(group_addresses_t(0, COMMANDS, OUTPUTS))
    packets = (set_packets_t * sizes.set_count).from_buffer_copy(built)
    commands = built[ctypes.sizeof(packets) :]
    assert len(commands) == sizes.set_count * sizes.command_stride
    assert (sizes.set_count == 1) == device_wide
    for index, own in enumerate(packets):
        expected = builder.streams(
            on_every_instance(builder, COUNTERS), OUTPUTS + index * sizes.output_stride
        )
        for name in ("start", "stop", "read", "enable")[: 4 if device_wide else 2]:
            address, size = packet_buffer(bytes(getattr(own, name)))
            assert commands[address - COMMANDS :][:size] == getattr(expected, name)
