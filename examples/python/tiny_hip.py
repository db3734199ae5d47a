"""Just enough HIP, through ctypes, to compile and launch kernels. PyTorch or hip-python would do as well."""

import ctypes
import ctypes.util
import os
from array import array

_PATH = os.environ.get("HIP_LIBRARY") or ctypes.util.find_library("amdhip64")
_hip = ctypes.CDLL(_PATH or "/opt/rocm/lib/libamdhip64.so")
# Before ROCm 5.3, HIP itself held the compiler.
_compiler = (
    _hip if hasattr(_hip, "hiprtcCompileProgram") else ctypes.CDLL(_hip._name.replace("amdhip64", "hiprtc"))
)


def call(name, *arguments):
    if status := getattr(_compiler if name.startswith("hiprtc") else _hip, name)(*arguments):
        raise RuntimeError(f"{name} failed with status {status}")


class Floats:
    """An array in the GPU's memory."""

    def __init__(self, values):
        self._host = array("f", values)
        self.pointer = ctypes.c_void_p()
        address, count = self._host.buffer_info()
        self._address, self._size = ctypes.c_void_p(address), ctypes.c_size_t(4 * count)
        call("hipMalloc", ctypes.byref(self.pointer), self._size)
        call("hipMemcpyHtoD", self.pointer, self._address, self._size)

    def read(self):
        call("hipMemcpyDtoH", self._address, self.pointer, self._size)
        return list(self._host)


class Module:
    def __init__(self, source, *options):
        program, size, self.handle = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_void_p()
        call("hiprtcCreateProgram", ctypes.byref(program), source.encode(), b"kernels.hip", 0, None, None)
        words = (ctypes.c_char_p * len(options))(*map(str.encode, options))
        call("hiprtcCompileProgram", program, len(options), words if options else None)
        call("hiprtcGetCodeSize", program, ctypes.byref(size))
        self.code = ctypes.create_string_buffer(size.value)
        call("hiprtcGetCode", program, self.code)
        call("hipModuleLoadData", ctypes.byref(self.handle), self.code)

    def launch(self, name, blocks, threads, *arguments, stream=None):
        kernel = ctypes.c_void_p()
        call("hipModuleGetFunction", ctypes.byref(kernel), self.handle, name.encode())
        kinds = {int: ctypes.c_int, float: ctypes.c_float, Floats: lambda floats: floats.pointer}
        values = [kinds[type(argument)](argument) for argument in arguments]
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        call("hipModuleLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 0, stream, pointers, None)
