/* A tool beneath the probe, which prints a letter for each packet on its way to the hardware. */
#include <stdint.h>
#include <stdio.h>

typedef void writer_t(const void *, uint64_t);
typedef void handler_t(const uint64_t *, uint64_t, uint64_t, void *, writer_t);
static int (*register_handler)(void *, handler_t, void *);

static void watch(const uint64_t *packets, uint64_t count, uint64_t index, void *data, writer_t write) {
    for (const uint64_t *packet = packets; packet < packets + 8 * count; packet += 8) {
        char letter = "P?KB"[packet[0] & 3];
        putchar(letter == 'B' && packet[1] ? 'W' : letter);
    }
    write(packets, count);
}

/* ROCr calls the handler that was registered last first. */
static int register_after_ours(void *queue, handler_t handler, void *data) {
    return register_handler(queue, watch, NULL) ?: register_handler(queue, handler, data);
}

_Bool OnLoad(uint32_t **table) {
    uint32_t *amd_ext = table[3], table_bytes = amd_ext[1];
    void **slot = (void **)amd_ext + (table_bytes >= 456 ? 320 : 304) / 8;
    register_handler = *slot;
    *slot = register_after_ours;
    return 1;
}
