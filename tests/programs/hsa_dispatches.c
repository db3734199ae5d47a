/* Ordinary uses of one or a few queues. */
#include "hsa_support.h"

/* Arguments: six numbers a dispatch, the grid and then the workgroup, in work-items. */
static void grids(void) {
    start();
    hsa_queue_t *queue = make_queue(256);
    for (int at = 0; scenario_arguments[at]; at += 6) {
        arguments_t *arguments = make_arguments(NULL, 0, 0);
        hsa_kernel_dispatch_packet_t packet = dispatch_packet(kernel("count_items"), arguments, 1, NO_SIGNAL);
        packet.setup = 3;
        packet.grid_size_x = number_argument(at);
        packet.grid_size_y = number_argument(at + 1);
        packet.grid_size_z = number_argument(at + 2);
        packet.workgroup_size_x = number_argument(at + 3);
        packet.workgroup_size_y = number_argument(at + 4);
        packet.workgroup_size_z = number_argument(at + 5);
        submit(queue, &packet);
        synchronize(queue);
        REQUIRE(arguments->words[0] == packet.grid_size_x * packet.grid_size_y * packet.grid_size_z);
    }
    CHECK(hsa_queue_destroy(queue));
    CHECK(hsa_shut_down());
}

/* Arguments: kernel:waves, as often as wanted. */
static void sequence(void) {
    start();
    hsa_queue_t *queue = make_queue(256);
    arguments_t *arguments = make_arguments(NULL, 0, 0);
    for (char **word = scenario_arguments; *word; word++) {
        char *name = strtok(*word, ":");
        launch(queue, kernel(name), arguments, 64 * atoi(strtok(NULL, ":")), NO_SIGNAL);
    }
    synchronize(queue);
}

/* Arguments: how many kernels should meet, and for how many rounds each looks out. Queue n runs n waves. */
static void four_queues(void) {
    start();
    arguments_t *arguments = make_arguments(NULL, number_argument(0), number_argument(1));
    hsa_signal_t go = make_signal(1), done = make_signal(4);
    for (int waves = 1; waves <= 4; waves++) {
        hsa_queue_t *queue = make_queue(256);
        hsa_kernel_dispatch_packet_t packet = dispatch_packet(kernel("meet"), arguments, waves, done);
        packet.workgroup_size_x = 1;
        barrier(queue, go, NO_SIGNAL);
        submit(queue, &packet);
    }
    hsa_signal_store_screlease(go, 0);
    wait_for(done);
    puts(arguments->words[1] ? "met" : "alone");
}

/* Prints what the application learns of its kernel's times, and then of a barrier that reuses the signal. */
static void own_timing(void) {
    start();
    hsa_queue_t *queue = make_queue(256);
    CHECK(hsa_amd_profiling_set_profiler_enabled(queue, 1));
    hsa_signal_t done = make_signal(1);
    hsa_amd_profiling_dispatch_time_t times;
    for (int round = 0; round < 2; round++) {
        hsa_signal_store_screlease(done, 1);
        if (round) barrier(queue, NO_SIGNAL, done);
        else launch(queue, kernel("busy"), make_arguments(NULL, 20000, 0), 64, done);
        wait_for(done);
        CHECK(hsa_amd_profiling_get_dispatch_time(gpus[0].agent, done, &times));
        printf("%lu %lu\n", times.start, times.end);
    }
    CHECK(hsa_amd_profiling_set_profiler_enabled(queue, 0));
    launch(queue, kernel("busy"), make_arguments(NULL, 20000, 0), 64, NO_SIGNAL);
    synchronize(queue);
}

/* The packet of runtimes after 7.0: 5 x 3 x 2 clusters of 2 x 1 x 4 workgroups. It depends on a signal. */
static void extended(void) {
    start();
    hsa_queue_t *queue = make_queue(64);
    hsa_kernel_dispatch_packet_t packet = dispatch_packet(kernel("empty"), NULL, 32, NO_SIGNAL);
    packet.header = HSA_PACKET_TYPE_VENDOR_SPECIFIC | BARRIER | FENCES;
    packet.setup = 3 | 3 << 8;
    packet.grid_size_x = 5;
    packet.grid_size_y = 3 | 2 << 16;
    packet.grid_size_z = 2 | 1 << 8 | 4 << 16;
    packet.reserved2 = make_signal(0).handle;
    submit(queue, &packet);
    synchronize(queue);
}

/* GPU n runs n + 1 waves. */
static void every_gpu(void) {
    start();
    for (int index = 0; index < gpu_count; index++) {
        if (index) gpus[index].executable = load_code(gpus[index].agent, code_object_path);
        hsa_queue_t *queue = make_queue_on(gpus[index], 64);
        launch(queue, kernel_on(gpus[index], "empty"), NULL, 64 * (index + 1), NO_SIGNAL);
        synchronize(queue);
    }
}

int main(int count, char **words) {
    return run_scenario(count, words,
                        (scenario_t[]){{"grids", grids},
                                       {"sequence", sequence},
                                       {"four_queues", four_queues},
                                       {"own_timing", own_timing},
                                       {"extended", extended},
                                       {"every_gpu", every_gpu},
                                       {0}});
}
