/* Exits as a signal handler might, in the middle of the probe's work on the third packet. */
#include <stdint.h>
#include <stdlib.h>

#define ADD_WRITE_INDEX_RELAXED 25

static uint64_t (*add_write_index)(void *, uint64_t);

static uint64_t interrupted(void *queue, uint64_t count) {
    static int calls;
    if (++calls == 3) exit(3);
    return add_write_index(queue, count);
}

_Bool OnLoad(void ***table) {
    add_write_index = table[2][ADD_WRITE_INDEX_RELAXED];
    table[2][ADD_WRITE_INDEX_RELAXED] = interrupted;
    return 1;
}
