"""Lays out a group of counters in the target's memory, once for each dispatch that may be in flight."""

import ctypes
from collections.abc import Iterator, Sequence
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


class _Template:
    """Bytes with 64-bit fields that point into memory. Held as one number, a sum moves all of them."""

    def __init__(self, content: bytes, fields: Sequence[_Field]) -> None:
        self.size = len(content)
        at_zero, units = bytearray(content), {unit for _, _, unit in fields}
        ones = {unit: bytearray(self.size) for unit in units}
        for offset, place, unit in fields:
            at_zero[offset : offset + 8] = (place // unit).to_bytes(8, "little")
            ones[unit][offset] = 1
        self._at_zero = int.from_bytes(at_zero, "little")
        self._ones = {unit: int.from_bytes(own, "little") for unit, own in ones.items()}

    def copies(self, first: int, stride: int, count: int) -> Iterator[bytes]:
        """The first points into the memory at `first`, and each other `stride` bytes further."""
        copy, step = self._at_zero + self._shift(first), self._shift(stride)
        for _ in range(count):
            yield copy.to_bytes(self.size, "little")
            copy += step

    def _shift(self, distance: int) -> int:
        return sum(ones * (distance // unit) for unit, ones in self._ones.items())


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
        packets, commands = [], b""
        packet_fields: list[_Field] = []
        command_fields: list[_Field] = []
        for stream in in_order:
            start = len(commands)
            packets.append(point_packet(streams.packet, start, len(stream)))
            packet_fields.append((len(packets[1:]) * ctypes.sizeof(packets[0]) + BUFFER_OFFSET, start, 1))
            if stream is not streams.start:
                fields = address_fields(stream, UNPLACED_OUTPUT, streams.output_bytes)
                command_fields += [(start + offset, place, unit) for offset, place, unit in fields]
            commands += stream.ljust(_aligned(len(stream)), b"\0")
        self._packets = _Template(bytes(set_packets_t(*packets)), packet_fields)
        self._commands = _Template(commands, command_fields)
        affordable = budget // (len(commands) + _aligned(self.output_bytes))
        self._count = 1 if device_wide else min(max(affordable, _FEWEST_SETS), _MOST_SETS)

    def sizes(self, group: int) -> group_sizes_t:
        strides = self._commands.size, _aligned(self.output_bytes)
        return group_sizes_t(group, self._count, *strides, self.output_bytes)

    def build(self, addresses: group_addresses_t) -> bytes:
        """Each set's packets, then the commands that they point at."""
        return _built(self, addresses.commands, addresses.outputs)

    def _build(self, commands: int, outputs: int) -> bytes:
        packets = self._packets.copies(commands, self._commands.size, self._count)
        return b"".join([*packets, *self._commands.copies(outputs, _aligned(self.output_bytes), self._count)])


_built = lru_cache(maxsize=16)(BufferSets._build)  # the next session tends to get the same memory
