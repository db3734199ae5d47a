/* The PM4 commands that work on memory alone, with which ROCr empties its buffers of PC samples. */
#pragma once

#include "device/queue.h"

void pm4_swap(Queue *queue, const uint32_t *words);
void pm4_store_swapped(Queue *queue, const uint32_t *words);
bool pm4_memory_is_equal(Queue *queue, const uint32_t *words);
void pm4_copy(Queue *queue, const uint32_t *words);
void pm4_write(Queue *queue, const uint32_t *words);
