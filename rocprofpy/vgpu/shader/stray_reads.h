/*
 * Some kernels of AMD's libraries read a little outside their buffers or their LDS, and never use the value.
 * Silicon lets them, and a user can do nothing about it. So they get zeroes, where other kernels get a fault.
 */
#pragma once

#include "shader/instruction.h"

/* Whether the wave's kernel is a library's. The first time that one is, it warns of a read outside `what`. */
__attribute__((cold)) bool excuse_stray_read(const Wave *wave, const Instruction *in, const char *what);

/* Fills `bytes` from a range that is not all mapped. False unless it lies near a buffer and is excused. */
__attribute__((cold)) bool read_astray(const Wave *wave, const Instruction *in, uint64_t address,
                                       uint8_t *bytes, unsigned size);
