"""What a builder of counter packets gives the controller."""

import struct
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from rocprofpy.hsa.pyhsa._aqlprofile import hsa_ext_amd_aql_pm4_packet_t
from rocprofpy.hsa.shim._pm4 import relocate

# After the header and the format, the vendor packet holds one INDIRECT_BUFFER command.
BUFFER_OFFSET = 8
_BUFFER = struct.Struct("<QI")
_DWORD_COUNT_MASK = 0xFFFFF

UNPLACED_OUTPUT = 1 << 46  # stands for the address of samples that have no memory yet


class BlockEvent(NamedTuple):
    """One counter slot, programmed on every instance of its block."""

    block: str
    event: int


class InstanceEvent(NamedTuple):
    """A counter on one instance of its block, which is what the hardware is programmed with."""

    block: str
    instance: int
    event: int


class SamplePlace(NamedTuple):
    event: InstanceEvent
    sample_id: int  # counts up within an event, and starts again with each XCC
    position: int  # in the output, in 64-bit words


class CounterStreams(NamedTuple):
    """The streams of PM4 commands that count one group of events."""

    start: bytes
    stop: bytes  # reads the counters, then stops them
    packet: bytes  # a vendor packet to point at either
    output_bytes: int
    # For device-wide counting. A builder that was not asked for them may leave them empty.
    read: bytes = b""
    enable: bytes = b""


class PacketBuilder(Protocol):
    """A builder for one GPU. Its methods raise RocprofpyError for counters that cannot be collected."""

    name: str

    def instances(self, block: str) -> int: ...

    def streams(self, events: Sequence[InstanceEvent], output_address: int) -> CounterStreams:
        """The commands that count `events`, and leave their samples at an address that was zeroed once."""

    def samples(self, events: Sequence[InstanceEvent]) -> list[SamplePlace]: ...


def on_every_instance(builder: PacketBuilder, counters: Sequence[BlockEvent]) -> list[InstanceEvent]:
    instances = {block: builder.instances(block) for block in {counter.block for counter in counters}}
    return [
        InstanceEvent(block, index, event) for block, event in counters for index in range(instances[block])
    ]


def relocated(streams: CounterStreams, old: int, new: int) -> CounterStreams:
    """Streams that leave their samples at `old`, changed to leave them at `new`."""
    stop, read = (relocate(stream, old, new, streams.output_bytes) for stream in (streams.stop, streams.read))
    return streams._replace(stop=stop, read=read)


def packet_buffer(packet: bytes) -> tuple[int, int]:
    """The address and size in bytes of the commands that a vendor packet runs."""
    address, control = _BUFFER.unpack_from(packet, BUFFER_OFFSET)
    return address, 4 * (control & _DWORD_COUNT_MASK)


def point_packet(packet: bytes, address: int, size: int) -> hsa_ext_amd_aql_pm4_packet_t:
    _, control = _BUFFER.unpack_from(packet, BUFFER_OFFSET)
    pointed = bytearray(packet)
    _BUFFER.pack_into(pointed, BUFFER_OFFSET, address, control & ~_DWORD_COUNT_MASK | size // 4)
    return hsa_ext_amd_aql_pm4_packet_t.from_buffer_copy(pointed)
