"""Corrects aqlprofile's streams for RDNA 3 and later, in which its releases up to ROCm 7.2 count wrongly.

It reads the first workgroup processors (WGPs) of each array whether or not they exist, and an absent one
answers with a neighbour's count. It counts a desktop's waves too. On RDNA 3.5 it leaves out half of L2.
On RDNA 3 it takes the blocks of a compute unit (TA, TD, TCP) for 16 in a row, in an engine or array, where
the hardware has two in each WGP.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from rocprofpy.gpus._architectures import Architecture
from rocprofpy.hsa._topology import Node
from rocprofpy.hsa.shim import _pm4 as pm4
from rocprofpy.hsa.shim._chip_layout import WgpPlace, compute_vmids, present_wgps
from rocprofpy.hsa.shim._packet_builder import (
    UNPLACED_OUTPUT,
    CounterStreams,
    InstanceEvent,
    PacketBuilder,
    SamplePlace,
    relocated,
)
from rocprofpy.hsa.shim._sample_layout import readings

SQ_PERFCOUNTER_CTRL2 = 0xD9E2  # bit 0 forces counting on, for the address spaces in bits 16:1
GL2C_SELECT_REGISTERS = range(0xDB80, 0xDB87)
CU_BLOCK_SELECT_REGISTERS = range(0xDAC0, 0xDB48)
_EVERYTHING = 0xE0000000
_INSTANCE_FIELD = 0xFF


class _Source(NamedTuple):
    """Where a corrected sample comes from: one of aqlprofile's reads, aimed at another part of the chip."""

    sample: SamplePlace
    original_position: int
    gfx_index: int | None  # None for an absent WGP, whose word stays zero


class RadeonBuilder:
    def __init__(
        self,
        aqlprofile: PacketBuilder,
        gpu: Node,
        architecture: Architecture,
        device_info: Callable[[], bytes],
    ) -> None:
        self._device_info = device_info
        self.name = aqlprofile.name
        self._aqlprofile = aqlprofile
        self._gpu = gpu
        self._architecture = architecture
        self._corrected = cache(self._correct)

    def instances(self, block: str) -> int:
        known, own = self._aqlprofile.instances(block), self._architecture.blocks.get(block)
        if own and own.per == "wgp":
            return own.instances
        return max(known, self._architecture.l2_channels or 0) if block == "GL2C" else known

    def streams(self, events: Sequence[InstanceEvent], output_address: int) -> CounterStreams:
        streams, _ = self._corrected(tuple(events))
        return relocated(streams, UNPLACED_OUTPUT, output_address)

    def samples(self, events: Sequence[InstanceEvent]) -> list[SamplePlace]:
        _, samples = self._corrected(tuple(events))
        return samples

    def _correct(self, events: tuple[InstanceEvent, ...]) -> tuple[CounterStreams, list[SamplePlace]]:
        original = self._aqlprofile.streams(self._known(events), UNPLACED_OUTPUT)
        sources = self._sources(events, original)
        streams = original._replace(
            start=pm4.pack(self._corrected_start(original.start)),
            stop=pm4.pack(_corrected_reads(original.stop, sources)),
            read=pm4.pack(_corrected_reads(original.read, sources)),
            output_bytes=8 * len(sources),
        )
        return streams, [source.sample for source in sources]

    @cached_property
    def _known_channels(self) -> int:
        return self._aqlprofile.instances("GL2C")

    @cached_property
    def _wgps(self) -> list[WgpPlace]:
        return present_wgps(self._gpu, self._device_info)

    def _known(self, events: Sequence[InstanceEvent]) -> list[InstanceEvent]:
        return [event for event in events if event.block != "GL2C" or event.instance < self._known_channels]

    def _channels_like(self, channel: int) -> range:
        """An L2 channel that aqlprofile knows, and those that copy its commands."""
        return range(channel, self.instances("GL2C"), self._known_channels)

    def _corrected_start(self, start: bytes) -> Iterator[pm4.Command]:
        index = 0
        for command in pm4.unpack(start):
            register = pm4.register_set_by(command)
            if register == pm4.GRBM_GFX_INDEX:
                index = command[2]
            if register == SQ_PERFCOUNTER_CTRL2:
                yield pm4.set_register(register, command[2] & (compute_vmids() << 1 | 1))
                continue
            if register in CU_BLOCK_SELECT_REGISTERS and index != _EVERYTHING:
                yield pm4.set_register(pm4.GRBM_GFX_INDEX, _EVERYTHING)
            yield command
            if register in GL2C_SELECT_REGISTERS:
                for channel in self._channels_like(index & _INSTANCE_FIELD)[1:]:
                    yield pm4.set_register(pm4.GRBM_GFX_INDEX, index & ~_INSTANCE_FIELD | channel)
                    yield command

    def _sources(self, events: Sequence[InstanceEvent], original: CounterStreams) -> list[_Source]:
        index_of = {
            position: section[0][2]
            for section in _sections(original.stop)
            if (position := _position_filled_by(section)) is not None
        }
        found: list[tuple[InstanceEvent, int, int, int | None]] = []
        for reading in readings(self._aqlprofile.samples(self._known(events))):
            event = reading[0].event
            first = next(sample.position for sample in reading if sample.position in index_of)
            index = index_of[first]
            if self._architecture.blocks[event.block].per == "wgp":
                indices = self._wgp_indices(event.instance)
                found += [(event, number, first, aimed) for number, aimed in enumerate(indices)]
            elif event.block == "GL2C":
                found += [
                    (event._replace(instance=channel), 0, first, index & ~_INSTANCE_FIELD | channel)
                    for channel in self._channels_like(event.instance)
                ]
            else:
                found += [(event, one.sample_id, one.position, index_of.get(one.position)) for one in reading]
        return [
            _Source(SamplePlace(event, sample_id, position), original_position, aimed)
            for position, (event, sample_id, original_position, aimed) in enumerate(found)
        ]

    def _wgp_indices(self, instance: int) -> list[int | None]:
        """An index for each place in the output. Every array gets as many places as the widest needs."""
        width = max(wgp for _, _, wgp in self._wgps) + 1
        return [
            engine << 16 | array << 8 | wgp << 2 | instance if (engine, array, wgp) in self._wgps else None
            for engine in range(self._gpu.engines_per_xcc)
            for array in range(self._gpu.arrays_per_engine)
            for wgp in range(width)
        ]


