"""Profiles part of a script. With no GPU: rocprofpy emulate -- python saxpy.py"""

import tiny_hip

import rocprofpy

rocprofpy.enable()  # before anything starts HIP

kernels = tiny_hip.Module("""
extern "C" __global__ void saxpy(float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] += a * x[i];
}""")
x, y = tiny_hip.Floats([1] * 4096), tiny_hip.Floats([0] * 4096)


def step(blocks):
    kernels.launch("saxpy", blocks, 256, 2.0, x, y)


if __name__ == "__main__":
    step(16)  # not recorded
    with rocprofpy.profile(pmc=["SQ_WAVES", "SQ_INSTS_VALU"], kernels="saxpy") as session:
        step(16)
        with rocprofpy.range("half"):
            step(8)
    print(session.result.counters.drop("process_id", "process_key"))
    assert y.read() == [6] * 2048 + [4] * 2048
