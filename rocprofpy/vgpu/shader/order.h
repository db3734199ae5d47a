/*
 * A kernel is ordered if what it does can depend on the order in which its workgroups run. Short of a race,
 * that takes an instruction that looks at what others do meanwhile: a coherent load, an atomic operation that
 * returns a value or rounds, a grid barrier, a clock. Other kernels' workgroups can run on several threads.
 */
#pragma once

#include "device/gpu.h"

/* Follows every branch from the entry, the first time that it is asked. A call counts as ordered. */
bool kernel_is_ordered(Gpu *gpu, uint64_t entry, unsigned lanes, uint32_t *code_hint);
