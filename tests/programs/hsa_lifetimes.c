/* Ways in which processes start, multiply and end. */
#include <signal.h>
#include <sys/wait.h>

#include "hsa_support.h"

static hsa_queue_t *launch_and_wait(int launches, int waves) {
    hsa_queue_t *queue = make_queue(64);
    for (int n = 0; n < launches; n++) launch(queue, kernel("empty"), NULL, 64 * waves, NO_SIGNAL);
    synchronize(queue);
    return queue;
}

static void end_by(const char *way) {
    if (!strcmp(way, "exit")) exit(0);
    if (!strcmp(way, "_exit")) _exit(0);
    if (!strcmp(way, "abort")) abort();
    if (!strcmp(way, "segfault")) *(volatile int *)0 = 0;
    raise(atoi(way));
}

/* Argument: the way to end, at once after ten kernels were seen to finish. */
static void sudden_end(void) {
    start();
    launch_and_wait(10, 2);
    end_by(scenario_arguments[0]);
}

/* The same, but nothing waits through HSA, and a kernel hangs with another behind it. */
static void end_while_hung(void) {
    start();
    hsa_queue_t *queue = make_queue(64);
    arguments_t *reached = make_arguments(NULL, 0, 0);
    for (int n = 0; n < 9; n++) launch(queue, kernel("empty"), NULL, 128, NO_SIGNAL);
    launch(queue, kernel("set_flag"), reached, 128, NO_SIGNAL);
    launch(queue, kernel("wait_for_flag"), make_arguments(NULL, 0, 0), 64, NO_SIGNAL);
    launch(queue, kernel("busy"), reached, 64, NO_SIGNAL);
    while (!__atomic_load_n(reached->words, __ATOMIC_ACQUIRE)) usleep(100);
    usleep(50000);
    end_by(scenario_arguments[0]);
}

/* Prints a line when it is ready, and goes on when it can read one or its input ends. */
static void in_two_halves(void) {
    start();
    launch_and_wait(5, 1);
    puts("ready");
    fflush(stdout);
    getchar();
    gpus[0].executable = load_code(gpus[0].agent, code_object_path);
    launch_and_wait(500, 2);
    puts("finished");
}

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal) { interrupted = write(STDOUT_FILENO, "handled\n", 8); }

static void own_handler(void) {
    struct sigaction now;
    signal(SIGINT, note_interrupt);
    start();
    launch_and_wait(5, 1);
    for (int number = 1; number < 32; number++) {
        sigaction(number, NULL, &now);
        REQUIRE(now.sa_handler == (number == SIGINT ? note_interrupt : SIG_DFL));
    }
    puts("ready");
    fflush(stdout);
    while (!interrupted) usleep(1000);
    usleep(200000); /* time for a second signal, if one were sent */
    exit(3);
}

static void wait_for_children(void) {
    for (int status; wait(&status) > 0;) REQUIRE(status == 0);
}

/* Argument: how many children. Each prints its pid and its waves. */
static void fork_first(void) {
    for (int waves = 1; waves <= number_argument(0); waves++)
        if (!fork()) {
            start();
            launch_and_wait(3, waves);
            printf("%d %d\n", getpid(), waves);
            exit(0);
        }
    wait_for_children();
}

static void fork_later(void) {
    start();
    launch_and_wait(3, 1);
    if (!fork()) exit(0);
    wait_for_children();
    launch_and_wait(3, 2);
}

static void then_exec(void) {
    start();
    launch_and_wait(3, 1);
    execl("/proc/self/exe", "again", code_object_path, "sudden_end", "exit", NULL);
    REQUIRE(0);
}

static void restarts(void) {
    for (int waves = 1; waves <= 3; waves++) {
        start();
        CHECK(hsa_queue_destroy(launch_and_wait(2, waves)));
        CHECK(hsa_executable_destroy(gpus[0].executable));
        CHECK(hsa_shut_down());
    }
}

static void launch_at_exit(void) { launch_and_wait(2, 3); }

/* The handler is registered before the probe's, and so runs after it. */
static void exit_handler(void) {
    atexit(launch_at_exit);
    start();
    launch_and_wait(1, 1);
}

/* Prints the KiB of address space that the process has. */
static void address_space(void) {
    start();
    launch_and_wait(5, 1);
    printf("%ld\n", status_kib("VmSize: %ld"));
}

static void overwrites_tools(void) {
    setenv("HSA_TOOLS_LIB", scenario_arguments[0], 1);
    start();
    launch_and_wait(1, 4);
    puts(getenv("HSA_TOOLS_LIB"));
}

int main(int count, char **words) {
    return run_scenario(count, words,
                        (scenario_t[]){{"sudden_end", sudden_end},
                                       {"end_while_hung", end_while_hung},
                                       {"in_two_halves", in_two_halves},
                                       {"own_handler", own_handler},
                                       {"fork_first", fork_first},
                                       {"fork_later", fork_later},
                                       {"then_exec", then_exec},
                                       {"restarts", restarts},
                                       {"exit_handler", exit_handler},
                                       {"address_space", address_space},
                                       {"overwrites_tools", overwrites_tools},
                                       {0}});
}
