#pragma once

#include "shader/instruction.h"

/* Gives a decoded instruction the narrower event that gfx950's counters tell apart, if there is one. */
void refine_event(Instruction *in);
