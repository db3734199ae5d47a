"""PM4, the command processor's language: the commands of which counter streams are made."""

import struct
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

Command = tuple[int, ...]  # a header and its body, in dwords

PRED_EXEC = 0x23
INDIRECT_BUFFER = 0x3F
COPY_DATA = 0x40
EVENT_WRITE = 0x46
ACQUIRE_MEM = 0x58
SET_SH_REG = 0x76
SET_UCONFIG_REG = 0x79

# Chooses the part of the chip that later commands reach: instance 7:0, shader array 15:8, engine 23:16.
GRBM_GFX_INDEX = 0xC200
_FIRST_UCONFIG_REGISTER = 0xC000
_ADDRESS = struct.Struct("<Q")
_LONE_HEADER = 0x3FFF  # the count of a no-op without a body


def command(opcode: int, *body: int) -> Command:
    return (0xC0000000 | (len(body) - 1) << 16 | opcode << 8, *body)


_SET_ONE_REGISTER = command(SET_UCONFIG_REG, 0, 0)[0]


def set_register(register: int, value: int) -> Command:
    return _SET_ONE_REGISTER, register - _FIRST_UCONFIG_REGISTER, value


def opcode_of(found: Command) -> int:
    return found[0] >> 8 & 0xFF


def register_set_by(found: Command) -> int | None:
    return found[1] + _FIRST_UCONFIG_REGISTER if opcode_of(found) == SET_UCONFIG_REG else None


def copy_target(found: Command) -> int | None:
    """The address or register that a COPY_DATA writes. None for any other command."""
    return found[5] << 32 | found[4] if opcode_of(found) == COPY_DATA else None


def copy_to(copy: Command, address: int) -> Command:
    return (*copy[:4], address & 0xFFFFFFFF, address >> 32)


def flush_of(flush: Command, address: int, size: int) -> Command:
    """An ACQUIRE_MEM like `flush`, for other memory. It counts in lines of 256 bytes."""
    lines = (address % 256 + size >> 8) + bool(size % 256)
    return (*flush[:2], lines, 0, address >> 8 & 0xFFFFFFFF, address >> 40, *flush[6:])


def flushes(found: Command, address: int) -> bool:
    return opcode_of(found) == ACQUIRE_MEM and found[5] << 32 | found[4] == address >> 8


def pack(commands: Iterable[Command]) -> bytes:
    dwords = tuple(chain.from_iterable(commands))
    return struct.pack(f"<{len(dwords)}I", *dwords)


def unpack(stream: bytes) -> Iterator[Command]:
    dwords = struct.unpack(f"<{len(stream) // 4}I", stream)
    start = 0
    while start < len(dwords):
        count = dwords[start] >> 16 & 0x3FFF
        end = start + (count + 2 if dwords[start] >> 30 == 3 and count != _LONE_HEADER else 1)
        yield dwords[start:end]
        start = end


def relocate(stream: bytes, old: int, new: int, size: int) -> bytes:
    """A stream that leaves `size` bytes of samples at `old`, changed to leave them at `new`."""
    if old == new:
        return stream
    moved = bytearray(stream)
    copies, flush_commands = _uses_of(stream, old, size)
    for offset, target in copies:
        _ADDRESS.pack_into(moved, offset, target - old + new)
    for offset, flush in flush_commands:
        moved[offset : offset + 4 * len(flush)] = pack([flush_of(flush, new, size)])
    return bytes(moved)


def address_fields(stream: bytes, address: int, size: int) -> list[tuple[int, int, int]]:
    """Each 64-bit field that points into some memory: its offset, its place there, and its unit in bytes."""
    copies, flush_commands = _uses_of(stream, address, size)
    fields = [(offset, target - address, 1) for offset, target in copies]
    return fields + [(offset + 16, 0, 256) for offset, _ in flush_commands]


@lru_cache(maxsize=4)
def _uses_of(
    stream: bytes, address: int, size: int
) -> tuple[list[tuple[int, int]], list[tuple[int, Command]]]:
    """The addresses of the copies into some memory, and its flushes, each with its offset in the stream."""
    copies, flush_commands, offset = [], [], 0
    for found in unpack(stream):
        opcode = found[0] >> 8 & 0xFF  # a preset has thousands of commands, and a session waits for this
        if opcode == COPY_DATA and address <= (target := found[5] << 32 | found[4]) < address + size:
            copies.append((offset + 4 * len(found) - _ADDRESS.size, target))
        elif opcode == ACQUIRE_MEM and flushes(found, address):
            flush_commands.append((offset, found))
        offset += 4 * len(found)
    return copies, flush_commands
