/* Plays a script of ROCTx calls and launches. Arguments: where to find ROCTx, then the script's words. */
#include <dlfcn.h>
#include <time.h>

#include "hsa_support.h"

#ifdef LINKED
void roctxMarkA(const char *), roctxRangeStop(uint64_t);
int roctxRangePushA(const char *), roctxRangePop(void);
uint64_t roctxRangeStartA(const char *);
#define FIND(name) (void *)name
#else
#define FIND(name) dlsym(roctx, #name)
#endif

static void *roctx;
static uint64_t process_range;

static void *stop_range(void *unused) {
    ((void (*)(uint64_t))FIND(roctxRangeStop))(process_range);
    return NULL;
}

static long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void play(void) {
    const long begun = milliseconds();
    const char *library = scenario_arguments[0];
    if (*library) REQUIRE((roctx = dlopen(library, RTLD_NOW | RTLD_LOCAL)));
    int (*push)(const char *) = FIND(roctxRangePushA), (*pop)(void) = FIND(roctxRangePop);
    REQUIRE(push);
    hsa_queue_t *queue = NULL;
    for (char **word = scenario_arguments + 1; *word; word++) {
        const char *verb = strsep(word, "="), *text = *word;
        if (!strcmp(verb, "push")) printf("%d\n", push(text));
        if (!strcmp(verb, "pop")) printf("%d\n", pop());
        if (!strcmp(verb, "mark")) ((void (*)(const char *))FIND(roctxMarkA))(text);
        if (!strcmp(verb, "start"))
            process_range = ((uint64_t (*)(const char *))FIND(roctxRangeStartA))(text);
        if (!strcmp(verb, "stop")) on_threads(1, stop_range);
        if (!strcmp(verb, "pause")) ((int (*)(uint64_t))dlsym(roctx, "roctxProfilerPause"))(0);
        if (!strcmp(verb, "resume")) ((int (*)(uint64_t))dlsym(roctx, "roctxProfilerResume"))(0);
        while (!strcmp(verb, "until") && milliseconds() - begun < atoi(text)) usleep(1000);
        if (strcmp(verb, "launch")) continue;
        if (!queue) start(), queue = make_queue(64);
        launch(queue, kernel("empty"), NULL, 64 * atoi(text), NO_SIGNAL);
    }
    if (queue) synchronize(queue);
}

int main(int count, char **words) { return run_scenario(count, words, (scenario_t[]){{"play", play}, {0}}); }
