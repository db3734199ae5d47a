#include "map.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 256

static size_t entry_bytes(const Map *map) { return sizeof(uint64_t) + map->value_bytes; }

static uint64_t *entry_at(const Map *map, size_t position) {
    return (uint64_t *)(map->entries + position * entry_bytes(map));
}

/* The key's entry, or the empty one where it belongs. */
static uint64_t *entry_for(const Map *map, uint64_t key) {
    for (size_t position = hash_of(key);; position++) {
        uint64_t *entry = entry_at(map, position & (map->capacity - 1));
        if (*entry == key || *entry == 0) return entry;
    }
}

void *map_find(const Map *map, uint64_t key) {
    if (!map->count) return NULL;
    uint64_t *entry = entry_for(map, key);
    return *entry ? entry + 1 : NULL;
}

static void grow(Map *map) {
    Map larger = *map;
    larger.capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY;
    larger.entries = calloc(larger.capacity, entry_bytes(map));
    if (!larger.entries) return;
    for (size_t position = 0; position < map->capacity; position++) {
        const uint64_t *entry = entry_at(map, position);
        if (*entry) memcpy(entry_for(&larger, *entry), entry, entry_bytes(map));
    }
    free(map->entries);
    *map = larger;
}

void *map_insert(Map *map, uint64_t key) {
    void *value = map_find(map, key);
    if (value) return value;
    if (2 * map->count >= map->capacity) grow(map);
    if (2 * map->count >= map->capacity) return NULL;
    uint64_t *entry = entry_for(map, key);
    *entry = key;
    map->count++;
    return entry + 1;
}

void *map_next(const Map *map, size_t *position, uint64_t *key) {
    while (*position < map->capacity) {
        uint64_t *entry = entry_at(map, (*position)++);
        if ((*key = *entry)) return entry + 1;
    }
    return NULL;
}

void map_free(Map *map) {
    free(map->entries);
    *map = (Map){.value_bytes = map->value_bytes};
}
