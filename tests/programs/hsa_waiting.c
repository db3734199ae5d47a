/* Kernels that cannot end until others have run. Each scenario hangs if they are kept apart. */
#include <stdbool.h>
#include <sys/wait.h>

#include "hsa_support.h"

/* Arguments: how many queues, and how many rounds. In each round a kernel on every queue meets the others,
 * and is followed by an `empty` of 3 waves that needs nobody. With two GPUs, the queues alternate. */
static void collectives(void) {
    start();
    long count = number_argument(0), rounds = number_argument(1);
    if (gpu_count > 1) gpus[1].executable = load_code(gpus[1].agent, code_object_path);
    hsa_queue_t *queues[count];
    for (int n = 0; n < count; n++) queues[n] = make_queue_on(gpus[n % gpu_count], 1024);
    hsa_signal_t all_submitted = make_signal(1);
    for (int n = 0; n < count; n++) barrier(queues[n], all_submitted, NO_SIGNAL);
    for (int round = 0; round < rounds; round++) {
        arguments_t *meeting = make_arguments(NULL, count, 0);
        for (int n = 0; n < count; n++) {
            launch(queues[n], kernel_on(gpus[n % gpu_count], "rendezvous"), meeting, 64, NO_SIGNAL);
            launch(queues[n], kernel_on(gpus[n % gpu_count], "empty"), NULL, 192, NO_SIGNAL);
        }
    }
    hsa_signal_store_screlease(all_submitted, 0);
    for (int n = 0; n < count; n++) synchronize(queues[n]);
}

/* The consumer comes first. Argument: how many kernels stand before the producer in its queue. */
static void producer_and_consumer(void) {
    start();
    hsa_queue_t *consuming = make_queue(64), *producing = make_queue(64);
    arguments_t *flag = make_arguments(NULL, 0, 0);
    launch(consuming, kernel("wait_for_flag"), flag, 64, NO_SIGNAL);
    for (int n = 0; n < number_argument(0); n++) launch(producing, kernel("busy"), flag, 64, NO_SIGNAL);
    launch(producing, kernel("set_flag"), flag, 64, NO_SIGNAL);
    synchronize(consuming);
    synchronize(producing);
    launch(producing, kernel("empty"), NULL, 192, NO_SIGNAL);
    synchronize(producing);
}

/* A kernel on a third queue gets in line between the consumer and the producer. */
static void with_a_bystander(void) {
    start();
    hsa_queue_t *queues[] = {make_queue(64), make_queue(64), make_queue(64)};
    arguments_t *flag = make_arguments(NULL, 0, 0);
    launch(queues[0], kernel("wait_for_flag"), flag, 64, NO_SIGNAL);
    launch(queues[1], kernel("empty"), NULL, 192, NO_SIGNAL);
    launch(queues[2], kernel("set_flag"), flag, 64, NO_SIGNAL);
    for (int n = 0; n < 3; n++) synchronize(queues[n]);
}

/* Three kernels of one queue meet, five times. Only the first has the barrier bit, and all have a signal. */
static void in_one_queue(void) {
    start();
    hsa_queue_t *queue = make_queue(64);
    hsa_signal_t go = make_signal(1), done = make_signal(15);
    arguments_t *first = NULL;
    barrier(queue, go, NO_SIGNAL);
    for (int round = 0; round < 5; round++) {
        arguments_t *meeting = make_arguments(NULL, 3, 0);
        first = first ?: meeting;
        for (int n = 0; n < 3; n++) {
            hsa_kernel_dispatch_packet_t packet = dispatch_packet(kernel("rendezvous"), meeting, 64, done);
            if (n) packet.header &= ~BARRIER;
            submit(queue, &packet);
        }
    }
    launch(queue, kernel("empty"), NULL, 192, NO_SIGNAL);
    usleep(20000);
    REQUIRE(first->words[0] == 0);
    hsa_signal_store_screlease(go, 0);
    synchronize(queue);
    REQUIRE(hsa_signal_load_scacquire(done) == 0);
    CHECK(hsa_queue_destroy(queue));
    CHECK(hsa_shut_down());
}

/* One process's kernel waits until the other's has run, which the first hears of through a pipe. */
static void two_processes(void) {
    int running[2], released[2];
    char byte = 0;
    REQUIRE(!pipe(running) && !pipe(released));
    bool is_consumer = fork();
    start();
    hsa_queue_t *queue = make_queue(64);
    arguments_t *flag = make_arguments(NULL, 0, 0);
    if (is_consumer) {
        launch(queue, kernel("wait_for_flag"), flag, 64, NO_SIGNAL);
        REQUIRE(write(running[1], &byte, 1) == 1 && read(released[0], &byte, 1) == 1);
        __atomic_store_n(flag->words, 1, __ATOMIC_RELEASE);
    } else {
        REQUIRE(read(running[0], &byte, 1) == 1);
        launch(queue, kernel("set_flag"), flag, 64, NO_SIGNAL);
    }
    synchronize(queue);
    if (is_consumer) wait(NULL);
    else REQUIRE(write(released[1], &byte, 1) == 1);
    if (is_consumer) launch(queue, kernel("empty"), NULL, 192, NO_SIGNAL);
    synchronize(queue);
}

int main(int count, char **words) {
    return run_scenario(count, words,
                        (scenario_t[]){{"collectives", collectives},
                                       {"producer_and_consumer", producer_and_consumer},
                                       {"with_a_bystander", with_a_bystander},
                                       {"two_processes", two_processes},
                                       {"in_one_queue", in_one_queue},
                                       {0}});
}
