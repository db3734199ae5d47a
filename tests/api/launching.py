"""The kernels of the tests that run inside a program."""

import ctypes

import tiny_hip

import rocprofpy

SOURCE = """
extern "C" __global__ void gemm(float *out) { atomicAdd((unsigned *)out, 1); }
extern "C" __global__ void other(float *out) { out[1] = 1; }
extern "C" __global__ void spin(int rounds) { while (rounds--) __builtin_amdgcn_s_sleep(0); }
extern "C" __global__ void meet(float *out, int patience) {
    unsigned *words = (unsigned *)out;
    atomicAdd(words, 1);
    while (patience-- && !__atomic_load_n(words + 1, __ATOMIC_ACQUIRE))
        if (__atomic_load_n(words, __ATOMIC_ACQUIRE) == 2) __atomic_store_n(words + 1, 1, __ATOMIC_RELEASE);
    atomicSub(words, 1);
}
"""
TWO_PASSES = ["TA_FLAT_WAVEFRONTS", "TA_FLAT_ATOMIC_WAVEFRONTS", "TA_TOTAL_WAVEFRONTS"]

# HIP starts here, during collection and long before any session.
module, out = tiny_hip.Module(SOURCE), tiny_hip.Floats([0, 0])
WAVE = rocprofpy.agents()[-1].properties["wave_front_size"]
streams = [ctypes.c_void_p(), ctypes.c_void_p()]
for stream in streams:
    tiny_hip.call("hipStreamCreate", ctypes.byref(stream))


def launch(waves, name="gemm", stream=None):
    module.launch(name, waves, WAVE, out, stream=stream)


def synchronize():
    tiny_hip.call("hipDeviceSynchronize")


def waves(session):
    return session.result.counters["SQ_WAVES"].to_list()
