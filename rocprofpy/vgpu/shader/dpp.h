#pragma once

#include "shader/instruction.h"

/* Marks a control whose lower bits name a lane for each of eight. */
enum { DPP8 = 1 << 24 };

bool is_dpp_control(unsigned control, bool is_radeon);
/* Permutes `rows` of the first source in place. Returns the lanes that go on to write a result. */
uint64_t apply_dpp_to(Row *source, unsigned rows, const Instruction *in, uint64_t active);