def _position(command: pm4.Command) -> int | None:
    """The word of the output that one of aqlprofile's commands fills."""
    target = pm4.copy_target(command)
    return (target - UNPLACED_OUTPUT) // 8 if target is not None and target >= UNPLACED_OUTPUT else None


def _position_filled_by(section: Sequence[pm4.Command]) -> int | None:
    return next((position for position in map(_position, section) if position is not None), None)


def _corrected_reads(stream: bytes, sources: Sequence[_Source]) -> Iterator[pm4.Command]:
    """A stream in which each read is replaced by those that are made from it."""
    made_from = defaultdict(list)
    for source in sources:
        if source.gfx_index is not None:
            made_from[source.original_position].append((source.gfx_index, source.sample.position))
    for section in _sections(stream):
        position = _position_filled_by(section)
        if position is None:
            for command in section:
                is_flush = pm4.flushes(command, UNPLACED_OUTPUT)
                yield pm4.flush_of(command, UNPLACED_OUTPUT, 8 * len(sources)) if is_flush else command
            continue
        for index, new_position in made_from[position]:
            yield pm4.set_register(pm4.GRBM_GFX_INDEX, index)
            for command in section[1:]:
                if _position(command) is None:
                    yield command
                else:
                    half = command[4] % 8
                    yield pm4.copy_to(command, UNPLACED_OUTPUT + 8 * new_position + half)


def _sections(stream: bytes) -> list[list[pm4.Command]]:
    """A stream, cut before each command that sets GRBM_GFX_INDEX. A read of one sample is such a section."""
    sections: list[list[pm4.Command]] = [[]]
    for command in pm4.unpack(stream):
        if pm4.register_set_by(command) == pm4.GRBM_GFX_INDEX:
            sections.append([])
        sections[-1].append(command)
    return sections
