// Kernels for the programs that call HSA directly. They use no hidden arguments, which those would have to
// fill.
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ void
#define LOAD(address) __atomic_load_n(address, __ATOMIC_ACQUIRE)

KERNEL empty() {}

KERNEL count_items(unsigned *count) { __atomic_fetch_add(count, 1, __ATOMIC_RELAXED); }

KERNEL set_flag(unsigned *flag) { __atomic_store_n(flag, 1, __ATOMIC_RELEASE); }

KERNEL wait_for_flag(unsigned *flag) {
    while (!LOAD(flag)) __builtin_amdgcn_s_sleep(1);
}

KERNEL busy(unsigned *, unsigned rounds) {
    for (unsigned round = 0; round < rounds; round++) __builtin_amdgcn_s_sleep(0);
}

// words[0] counts the kernels now running; words[1] becomes 1 once `wanted` of them were seen at once.
KERNEL meet(unsigned *words, unsigned wanted, unsigned patience) {
    if (__builtin_amdgcn_workgroup_id_x()) return;
    __atomic_fetch_add(&words[0], 1, __ATOMIC_ACQ_REL);
    for (unsigned round = 0; round < patience && !LOAD(&words[1]); round++)
        if (LOAD(&words[0]) >= wanted) __atomic_store_n(&words[1], 1, __ATOMIC_RELEASE);
    __atomic_fetch_sub(&words[0], 1, __ATOMIC_ACQ_REL);
}

// Ends once `wanted` launches that share its words have begun.
KERNEL rendezvous(unsigned *words, unsigned wanted) {
    if (__builtin_amdgcn_workgroup_id_x() || __builtin_amdgcn_workitem_id_x()) return;
    __atomic_fetch_add(words, 1, __ATOMIC_ACQ_REL);
    while (LOAD(words) < wanted) __builtin_amdgcn_s_sleep(1);
}

// Submits a packet as a kernel does. The words hold it, then the addresses of its slot and of the doorbell.
KERNEL enqueue(unsigned *words, unsigned index) {
    unsigned *slot = ((unsigned **)words)[8];
    for (int word = 15; word >= 0; word--) __atomic_store_n(slot + word, words[word], __ATOMIC_RELEASE);
    __atomic_store_n(((unsigned long **)words)[9], index, __ATOMIC_RELEASE);
}

KERNEL through_scratch(unsigned *words, unsigned index) {
    volatile unsigned own[100];
    own[index] = index;
    words[0] = own[99 - index];
}
