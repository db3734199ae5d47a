/* Moves data between a wave's registers and its workgroup's LDS. */
#pragma once

#include "shader/memory_unit.h"

/* Checks the offsets first. */
void access_lds(Wave *wave, const Instruction *in, const Access *access, const Row offsets, uint64_t lanes);

/* For the instructions that are just a transfer. */
Handler move_in_lds;
TeamHandler lds_transfer_baseline, lds_transfer_avx2;
