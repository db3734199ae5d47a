#pragma once

#include "shader/instruction.h"

/* Does the instruction's transfer. NULL if the wave has paused before it. */
const Instruction *move_in_lds(Wave *wave, const Instruction *in);
