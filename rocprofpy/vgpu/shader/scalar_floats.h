#pragma once

#include "shader/instruction.h"

/* Completes an instruction that has scalar operands but the arithmetic of a vector one. */
void run_on_scalars(Instruction *in);
bool runs_on_scalars(const Instruction *in);
