// Lasts for a time on the GPU's clock, and so just as long whether the simulator is running fast or slowly.
#include <hip/hip_runtime.h>

#if defined(__GFX11__) || defined(__GFX12__)
#define NOW wall_clock64
#else
#define NOW __builtin_amdgcn_s_memrealtime
#endif

extern "C" __global__ void timed(unsigned *, unsigned ticks) {
    for (unsigned begun = NOW(); unsigned(NOW()) - begun < ticks;) {
    }
}
