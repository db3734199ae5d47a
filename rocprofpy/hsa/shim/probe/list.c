#include "list.h"

#include <stdlib.h>
#include <string.h>

bool make_room_for_one(void *items, size_t count, size_t *capacity, size_t item_bytes) {
    if (count < *capacity) return true;
    void *array;
    memcpy(&array, items, sizeof array);
    array = reallocarray(array, 2 * count + 16, item_bytes);
    if (!array) return false;
    memcpy(items, &array, sizeof array);
    *capacity = 2 * count + 16;
    return true;
}
