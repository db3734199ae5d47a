/* A hash map from non-zero handles to values of one size. Entries stay; handles are reused instead. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *entries;
    size_t value_bytes, capacity, count;
} map_t;

void *map_find(const map_t *map, uint64_t key);
/* The key's value, zeroed if new, or null without memory. Moves the other values. */
void *map_insert(map_t *map, uint64_t key);
/* The next value and its key, or null at the end. `position` starts at zero. */
void *map_next(const map_t *map, size_t *position, uint64_t *key);
void map_free(map_t *map);
