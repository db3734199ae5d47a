"""Where a kernel's addresses can come from: its arguments, and the variables that its code names."""

import io
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile

from rocprofpy.binaries._code_objects import metadata_documents
from rocprofpy.binaries._elf_tables import Function, Symbols

# Code gets at a variable or a function only by reading its own address: s_getpc_b64 on gfx9, gfx10 and later.
_GET_OWN_ADDRESS = (0xBE801C00, 0xBE801F00, 0xBE804700)
_REGISTER = 0x7F << 16
_ADD_CONSTANT = 0x8000FF00  # s_add_u32, less its register, which is both source and target
_MOST_WORDS_TO_THE_ADD = 4
# The compiler folds the -1 of table[i - 1] into the address, which may then lie in a neighbour.
_MOST_FOLDED_BYTES = 4096
_POINTER_BYTES = 8


class Argument(NamedTuple):
    offset: int
    size: int
    kind: str  # the metadata's, such as global_buffer
    address_space: str | None


class MemoryRoots(NamedTuple):
    """Addresses are the code object's own."""

    arguments: list[Argument]
    variables: list[range]
    writable: list[range]  # all that it might write to, if it names anything


class CodeObjectRoots:
    """The roots of the kernels of one code object."""

    def __init__(self, content: bytes) -> None:
        elf: Any = ELFFile(io.BytesIO(content))
        symbols = Symbols(content)
        self._content = content
        self._kernels = {
            kernel[".symbol"]: kernel
            for document in metadata_documents(elf)
            for kernel in document["amdhsa.kernels"]
        }
        self._functions = sorted(symbols.functions())
        self._by_symbol = {function.symbol: function for function in self._functions}
        self._variables = symbols.variables()
        self._writable = [
            range(segment["p_vaddr"], segment["p_vaddr"] + segment["p_memsz"])
            for segment in elf.iter_segments("PT_LOAD")
            if segment["p_flags"] & P_FLAGS.PF_W
        ]

    def of_kernel(self, symbol: str) -> MemoryRoots:
        """Raises LookupError unless the kernel with this descriptor is here."""
        arguments = _arguments(self._kernels[symbol])
        entry = self._by_symbol.get(symbol.removesuffix(".kd"))
        named = self._data_named_from(entry) if entry else {None}
        variables: dict[range, None] = {}
        for address in named:
            near = [] if address is None else self._variables_near(address)
            # What is writable and has no symbol may be a table of addresses.
            if address is None or (not near and any(address in segment for segment in self._writable)):
                return MemoryRoots(arguments, self._all_data(), [])
            variables |= dict.fromkeys(near)
        return MemoryRoots(arguments, list(variables), self._writable if named else [])

    def _all_data(self) -> list[range]:
        """The writable segments, and one stretch with the other variables, which the host can still set."""
        others = [own for own in self._variables if not any(own.start in part for part in self._writable)]
        if not others:
            return self._writable
        return [range(min(own.start for own in others), max(own.stop for own in others)), *self._writable]

    def _variables_near(self, address: int) -> list[range]:
        return [
            own
            for own in self._variables
            for margin in [_MOST_FOLDED_BYTES if len(own) > _POINTER_BYTES else 0]
            if own.start - margin <= address < own.stop + margin
        ]

    def _data_named_from(self, entry: Function) -> set[int | None]:
        """The addresses that a function and all that it calls work out. None is one that cannot be told."""
        found: set[int | None] = set()
        seen, unread = {entry}, [entry]
        while unread:
            for address in self._addresses_in(unread.pop()):
                function = None if address is None else self._function_at(address)
                if not function:
                    found.add(address)
                elif function not in seen:
                    seen.add(function)
                    unread.append(function)
        return found

    def _function_at(self, address: int) -> Function | None:
        after = bisect_right(self._functions, address, key=lambda function: function.start)
        return self._functions[after - 1] if after and address < self._functions[after - 1].end else None

    def _addresses_in(self, function: Function) -> Iterator[int | None]:
        words = np.frombuffer(self._content, "<u4", (function.end - function.start) // 4, function.offset)
        for at in np.flatnonzero(np.isin(words & ~np.uint32(_REGISTER), _GET_OWN_ADDRESS)).tolist():
            register = int(words[at]) & _REGISTER
            add = _ADD_CONSTANT | register | register >> 16
            following = words[at + 1 : at + 2 + _MOST_WORDS_TO_THE_ADD].tolist()
            if add in following[:-1]:
                distance = int(words.view("<i4")[at + 2 + following.index(add)])
                yield function.start + 4 * (at + 1) + distance
            else:
                yield None


def _arguments(kernel: dict[str, Any]) -> list[Argument]:
    """Code that was written in assembly may describe only some. The rest is then one value."""
    arguments = [
        Argument(own[".offset"], own[".size"], own[".value_kind"], own.get(".address_space"))
        for own in kernel.get(".args", ())
    ]
    described = max((own.offset + own.size for own in arguments), default=0)
    rest = kernel[".kernarg_segment_size"] - described
    if rest >= _POINTER_BYTES and not any(own.kind.startswith("hidden_") for own in arguments):
        arguments.append(Argument(described, rest, "by_value", None))
    return arguments
