/* Both clocks follow the host's, so a wave that waits on one is not stuck. */
#pragma once

#include "shader/lanes.h"

INLINE uint64_t shader_clock(Wave *wave) {
    wave->touched |= ACCESS_BY_OTHERS;
    return (unsigned __int128)host_nanoseconds() * wave->gpu->description.clock_mhz / 1000;
}

INLINE uint64_t real_time(Wave *wave) {
    wave->touched |= ACCESS_BY_OTHERS;
    return gpu_ticks();
}
