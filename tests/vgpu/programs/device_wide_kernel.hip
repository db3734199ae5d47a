// It uses no hidden arguments, and comes back to its data, so that the caches matter.
#include <hip/hip_runtime.h>

extern "C" __global__ void revisit(unsigned *words, unsigned rounds) {
    volatile unsigned *own =
        &words[__builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x()];
    for (unsigned round = 0; round < rounds; round++) *own = *own + 1;
}
