#pragma once

#include "shader/instruction.h"

/* The handler that does a vector instruction's arithmetic on affine registers, or NULL. */
TeamHandler *find_fast_path(const Opcode *opcode);
