"""The counter registers of gfx90a, gfx942 and gfx950, as dword offsets."""

from typing import NamedTuple

from rocprofpy.gpus._architectures import ARCHITECTURES


class SlotRegisters(NamedTuple):
    select: int
    low: int
    high: int


class BlockRegisters(NamedTuple):
    slots: tuple[SlotRegisters, ...]
    instances: int = 1
    per_engine: bool = False
    event_mask: int = 0x3FF
    select_bits: int = 0
    in_cache_path: bool = False  # these count only while SQ's control register enables them


def _slots(
    selects: tuple[int, ...], lows: tuple[int, ...], high_offset: int = 1
) -> tuple[SlotRegisters, ...]:
    return tuple(
        SlotRegisters(select, low, low + high_offset) for select, low in zip(selects, lows, strict=True)
    )


def _cache_block(select: int, low: int, slots: int, per_engine: bool) -> BlockRegisters:
    """A block of the cache path. Its first two slots have a second select register, left alone."""
    selects = tuple(select + offset for offset in (0, 2, 4, 5)[:slots])
    registers = _slots(selects, tuple(range(low, low + 2 * slots, 2)))
    return BlockRegisters(
        registers, per_engine=per_engine, event_mask=0xFF if slots == 2 else 0x3FF, in_cache_path=True
    )


_REGISTERS = {
    "CPC": BlockRegisters(_slots((0xD809, 0xD803), (0xD006, 0xD004))),
    "CPF": BlockRegisters(_slots((0xD807, 0xD805), (0xD00A, 0xD008))),
    "GRBM": BlockRegisters(_slots((0xD840, 0xD841), (0xD040, 0xD043)), event_mask=0x3F),
    "SPI": BlockRegisters(
        _slots((0xD980, 0xD981, 0xD982, 0xD983, 0xD988, 0xD989), tuple(range(0xD181, 0xD18D, 2)), -1),
        per_engine=True,
    ),
    "SQ": BlockRegisters(
        _slots(tuple(range(0xD9C0, 0xD9C8)), tuple(range(0xD1C0, 0xD1D0, 2))),
        per_engine=True,
        event_mask=0x1FF,
        select_bits=0x0F0FF000,  # every SIMD, cache bank and client
    ),
    "TA": _cache_block(0xDAC0, 0xD2C0, slots=2, per_engine=True),
    "TD": _cache_block(0xDB00, 0xD300, slots=2, per_engine=True),
    "TCP": _cache_block(0xDB40, 0xD340, slots=4, per_engine=True),
    "TCC": _cache_block(0xDB80, 0xD380, slots=4, per_engine=False),
    "TCA": _cache_block(0xDB90, 0xD390, slots=4, per_engine=False),
}

BLOCKS = {
    name: {block: own._replace(instances=gpu.blocks[block].instances) for block, own in _REGISTERS.items()}
    for name, gpu in ARCHITECTURES.items()
    if gpu.has_own_packet_builder
}
