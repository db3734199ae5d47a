/* What a program may do with a queue besides launching, all of which has to work on the one it is given. */
#include "hsa_support.h"

#include <dlfcn.h>
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>

static volatile int64_t *doorbell_value(const hsa_queue_t *queue) {
    return &((amd_signal_t *)queue->doorbell_signal.handle)->value;
}

/* Prints what can be asked of a queue, to be compared with an unprofiled run. */
static void properties(void) {
    start();
    hsa_queue_t *queue = make_queue(128);
    const amd_queue_t *inside = (const amd_queue_t *)queue;
    uint32_t mask = 0x0f0f;
    printf("%u %u %u\n", queue->size, queue->type, queue->features);
    printf("%x %x %u %u\n", inside->group_segment_aperture_base_hi, inside->private_segment_aperture_base_hi,
           inside->max_cu_id, inside->max_wave_id);
    CHECK(hsa_amd_queue_set_priority(queue, HSA_AMD_QUEUE_PRIORITY_HIGH));
    CHECK(hsa_amd_queue_cu_set_mask(queue, 32, &mask));
    mask = 0;
    CHECK(hsa_amd_queue_cu_get_mask(queue, 32, &mask));
    printf("%x\n", mask);
    hsa_status_t (*get_info)(hsa_queue_t *, int, void *) = dlsym(RTLD_DEFAULT, "hsa_amd_queue_get_info");
    hsa_agent_t owner = gpus[0].agent;
    if (get_info) CHECK(get_info(queue, 0, &owner));
    REQUIRE(owner.handle == gpus[0].agent.handle);
    launch(queue, kernel("empty"), NULL, 64, NO_SIGNAL);
    synchronize(queue);
    CHECK(hsa_queue_inactivate(queue));
    CHECK(hsa_queue_destroy(queue));
}

/* Launches 1 to 3 waves with no call of hsa_signal_store: by another operation, directly, and by a kernel. */
static void other_doorbells(void) {
    start();
    hsa_queue_t *queue = make_queue(64), *parent = make_queue(64);
    hsa_signal_t done = make_signal(1);
    for (int waves = 1; waves <= 3; waves++) {
        hsa_signal_store_screlease(done, 1);
        hsa_kernel_dispatch_packet_t packet = dispatch_packet(kernel("empty"), NULL, 64 * waves, done);
        if (waves == 1) hsa_signal_silent_store_screlease(queue->doorbell_signal, put(queue, &packet));
        if (waves == 2) *doorbell_value(queue) = put(queue, &packet);
        if (waves == 3) {
            uint64_t index =
                __atomic_fetch_add(&((amd_queue_t *)queue)->write_dispatch_id, 1, __ATOMIC_RELAXED);
            arguments_t *arguments = make_arguments(NULL, index, 0);
            void *addresses[] = {(char *)queue->base_address + 64 * index, (void *)doorbell_value(queue)};
            memcpy(mempcpy(arguments->words, &packet, sizeof packet), addresses, sizeof addresses);
            launch(parent, kernel("enqueue"), arguments, 1, NO_SIGNAL);
        }
        wait_for(done);
    }
    synchronize(parent);
}

static void note_source(hsa_status_t status, hsa_queue_t *source, void *found) {
    __atomic_store_n((hsa_queue_t **)found, source, __ATOMIC_RELEASE);
}

/* Asks for more scratch than any GPU has, which the runtime reports to the queue's callback. */
static void error_callback(void) {
    start();
    hsa_queue_t *queue, *source = NULL;
    CHECK(hsa_queue_create(gpus[0].agent, 64, HSA_QUEUE_TYPE_MULTI, note_source, &source, 0, 0, &queue));
    hsa_kernel_dispatch_packet_t packet = dispatch_packet(kernel("through_scratch"), NULL, 64, NO_SIGNAL);
    packet.private_segment_size = 1u << 30;
    submit(queue, &packet);
    while (!__atomic_load_n(&source, __ATOMIC_ACQUIRE)) usleep(1000);
    REQUIRE(source == queue);
}

/* Makes and destroys queues of two sizes. Prints the KiB that the process grew by in the last three quarters.
 */
static void come_and_go(void) {
    start();
    long before = 0;
    for (int n = 0; n < 80; n++) {
        if (n == 20) before = peak_memory_kib();
        hsa_queue_t *queue = make_queue(4096 << n % 2);
        launch(queue, kernel("empty"), NULL, 64, NO_SIGNAL);
        synchronize(queue);
        CHECK(hsa_queue_destroy(queue));
    }
    printf("%ld\n", peak_memory_kib() - before);
    CHECK(hsa_shut_down());
}

/* The runtime has a second user, whose leaving must not end the profile. */
static void two_users(void) {
    start();
    hsa_queue_t *queue = make_queue(64);
    for (int waves = 1; waves <= 2; waves++) {
        CHECK(hsa_init());
        launch(queue, kernel("empty"), NULL, 64 * waves, NO_SIGNAL);
        synchronize(queue);
        CHECK(hsa_shut_down());
    }
    CHECK(hsa_queue_destroy(queue));
    CHECK(hsa_shut_down());
}

static hsa_queue_t *used_at_exit;
static arguments_t *items_run;

static void finish_at_exit(void) {
    launch(used_at_exit, kernel("count_items"), items_run, 1, NO_SIGNAL);
    synchronize(used_at_exit);
    CHECK(hsa_queue_destroy(used_at_exit));
    printf("%u\n", items_run->words[0]);
}

/* Launches until something makes it exit, and once more then. Prints how many launches ran. */
static void busy_until_exit(void) {
    atexit(finish_at_exit);
    start();
    used_at_exit = make_queue(64);
    items_run = make_arguments(NULL, 0, 0);
    for (;;) launch(used_at_exit, kernel("count_items"), items_run, 1, NO_SIGNAL);
}

int main(int count, char **words) {
    return run_scenario(count, words,
                        (scenario_t[]){{"properties", properties},
                                       {"other_doorbells", other_doorbells},
                                       {"error_callback", error_callback},
                                       {"come_and_go", come_and_go},
                                       {"busy_until_exit", busy_until_exit},
                                       {"two_users", two_users},
                                       {0}});
}
