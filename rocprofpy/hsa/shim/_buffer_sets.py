"""Lays out a group of counters in the target's memory, once for each dispatch that may be in flight."""

from collections.abc import Sequence

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.pyhsa._messages import group_addresses_t, group_sizes_t, set_packets_t
from rocprofpy.hsa.shim._packet_builder import (
    UNPLACED_OUTPUT,
    BlockEvent,
    CounterStreams,
    PacketBuilder,
    on_every_instance,
    point_packet,
)
from rocprofpy.hsa.shim._sample_layout import lay_out

_ALIGNMENT = 256
_MEMORY_BUDGET = 1 << 20
_FEWEST_SETS, _MOST_SETS = 4, 64


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT


class BufferSets:
    """The output address is part of the commands, so each set needs its own copy of them."""

    def __init__(
        self, group: int, builder: PacketBuilder, gpu: Node, counters: Sequence[BlockEvent], device_wide: bool
    ) -> None:
        self._builder = builder
        self._device_wide = device_wide
        self._events = on_every_instance(builder, counters)
        streams = builder.streams(self._events, UNPLACED_OUTPUT)
        self.layouts = lay_out(
            counters, builder.samples(self._events), gpu.engines_per_xcc, gpu.arrays_per_engine
        )
        if not all(self._in_order(streams)):
            raise RocprofpyError("this aqlprofile cannot read counters without stopping them.")
        command_stride = sum(_aligned(len(stream)) for stream in self._in_order(streams))
        output_stride = _aligned(streams.output_bytes)
        affordable = _MEMORY_BUDGET // (command_stride + output_stride)
        set_count = 1 if device_wide else min(max(affordable, _FEWEST_SETS), _MOST_SETS)
        self.sizes = group_sizes_t(group, set_count, command_stride, output_stride, streams.output_bytes)

    def build(self, addresses: group_addresses_t) -> bytes:
        """Each set's packets, then the commands that they point at."""
        packets, commands = bytearray(), bytearray()
        for index in range(self.sizes.set_count):
            streams = self._builder.streams(
                self._events, addresses.outputs + index * self.sizes.output_stride
            )
            pointed = []
            for stream in self._in_order(streams):
                pointed.append(point_packet(streams.packet, addresses.commands + len(commands), len(stream)))
                commands += stream.ljust(_aligned(len(stream)), b"\0")
            packets += bytes(set_packets_t(*pointed))
        return bytes(packets + commands)

    def _in_order(self, streams: CounterStreams) -> tuple[bytes, ...]:
        """In the order of set_packets_t."""
        apart = (streams.read, streams.enable) if self._device_wide else ()
        return streams.start, streams.stop, *apart
