/* Fetches, decodes and runs instructions. */
#pragma once

#include "device/address_space.h"
#include "shader/team.h"

#define NO_OTHER_WAVES UINT64_MAX

void forget_code(Mapping *mapping);
/* The mapping's entry for the word at `address`, which need not be decoded yet. */
Instruction *instruction_at(Mapping *code, uint64_t address);
/* Decodes into `in`, and keeps nothing. False unless there is an instruction that can run there. */
bool decode_at(const Gpu *gpu, const Mapping *code, uint64_t address, unsigned lanes, Instruction *in);

/*
 * Runs the team until its waves end, wait, part or have used up their budget. If other waves could run, it
 * also stops at `meeting` and after any jump, and then returns true.
 */
bool run_team(Team *team, uint64_t meeting);
