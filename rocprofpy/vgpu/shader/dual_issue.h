#pragma once

#include "shader/instruction.h"

/* Makes `second` a part of `in`. Neither has modifiers. */
void issue_together(Instruction *in, const Instruction *second);
/* Makes two ordinary instructions of a dual one, which is quicker, unless each reads what the other writes.
 */
bool split_dual(Instruction *in, Instruction *later);
