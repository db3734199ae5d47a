#pragma once

#include "shader/instruction.h"

/* The handler that does a vector instruction's arithmetic on ramps, or NULL. */
Handler *find_shortcut(const Opcode *opcode);
