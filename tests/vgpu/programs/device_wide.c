/*
 * Counts four launches one by one, then all at once from a queue of its own. It prints where samples go,
 * reads the command buffers for that address from stdin, and prints a line of samples for each reading.
 */
#include "../../programs/hsa_support.h"

enum { QUEUES = 4, ITEMS = 64 * 50, BUFFER_BYTES = 1 << 20 };
enum { ENABLE, START, READ, READ_AND_STOP, STREAMS };

static struct {
    uint64_t address;
    uint32_t bytes;
} streams[STREAMS];
static uint64_t *samples;

static void *shared_buffer(void) {
    void *buffer;
    enum { EXECUTABLE = 4 }; /* which ROCm 5 rejects, and does not need */
    hsa_amd_memory_pool_t pool = {kernarg_region.handle};
    if (hsa_amd_memory_pool_allocate(pool, BUFFER_BYTES, EXECUTABLE, &buffer))
        CHECK(hsa_amd_memory_pool_allocate(pool, BUFFER_BYTES, 0, &buffer));
    CHECK(hsa_amd_agents_allow_access(1, &gpus[0].agent, NULL, buffer));
    return buffer;
}

static void run_stream(hsa_queue_t *queue, int which) {
    uint64_t address = streams[which].address;
    uint32_t packet[16] = {1 << 16 | BARRIER, 0xc0023f00, address, address >> 32,
                           0x10800000 | streams[which].bytes / 4};
    submit(queue, packet);
    synchronize(queue);
}

static void report(const char *label, hsa_queue_t *queue, int which) {
    run_stream(queue, which);
    printf("%s", label);
    for (long i = 0; i < number_argument(0); i++) printf(" %lu", samples[i]);
    printf("\n");
}

static void count(void) {
    start();
    printf("%p\n", samples = shared_buffer());
    fflush(stdout);
    for (int i = 0; i < STREAMS; i++) {
        void *commands = shared_buffer();
        REQUIRE(fread(&streams[i].bytes, 4, 1, stdin) && fread(commands, streams[i].bytes, 1, stdin));
        streams[i].address = (uint64_t)commands;
    }
    hsa_queue_t *queues[QUEUES], *counting = make_queue(64), *not_enabled = make_queue(64);
    arguments_t *arguments[QUEUES];
    for (int i = 0; i < QUEUES; i++) {
        arguments[i] = make_arguments(&(arguments_t){shared_buffer()}, 100 * (i + 1), 0);
        run_stream(queues[i] = make_queue(64), ENABLE);
    }
    hsa_signal_t gate = make_signal(1);
    run_stream(counting, START);
    report("before", counting, READ);
    for (int i = 0; i < QUEUES; i++) {
        barrier(queues[i], gate, NO_SIGNAL);
        launch(queues[i], kernel("revisit"), arguments[i], ITEMS, NO_SIGNAL);
    }
    hsa_signal_store_screlease(gate, 0);
    for (int i = 0; i < QUEUES; i++) {
        report("during", counting, READ);
        synchronize(queues[i]);
    }
    report("after", counting, READ);
    report("after", counting, READ_AND_STOP);

    for (int i = 0; i < QUEUES; i++) {
        run_stream(queues[i], START);
        launch(queues[i], kernel("revisit"), arguments[i], ITEMS, NO_SIGNAL);
        report("alone", queues[i], READ_AND_STOP);
    }
    run_stream(counting, START);
    launch(not_enabled, kernel("revisit"), arguments[0], ITEMS, NO_SIGNAL);
    synchronize(not_enabled);
    report("not_enabled", counting, READ_AND_STOP);
}

int main(int words, char **arguments) {
    return run_scenario(words, arguments, (scenario_t[]){{"count", count}, {}});
}
