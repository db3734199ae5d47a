"""A kernel compiled and launched through AMD's own bindings, inside one of their ROCTx ranges."""

import numpy as np
from hip import hip, hiprtc, roctx

SOURCE = b'extern "C" __global__ void fill(int *x) { x[threadIdx.x] = threadIdx.x; }'


def checked(returned):
    status, *values = returned
    assert int(status) == 0, status
    return values[0] if values else None


program = checked(hiprtc.hiprtcCreateProgram(SOURCE, b"fill.hip", 0, [], []))
checked(hiprtc.hiprtcCompileProgram(program, 0, []))
code = bytearray(checked(hiprtc.hiprtcGetCodeSize(program)))
checked(hiprtc.hiprtcGetCode(program, code))
kernel = checked(hip.hipModuleGetFunction(checked(hip.hipModuleLoadData(code)), b"fill"))

host = np.zeros(256, np.int32)
device = checked(hip.hipMalloc(host.nbytes))
roctx.roctxRangePushA(b"framework")
checked(hip.hipModuleLaunchKernel(kernel, 1, 1, 1, 256, 1, 1, 0, None, None, extra=(device,)))
roctx.roctxRangePop()
checked(hip.hipMemcpy(host, device, host.nbytes, hip.hipMemcpyKind.hipMemcpyDeviceToHost))
np.testing.assert_array_equal(host, np.arange(256))
print("correct")
