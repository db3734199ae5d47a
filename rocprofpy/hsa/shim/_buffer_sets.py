"""Lays out a group of counters in the target's memory, once for each dispatch that may be in flight."""

import ctypes
from array import array
from collections.abc import Sequence
from functools import lru_cache

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.pyhsa._messages import group_addresses_t, group_sizes_t, set_packets_t
from rocprofpy.hsa.shim._packet_builder import (
    BUFFER_OFFSET,
    UNPLACED_OUTPUT,
    BlockEvent,
    PacketBuilder,
    on_every_instance,
    point_packet,
)
from rocprofpy.hsa.shim._pm4 import address_fields
from rocprofpy.hsa.shim._sample_layout import lay_out

_ALIGNMENT = 256
_FEWEST_SETS, _MOST_SETS = 4, 64

_Field = tuple[int, int, int]  # its offset, the place that it points at, and its unit in bytes


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT


class BufferSets:
    """The output address is part of the commands, so each set needs its own copy of them."""

    def __init__(
        self,
        builder: PacketBuilder,
        gpu: Node,
        counters: Sequence[BlockEvent],
        device_wide: bool,
        budget: int,
    ) -> None:
        events = on_every_instance(builder, counters)
        streams = builder.streams(events, UNPLACED_OUTPUT)
        self.output_bytes = streams.output_bytes
        self.layouts = lay_out(counters, builder.samples(events), gpu.engines_per_xcc, gpu.arrays_per_engine)
        in_order = streams.start, streams.stop, *((streams.read, streams.enable) if device_wide else ())
        if not all(in_order):
            raise RocprofpyError("this aqlprofile cannot read counters without stopping them.")

        # One set, and the fields of its packets and its commands in which the others differ.
        packets, self._commands = [], b""
        self._packet_fields: list[_Field] = []
        self._command_fields: list[_Field] = []
        for stream in in_order:
            start = len(self._commands)
            packets.append(point_packet(streams.packet, start, len(stream)))
            self._packet_fields.append(
                (len(packets[1:]) * ctypes.sizeof(packets[0]) + BUFFER_OFFSET, start, 1)
            )
            if stream is not streams.start:
                fields = address_fields(stream, UNPLACED_OUTPUT, streams.output_bytes)
                self._command_fields += [(start + offset, place, unit) for offset, place, unit in fields]
            self._commands += stream.ljust(_aligned(len(stream)), b"\0")
        self._packets = bytes(set_packets_t(*packets))
        affordable = budget // (len(self._commands) + _aligned(self.output_bytes))
        self._count = 1 if device_wide else min(max(affordable, _FEWEST_SETS), _MOST_SETS)

    def sizes(self, group: int) -> group_sizes_t:
        strides = len(self._commands), _aligned(self.output_bytes)
        return group_sizes_t(group, self._count, *strides, self.output_bytes)

    def build(self, addresses: group_addresses_t) -> bytes:
        """Each set's packets, then the commands that they point at."""
        return _built(self, addresses.commands, addresses.outputs)

    def _build(self, commands: int, outputs: int) -> bytes:
        packets = self._repeated(self._packets, self._packet_fields, commands, len(self._commands))
        stride = _aligned(self.output_bytes)
        return b"".join([packets, self._repeated(self._commands, self._command_fields, outputs, stride)])

    def _repeated(self, one: bytes, fields: Sequence[_Field], first: int, stride: int) -> bytearray:
        """A copy for each set, with its fields pointing into the memory that starts at `first`."""
        copies = bytearray(one) * self._count
        views = memoryview(copies).cast("Q"), memoryview(copies)[4:-4].cast("Q")  # fields are aligned to 4
        for offset, place, unit in fields:
            start, step = (first + place) // unit, stride // unit
            values = array("Q", range(start, start + self._count * step, step))
            views[offset % 8 // 4][offset // 8 :: len(one) // 8] = values
        return copies


_built = lru_cache(maxsize=16)(BufferSets._build)  # the next session tends to get the same memory
