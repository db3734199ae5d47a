/* PC sampling: what the driver has set up, and the part of ROCr's trap handler that stores a sample. */
#pragma once

#include <stdint.h>

/* As the driver numbers them. */
enum { HOST_TRAP = 1, STOCHASTIC = 2 };

typedef struct {
    uint64_t trap_memory; /* TMA, which holds the address of each method's buffer */
    unsigned method;      /* zero while there is no session */
    uint64_t instructions_per_sample;
} Sampling;

struct Wave;
struct Instruction;

/* To be called before each instruction of each wave while its GPU `is_sampled`, from any thread. */
void sampling_offer(const struct Wave *wave, const struct Instruction *in);
