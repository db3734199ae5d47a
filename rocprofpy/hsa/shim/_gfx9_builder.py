"""Our own counter commands for gfx90a to gfx950, for machines without aqlprofile. They equal AMD's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa.shim import _pm4 as pm4
from rocprofpy.hsa.shim._gfx9_blocks import BLOCKS, BlockRegisters, SlotRegisters
from rocprofpy.hsa.shim._packet_builder import CounterStreams, InstanceEvent, SamplePlace

CP_PERFMON_CNTL = 0xD808
SQ_PERFCOUNTER_CTRL = 0xD9E0
SQ_PERFCOUNTER_MASK = 0xD9E1
RLC_PERFMON_CLK_CNTL = 0xDCBF
COMPUTE_PERFCOUNT_ENABLE = 0x2E0B

EVERY_ARRAY, EVERY_INSTANCE, EVERY_ENGINE = 1 << 29, 1 << 30, 1 << 31
RESET, RUN, STOP, RUN_AND_LATCH = 0, 1, 2, 0x401


WAIT_FOR_WAVES = pm4.command(pm4.EVENT_WRITE, 0x407)
ADDRESS_EVERYTHING = pm4.set_register(pm4.GRBM_GFX_INDEX, EVERY_ARRAY | EVERY_INSTANCE | EVERY_ENGINE)
COUNT_THIS_QUEUE = pm4.command(pm4.SET_SH_REG, COMPUTE_PERFCOUNT_ENABLE - 0x2C00, 1)
FLUSH = pm4.command(pm4.ACQUIRE_MEM, 0x28C40000, 0, 0, 0, 0, 0x10)
_COPY = pm4.command(pm4.COPY_DATA, 0x02002500, 0, 0, 0, 0)
VENDOR_PACKET = pm4.pack([(0x10000,), pm4.command(pm4.INDIRECT_BUFFER, 0, 0, 0x10800000), (10, *[0] * 10)])


def _copy_to_memory(register: int, address: int) -> pm4.Command:
    return _COPY[0], _COPY[1], register, 0, address & 0xFFFFFFFF, address >> 32


def _only_on_xcc(xcc: int, commands: list[pm4.Command]) -> list[pm4.Command]:
    return [pm4.command(pm4.PRED_EXEC, (1 << 24 + xcc) + sum(map(len, commands))), *commands]


class _Placed(NamedTuple):
    event: InstanceEvent
    block: BlockRegisters
    slot: SlotRegisters

    def address(self, engine: int | None) -> pm4.Command:
        instance = self.event.instance if self.block.instances > 1 else EVERY_INSTANCE
        engines = EVERY_ENGINE if engine is None else engine << 16
        return pm4.set_register(pm4.GRBM_GFX_INDEX, EVERY_ARRAY | instance | engines)


class Gfx9Builder:
    name = "rocprofpy"

    def __init__(self, architecture: str, xccs: int, engines_per_xcc: int) -> None:
        self._architecture = architecture
        self._xccs = xccs
        self._engines = engines_per_xcc

    def instances(self, block: str) -> int:
        return self._block(block).instances

    def streams(self, events: Sequence[InstanceEvent], output_address: int) -> CounterStreams:
        placed = self._place(events)
        read, output_bytes = self._read(placed, output_address)
        stop = [
            ADDRESS_EVERYTHING,
            pm4.set_register(CP_PERFMON_CNTL, STOP),
            pm4.set_register(RLC_PERFMON_CLK_CNTL, 0),
            WAIT_FOR_WAVES,
        ]
        start, enable = pm4.pack(self._start(placed)), pm4.pack([COUNT_THIS_QUEUE])
        reading = pm4.pack(read)
        return CounterStreams(start, reading + pm4.pack(stop), VENDOR_PACKET, output_bytes, reading, enable)

    def samples(self, events: Sequence[InstanceEvent]) -> list[SamplePlace]:
        of_one_xcc = [
            (event, engine or 0) for event in events for engine in self._engines_of(self._block(event.block))
        ]
        return [SamplePlace(*sample, position) for position, sample in enumerate(of_one_xcc * self._xccs)]

    def _block(self, name: str) -> BlockRegisters:
        if name not in BLOCKS[self._architecture]:
            raise RocprofpyError(
                f"Counters of block {name} need AMD's aqlprofile: install hsa-amd-aqlprofile."
            )
        return BLOCKS[self._architecture][name]

    def _engines_of(self, block: BlockRegisters) -> Sequence[int | None]:
        return range(self._engines) if block.per_engine else [None]

    def _place(self, events: Sequence[InstanceEvent]) -> list[_Placed]:
        taken: Counter[tuple[str, int]] = Counter()
        placed = []
        for event in events:
            block = self._block(event.block)
            if event.instance >= block.instances or event.event > block.event_mask:
                raise RocprofpyError(
                    f"{event.block} has no event {event.event} on instance {event.instance}."
                )
            slot = taken[event.block, event.instance]
            if slot == len(block.slots):
                raise RocprofpyError(f"Block {event.block} holds only {slot} counters at a time.")
            taken[event.block, event.instance] += 1
            placed.append(_Placed(event, block, block.slots[slot]))
        return placed

    def _start(self, placed: list[_Placed]) -> Iterator[pm4.Command]:
        yield WAIT_FOR_WAVES
        yield ADDRESS_EVERYTHING
        yield pm4.set_register(RLC_PERFMON_CLK_CNTL, 1)
        yield pm4.set_register(CP_PERFMON_CNTL, RESET)
        if any(counter.block.in_cache_path for counter in placed):
            yield pm4.set_register(SQ_PERFCOUNTER_CTRL, 0xFFFF007F)
        for counter in placed:
            yield counter.address(engine=None)
            yield pm4.set_register(counter.slot.select, counter.block.select_bits | counter.event.event)
            if counter.event.block == "SQ":
                yield pm4.set_register(SQ_PERFCOUNTER_MASK, 0xFFFFFFFF)
                yield pm4.set_register(SQ_PERFCOUNTER_CTRL, 0xFFFF0057)
        yield ADDRESS_EVERYTHING
        yield COUNT_THIS_QUEUE
        yield pm4.set_register(CP_PERFMON_CNTL, RESET)
        yield pm4.set_register(CP_PERFMON_CNTL, RUN)
        yield WAIT_FOR_WAVES

    def _read(self, placed: list[_Placed], output_address: int) -> tuple[list[pm4.Command], int]:
        commands = [pm4.set_register(CP_PERFMON_CNTL, RUN_AND_LATCH)]
        address = output_address
        for xcc in range(self._xccs):
            body = [ADDRESS_EVERYTHING, WAIT_FOR_WAVES]
            for counter in placed:
                body.append(ADDRESS_EVERYTHING)
                for engine in self._engines_of(counter.block):
                    body.append(counter.address(engine))
                    body.append(_copy_to_memory(counter.slot.low, address))
                    body.append(_copy_to_memory(counter.slot.high, address + 4))
                    address += 8
            body.append(ADDRESS_EVERYTHING)
            commands += _only_on_xcc(xcc, body) if self._xccs > 1 else body
        output_bytes = address - output_address
        return [*commands, pm4.flush_of(FLUSH, output_address, output_bytes)], output_bytes
