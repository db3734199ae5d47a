/* The model of the LDS banks. It only counts. */
#pragma once

#include "shader/instruction.h"

/* For one access of `lanes`, each at its byte offset. */
void count_bank_conflicts(const Wave *wave, const Row offsets, const Transfer *transfer, uint64_t lanes);
