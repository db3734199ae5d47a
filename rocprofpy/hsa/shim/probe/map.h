/* A hash map from non-zero handles to values of one size. Entries stay; handles are reused instead. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *entries;
    size_t value_bytes, capacity, count;
} Map;

static inline uint32_t hash_of(uint64_t key) { return key * 0x9e3779b97f4a7c15ull >> 32; }

void *map_find(const Map *map, uint64_t key);
/* The key's value, zeroed if new, or null without memory. Moves the other values. */
void *map_insert(Map *map, uint64_t key);
/* The next value and its key, or null at the end. `position` starts at zero. */
void *map_next(const Map *map, size_t *position, uint64_t *key);
void map_free(Map *map);
