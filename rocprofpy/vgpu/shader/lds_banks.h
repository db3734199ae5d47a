/* The model of the LDS banks. It only counts. */
#pragma once

#include "shader/team.h"

/* For one access of `lanes`, each at its byte offset. */
void count_bank_conflicts(const Wave *wave, const Row offsets, const Transfer *transfer, uint64_t lanes);
/* For waves whose offsets differ from these only by a whole number of words. */
void count_team_conflicts(const Team *team, const uint32_t *steps, const Transfer *transfer);
