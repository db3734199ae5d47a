"""Tells the probe, for kernel replay, where a kernel's addresses come from."""

import re
import struct
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

from elftools.common.exceptions import ELFError

from rocprofpy.binaries._memory_roots import Argument, CodeObjectRoots, MemoryRoots
from rocprofpy.binaries._names import as_text
from rocprofpy.hsa.pyhsa._replay import root_kind_t, root_t

_CODE_OBJECT_ID = struct.Struct("<I")
_CODE_OBJECTS_KEPT = 16
_COLLECTIVE = re.compile(r"(_Z\d+)?(nccl|rccl|msccl)\w*Kernel")
_POINTERS = ("global_buffer", "image", "pipe", "queue")
_HIDDEN_POINTERS = ("heap_v1", "multigrid_sync_arg", "default_queue", "completion_action")
_KINDS = {
    "by_value": root_kind_t.ROOT_VALUE,
    "hidden_hostcall_buffer": root_kind_t.ROOT_HOSTCALL_BUFFER,
    "hidden_printf_buffer": root_kind_t.ROOT_PRINTF_BUFFER,
    **dict.fromkeys(_POINTERS, root_kind_t.ROOT_POINTER),
    **dict.fromkeys((f"hidden_{name}" for name in _HIDDEN_POINTERS), root_kind_t.ROOT_POINTER),
}


class RootFinder:
    """`read_code` gives a code object from its process's folder and its id."""

    def __init__(self, read_code: Callable[[Path, int], bytes]) -> None:
        self._code_object = lru_cache(_CODE_OBJECTS_KEPT)(
            lambda folder, number: CodeObjectRoots(read_code(folder, number))
        )

    def answer(self, folder: Path, question: bytes) -> bytes:
        """Empty for code that cannot be read."""
        [number], symbol = _CODE_OBJECT_ID.unpack_from(question), as_text(question[_CODE_OBJECT_ID.size :])
        if _COLLECTIVE.match(symbol):
            roots = [root_t(kind=root_kind_t.ROOT_COLLECTIVE)]
        else:
            try:
                roots = list(_roots(symbol, self._code_object(folder, number).of_kernel(symbol)))
            except (OSError, ELFError, ValueError, LookupError, TypeError, struct.error):
                return b""
        return b"".join(map(bytes, (*roots, root_t(kind=root_kind_t.ROOT_END))))


def _roots(symbol: str, found: MemoryRoots) -> Iterator[root_t]:
    for argument in found.arguments:
        if kind := _kind_of(symbol, argument):
            yield root_t(argument.offset, argument.size, kind)
    yield from (root_t(own.start, len(own), root_kind_t.ROOT_VARIABLE) for own in found.variables)
    yield from (root_t(own.start, len(own), root_kind_t.ROOT_WRITABLE_SEGMENT) for own in found.writable)


def _kind_of(symbol: str, argument: Argument) -> root_kind_t | None:
    """The source of HIP's own copy and fill kernels is no root, as they only copy its bytes."""
    is_fill, is_copy = (symbol.startswith(f"__amd_rocclr_{work}Buffer") for work in ("fill", "copy"))
    if argument.kind != "global_buffer" or not (is_fill or is_copy) or "Image" in symbol:
        return _KINDS.get(argument.kind)
    is_source = argument.address_space == "constant" if is_fill else argument.offset == 0
    return None if is_source else root_kind_t.ROOT_TARGET
