/* Another profiler, which takes over hsa_queue_create as rocprofiler-sdk does. It prints a letter for each
 * packet on its way to the hardware. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef void writer_t(const void *, uint64_t);
typedef void handler_t(const uint64_t *, uint64_t, uint64_t, void *, writer_t);
static int (*register_handler)(void *, handler_t, void *);

/* No GPU that is simulated knows the extended dispatch packet, so here it becomes an ordinary one. */
static void make_ordinary(uint8_t *packet) {
    uint16_t *workgroup = (uint16_t *)(packet + 4), *clusters_yz = (uint16_t *)(packet + 16);
    uint32_t *grid = (uint32_t *)(packet + 12), clusters[] = {*grid, clusters_yz[0], clusters_yz[1]};
    uint32_t cluster_size[] = {packet[20], packet[21], packet[22]};
    for (int axis = 0; axis < 3; axis++) grid[axis] = clusters[axis] * cluster_size[axis] * workgroup[axis];
    packet[0] = 2;
    packet[2] = packet[3];
    packet[3] = 0;
    memset(packet + 48, 0, 8);
}

static void watch(const uint64_t *given, uint64_t count, uint64_t index, void *data, writer_t write) {
    uint64_t packets[8 * count];
    memcpy(packets, given, sizeof packets);
    for (uint64_t *packet = packets; packet < packets + 8 * count; packet += 8) {
        if ((packet[0] & 0xff00ff) == 0x030000) make_ordinary((uint8_t *)packet);
        char letter = "P?KB"[packet[0] & 3];
        putchar(letter == 'B' && packet[1] ? 'W' : letter);
    }
    write(packets, count);
}

static int (*create_intercept_queue)(uint64_t, uint32_t, uint32_t, void *, void *, uint32_t, uint32_t,
                                     void **);

static int create_queue(uint64_t agent, uint32_t size, uint32_t type, void *on_error, void *data,
                        uint32_t scratch, uint32_t lds, void **queue) {
    return create_intercept_queue(agent, size, type, on_error, data, scratch, lds, queue)
               ?: register_handler(*queue, watch, NULL);
}

_Bool OnLoad(uint32_t **table) {
    uint32_t *core = table[2], *amd_ext = table[3], table_bytes = amd_ext[1];
    void **intercepting = (void **)amd_ext + (table_bytes >= 456 ? 312 : 296) / 8;
    create_intercept_queue = intercepting[0];
    register_handler = intercepting[1];
    ((void **)core)[72 / 8] = create_queue;
    return 1;
}
