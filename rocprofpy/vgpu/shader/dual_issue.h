#pragma once

#include "shader/instruction.h"

/* Makes `second` a part of `in`. Neither has modifiers. */
void issue_together(Instruction *in, const Instruction *second, bool has_avx2);
