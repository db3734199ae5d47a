/* Each scenario prints one figure: nanoseconds for each repeat, or KiB. */
#include <stdbool.h>
#include <time.h>

#include "hsa_support.h"

#define SLOTS 4096

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

/* The best of several rounds, after one that warms up. Arguments: the kernel, its length, and how many. */
static void launch_rounds(int rounds, bool until_finished) {
    start();
    hsa_queue_t *queue = make_queue(SLOTS);
    uint64_t object = kernel(scenario_arguments[0]);
    arguments_t *arguments = make_arguments(NULL, number_argument(1), 0);
    long count = number_argument(2);
    double best = 1e18;
    for (int round = 0; round <= rounds; round++) {
        double begun = now();
        for (long n = 0; n < count; n++) launch(queue, object, arguments, 1, NO_SIGNAL);
        double submitted = now();
        synchronize(queue);
        double each = ((until_finished ? now() : submitted) - begun) / count;
        if (round && each < best) best = each;
    }
    printf("%f\n", best);
}

static void throughput(void) { launch_rounds(5, true); }

static void submission(void) { launch_rounds(50, false); }

static void calls(void) {
    start();
    hsa_queue_t *queue = make_queue(64);
    long count = number_argument(0);
    double begun = now();
    for (long n = 0; n < count; n++) hsa_queue_load_write_index_relaxed(queue);
    printf("%f\n", (now() - begun) / count);
}

static void memory(void) {
    start();
    hsa_queue_t *queue = make_queue(SLOTS);
    launch(queue, kernel("empty"), NULL, 64, NO_SIGNAL);
    synchronize(queue);
    printf("%ld\n", peak_memory_kib());
}

int main(int count, char **words) {
    return run_scenario(count, words,
                        (scenario_t[]){{"throughput", throughput},
                                       {"submission", submission},
                                       {"calls", calls},
                                       {"memory", memory},
                                       {0}});
}
