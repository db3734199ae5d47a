"""AMD's disassembler, in a process of its own: LLVM can abort, and two copies of it do not mix."""

import ctypes
import sys
from collections.abc import Sequence

from rocprofpy._child import serve

_READ = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_void_p)
_PRINT = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p)
_ANNOTATE = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_void_p)


class Comgr:
    def __init__(self, library: str) -> None:
        self._library = ctypes.CDLL(library)
        self._code, self._text = b"", b""
        self._callbacks = _READ(self._read), _PRINT(self._print), _ANNOTATE(lambda *_: None)

    def disassemble(self, target: str, functions: Sequence[bytes]) -> list[list[tuple[int, str]]] | None:
        """The offset and text of each function's instructions. None if it does not know the target."""
        info = ctypes.c_uint64()
        name = f"amdgcn-amd-amdhsa--{target}".encode()
        if self._library.amd_comgr_create_disassembly_info(name, *self._callbacks, ctypes.byref(info)):
            return None
        return [self._instructions(info, code) for code in functions]

    def _instructions(self, info: ctypes.c_uint64, code: bytes) -> list[tuple[int, str]]:
        self._code, offset, size, found = code, 0, ctypes.c_uint64(), []
        decode = self._library.amd_comgr_disassemble_instruction
        while offset < len(code):
            if decode(info, ctypes.c_uint64(offset), None, ctypes.byref(size)) or not size.value:
                self._text, size.value = b".long 0x" + code[offset : offset + 4][::-1].hex().encode(), 4
            found.append((offset, " ".join(self._text.decode(errors="replace").split())))
            offset += size.value
        return found

    def _read(self, offset: int, destination: int, size: int, _: int | None) -> int:
        piece = self._code[offset : offset + size]
        ctypes.memmove(destination, piece, len(piece))
        return len(piece)

    def _print(self, text: bytes, _: int | None) -> None:
        self._text = text


if __name__ == "__main__":
    serve(lambda: Comgr(sys.argv[1]))
