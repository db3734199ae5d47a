"""A digest of each kernel's machine code, which tells kernels of one name apart.

The hash of a whole code object will not do: one source, compiled twice, differs in its paths and ids.
"""

import hashlib
import mmap
import struct
from collections.abc import Mapping
from pathlib import Path

from rocprofpy.binaries._elf_tables import Symbols

DIGEST_BYTES = 8

_DESCRIPTOR_BYTES = 64
_ENTRY_OFFSET = slice(16, 24)  # in a descriptor; it depends on where the linker put the code


def kernel_codes(path: Path) -> Mapping[str, str]:
    """By the symbol of each kernel's descriptor. Empty if the code object cannot be read."""
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return _digests(content)
    except (OSError, ValueError, IndexError, struct.error):
        return {}


def descriptor_offsets(content: bytes) -> dict[str, int]:
    """Where each kernel's descriptor lies in a code object, by its symbol."""
    return Symbols(content).descriptors()


def function_extents(content: mmap.mmap) -> dict[str, slice]:
    """Where each function's machine code lies in a code object, by its symbol."""
    return {own.symbol: own.extent for own in Symbols(content).functions()}


def _digests(content: mmap.mmap) -> dict[str, str]:
    symbols = Symbols(content)
    functions, descriptors = {own.symbol: own.extent for own in symbols.functions()}, symbols.descriptors()

    # Any kernel may call the functions that are no kernels.
    shared = hashlib.sha256()
    for name in sorted(functions):
        if f"{name}.kd" not in descriptors:
            shared.update(content[functions[name]])
    digests = {}
    for name, offset in descriptors.items():
        if code := functions.get(name.removesuffix(".kd")):
            descriptor = bytearray(content[offset : offset + _DESCRIPTOR_BYTES])
            del descriptor[_ENTRY_OFFSET]
            digest = shared.copy()
            digest.update(descriptor + content[code])
            digests[name] = digest.digest()[:DIGEST_BYTES].hex()
    return digests
