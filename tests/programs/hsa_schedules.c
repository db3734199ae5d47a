/* Ways of using queues that have hung or crashed profilers. */
#include "hsa_support.h"

/* Arguments: the queue's size, and how many launches to make without waiting. Launch n has n % 7 + 1 waves.
 * Prints the most memory that the process held, in KiB. */
static void flood(void) {
    start();
    hsa_queue_t *queue = make_queue(number_argument(0));
    uint64_t empty = kernel("empty");
    long launches = number_argument(1);
    hsa_signal_t done = make_signal(launches / 3);
    for (long n = 0; n < launches; n++)
        launch(queue, empty, NULL, 64 * (n % 7 + 1), n % 3 == 2 ? done : NO_SIGNAL);
    wait_for(done);
    synchronize(queue);
    REQUIRE(hsa_signal_load_relaxed(done) == 0);
    printf("%ld\n", peak_memory_kib());
}

static void only_barriers(void) {
    start();
    hsa_queue_t *queue = make_queue(64);
    launch(queue, kernel("busy"), make_arguments(NULL, 200000, 0), 64, NO_SIGNAL);
    for (int n = 0; n < 5000; n++) barrier(queue, NO_SIGNAL, NO_SIGNAL);
    synchronize(queue);
}

/* 4,096 packets behind one doorbell, placed so that they wrap around the ring's end. */
static void batch(void) {
    start();
    hsa_queue_t *queue = make_queue(4096);
    for (uint32_t n = 0; n < queue->size - 1000; n++) barrier(queue, NO_SIGNAL, NO_SIGNAL);
    synchronize(queue);
    uint64_t last = 0, empty = kernel("empty");
    for (int n = 0; n < 4096; n++) {
        hsa_kernel_dispatch_packet_t packet = dispatch_packet(empty, NULL, 64 * (n % 7 + 1), NO_SIGNAL);
        last = put(queue, &packet);
    }
    hsa_signal_store_screlease(queue->doorbell_signal, last);
    synchronize(queue);
}

static void *flood_own_queue(void *index) {
    hsa_queue_t *queue = make_queue(64);
    uint64_t empty = kernel("empty");
    printf("%d %ld\n", gettid(), (long)index + 1);
    for (int n = 0; n < 300; n++) launch(queue, empty, NULL, 64 * ((long)index + 1), NO_SIGNAL);
    synchronize(queue);
    CHECK(hsa_queue_destroy(queue));
    return NULL;
}

/* Each thread prints its id and the waves in each of its launches. */
static void eight_threads(void) {
    start();
    on_threads(8, flood_own_queue);
}

/* The first queue's kernel is submitted first, but has to wait for the second queue's. */
static void crossed_queues(void) {
    start();
    hsa_queue_t *first = make_queue(64), *second = make_queue(64);
    hsa_signal_t released = make_signal(1);
    launch(first, kernel("empty"), NULL, 64, NO_SIGNAL);
    barrier(first, released, NO_SIGNAL);
    for (int n = 0; n < 40; n++) launch(first, kernel("empty"), NULL, 128, NO_SIGNAL);
    usleep(20000);
    launch(second, kernel("empty"), NULL, 192, released);
    synchronize(first);
}

static void destroyed_with_work(void) {
    start();
    hsa_queue_t *doomed = make_queue(64), *survivor = make_queue(64);
    arguments_t *never = make_arguments(NULL, 0, 0);
    launch(doomed, kernel("wait_for_flag"), never, 64, NO_SIGNAL);
    launch(doomed, kernel("set_flag"), never, 64, NO_SIGNAL);
    launch(survivor, kernel("empty"), NULL, 192, NO_SIGNAL);
    CHECK(hsa_queue_destroy(doomed));
    synchronize(survivor);
}

static void cooperative_queues(void) {
    start();
    for (int round = 0; round < 2; round++) {
        hsa_queue_t *queues[2];
        for (int n = 0; n < 2; n++)
            CHECK(hsa_queue_create(gpus[0].agent, 64, HSA_QUEUE_TYPE_COOPERATIVE, NULL, NULL, 0, 0,
                                   &queues[n]));
        for (int n = 0; n < 2; n++) {
            launch(queues[n], kernel("empty"), NULL, 64 * (n + 1), NO_SIGNAL);
            synchronize(queues[n]);
            CHECK(hsa_queue_destroy(queues[n]));
        }
    }
}

/* Thread 0 launches throughout. The others load, use and unload the code objects given as arguments. */
static void *load_or_launch(void *index) {
    hsa_queue_t *queue = make_queue(64);
    uint64_t empty = kernel("empty");
    for (int n = 0; !index && n < 2000; n++) launch(queue, empty, NULL, 64, NO_SIGNAL);
    for (int n = 0; index && n < 20; n++) {
        gpu_t loaded = {gpus[0].agent, load_code(gpus[0].agent, scenario_arguments[n % 2])};
        launch(queue, kernel_on(loaded, n % 2 ? "odd" : "even"), NULL, n % 2 ? 192 : 128, NO_SIGNAL);
        synchronize(queue);
        CHECK(hsa_executable_destroy(loaded.executable));
    }
    synchronize(queue);
    return NULL;
}

static void reloading(void) {
    start();
    on_threads(3, load_or_launch);
}

enum { STRESS_QUEUES = 4, STRESS_THREADS = 3, STRESS_STEPS = 400 };
static hsa_queue_t *stress_queues[STRESS_QUEUES];

/* A dependency always points at an earlier submission, so the program alone cannot deadlock. */
static void *random_steps(void *index) {
    unsigned seed = number_argument(0) * STRESS_THREADS + (long)index;
    uint64_t busy = kernel("busy");
    arguments_t *lengths[] = {make_arguments(NULL, 0, 0), make_arguments(NULL, 300, 0)};
    hsa_signal_t earlier = NO_SIGNAL;
    for (int step = 0; step < STRESS_STEPS; step++) {
        hsa_queue_t *queue = stress_queues[rand_r(&seed) % STRESS_QUEUES];
        int choice = rand_r(&seed) % 16;
        hsa_signal_t done = choice % 4 ? NO_SIGNAL : make_signal(1);
        hsa_kernel_dispatch_packet_t packet =
            dispatch_packet(busy, lengths[rand_r(&seed) % 2], 64 * (1 + rand_r(&seed) % 9), done);
        if (rand_r(&seed) % 2) packet.header &= ~BARRIER;
        if (choice < 3) barrier(queue, earlier, NO_SIGNAL);
        submit(queue, &packet);
        if (done.handle) earlier = done;
        if (choice == 14 && earlier.handle) wait_for(earlier);
        if (choice == 15) usleep(rand_r(&seed) % 200);
    }
    return NULL;
}

/* Argument: the seed. */
static void stress(void) {
    start();
    for (int n = 0; n < STRESS_QUEUES; n++) stress_queues[n] = make_queue(64 << n);
    on_threads(STRESS_THREADS, random_steps);
    for (int n = 0; n < STRESS_QUEUES; n++) synchronize(stress_queues[n]);
    for (int n = 0; n < STRESS_QUEUES; n++) CHECK(hsa_queue_destroy(stress_queues[n]));
}

int main(int count, char **words) {
    return run_scenario(count, words,
                        (scenario_t[]){{"flood", flood},
                                       {"only_barriers", only_barriers},
                                       {"batch", batch},
                                       {"eight_threads", eight_threads},
                                       {"crossed_queues", crossed_queues},
                                       {"destroyed_with_work", destroyed_with_work},
                                       {"cooperative_queues", cooperative_queues},
                                       {"reloading", reloading},
                                       {"stress", stress},
                                       {0}});
}
