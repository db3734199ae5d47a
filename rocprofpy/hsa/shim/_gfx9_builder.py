"""Our own counter commands for gfx90a and gfx942, for machines without aqlprofile. They equal AMD's."""

import struct
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rocprofpy._errors import RocprofpyError
from rocprofpy.hsa.shim._gfx9_blocks import BLOCKS, Block, Slot
from rocprofpy.hsa.shim._programs import Event, Program, Sample

GRBM_GFX_INDEX = 0xC200
CP_PERFMON_CNTL = 0xD808
SQ_PERFCOUNTER_CTRL = 0xD9E0
SQ_PERFCOUNTER_MASK = 0xD9E1
RLC_PERFMON_CLK_CNTL = 0xDCBF
COMPUTE_PERFCOUNT_ENABLE = 0x2E0B

EVERY_ARRAY, EVERY_INSTANCE, EVERY_ENGINE = 1 << 29, 1 << 30, 1 << 31
RESET, RUN, STOP, RUN_AND_LATCH = 0, 1, 2, 0x401


def _command(opcode: int, *body: int) -> list[int]:
    return [0xC0000000 | (len(body) - 1) << 16 | opcode << 8, *body]


def _set(register: int, value: int) -> list[int]:
    return _command(0x79, register - 0xC000, value)


def _copy_to_memory(register: int, address: int) -> list[int]:
    return _command(0x40, 0x02002500, register, 0, address & 0xFFFFFFFF, address >> 32)


def _only_on_xcc(xcc: int, commands: list[int]) -> list[int]:
    return _command(0x23, (1 << 24 + xcc) + len(commands)) + commands


def _flush(address: int, size: int) -> list[int]:
    lines = (address % 256 + size >> 8) + bool(size % 256)
    return _command(0x58, 0x28C40000, lines, 0, address >> 8 & 0xFFFFFFFF, address >> 40, 0x10)


def _pack(dwords: list[int]) -> bytes:
    return struct.pack(f"<{len(dwords)}I", *dwords)


WAIT_FOR_WAVES = _command(0x46, 0x407)
ADDRESS_EVERYTHING = _set(GRBM_GFX_INDEX, EVERY_ARRAY | EVERY_INSTANCE | EVERY_ENGINE)
COUNT_THIS_QUEUE = _command(0x76, COMPUTE_PERFCOUNT_ENABLE - 0x2C00, 1)
VENDOR_PACKET = _pack([0x10000, *_command(0x3F, 0, 0, 0x10800000), 10, *[0] * 10])


class _Placed(NamedTuple):
    event: Event
    block: Block
    slot: Slot

    def address(self, engine: int | None) -> list[int]:
        instance = self.event.instance if self.block.instances > 1 else EVERY_INSTANCE
        return _set(
            GRBM_GFX_INDEX, EVERY_ARRAY | instance | (EVERY_ENGINE if engine is None else engine << 16)
        )


class Gfx9Builder:
    name = "rocprofpy"

    def __init__(self, architecture: str, xccs: int, engines_per_xcc: int) -> None:
        self._architecture = architecture
        self._xccs = xccs
        self._engines = engines_per_xcc

    def instances(self, block: str) -> int:
        return self._block(block).instances

    def program(self, events: Sequence[Event], output_address: int | None) -> Program:
        placed = self._place(events)
        read, output_bytes = self._read(placed, output_address or 0)
        stop = (
            ADDRESS_EVERYTHING + _set(CP_PERFMON_CNTL, STOP) + _set(RLC_PERFMON_CLK_CNTL, 0) + WAIT_FOR_WAVES
        )
        start, enable = _pack(self._start(placed)), _pack(COUNT_THIS_QUEUE)
        return Program(start, _pack(read + stop), VENDOR_PACKET, output_bytes, _pack(read), enable)

    def samples(self, events: Sequence[Event]) -> list[Sample]:
        of_one_xcc = [
            (event, engine or 0) for event in events for engine in self._engines_of(self._block(event.block))
        ]
        return [Sample(*sample, position) for position, sample in enumerate(of_one_xcc * self._xccs)]

    def _block(self, name: str) -> Block:
        if name not in BLOCKS[self._architecture]:
            raise RocprofpyError(
                f"Counters of block {name} need AMD's aqlprofile: install hsa-amd-aqlprofile."
            )
        return BLOCKS[self._architecture][name]

    def _engines_of(self, block: Block) -> Sequence[int | None]:
        return range(self._engines) if block.per_engine else [None]

    def _place(self, events: Sequence[Event]) -> list[_Placed]:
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

    def _start(self, placed: list[_Placed]) -> list[int]:
        commands = WAIT_FOR_WAVES + ADDRESS_EVERYTHING
        commands += _set(RLC_PERFMON_CLK_CNTL, 1) + _set(CP_PERFMON_CNTL, RESET)
        if any(counter.block.in_cache_path for counter in placed):
            commands += _set(SQ_PERFCOUNTER_CTRL, 0xFFFF007F)
        for counter in placed:
            commands += counter.address(engine=None)
            commands += _set(counter.slot.select, counter.block.select_bits | counter.event.event)
            if counter.event.block == "SQ":
                commands += _set(SQ_PERFCOUNTER_MASK, 0xFFFFFFFF) + _set(SQ_PERFCOUNTER_CTRL, 0xFFFF0057)
        commands += ADDRESS_EVERYTHING + COUNT_THIS_QUEUE
        return commands + _set(CP_PERFMON_CNTL, RESET) + _set(CP_PERFMON_CNTL, RUN) + WAIT_FOR_WAVES

    def _read(self, placed: list[_Placed], output_address: int) -> tuple[list[int], int]:
        commands = _set(CP_PERFMON_CNTL, RUN_AND_LATCH)
        address = output_address
        for xcc in range(self._xccs):
            body = ADDRESS_EVERYTHING + WAIT_FOR_WAVES
            for counter in placed:
                body += ADDRESS_EVERYTHING
                for engine in self._engines_of(counter.block):
                    body += counter.address(engine)
                    body += _copy_to_memory(counter.slot.low, address)
                    body += _copy_to_memory(counter.slot.high, address + 4)
                    address += 8
            body += ADDRESS_EVERYTHING
            commands += _only_on_xcc(xcc, body) if self._xccs > 1 else body
        output_bytes = address - output_address
        return commands + _flush(output_address, output_bytes), output_bytes
