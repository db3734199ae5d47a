/* Arrays that grow. A list is any struct with `items`, `count` and `capacity`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Both are false without memory. */
#define MAKE_ROOM(list) \
    make_room_for_one(&(list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items)
#define APPEND(list, ...) (MAKE_ROOM(list) && ((list)->items[(list)->count++] = (__VA_ARGS__), true))
bool make_room_for_one(void *items, size_t count, size_t *capacity, size_t item_bytes);
