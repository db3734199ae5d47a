/* Threads that make queues at once, with a slow `operator delete` that notices a second delete. */
#include "hsa_support.h"

enum { THREADS = 4, MOST_DELETES = 1 << 16, LARGEST_LIST_BYTES = 64 };
static pthread_barrier_t all_ready;
static _Thread_local int is_making_queue;
static void *_Atomic deleted[MOST_DELETES];
static _Atomic int deletes;

/* Nothing is freed, so no address comes twice by right. */
void sized_delete(void *block, size_t bytes) __asm__("_ZdlPvm");
void sized_delete(void *block, size_t bytes) {
    if (!is_making_queue || !block || bytes > LARGEST_LIST_BYTES) return;
    int place = deletes++;
    deleted[place] = block;
    usleep(5000);
    for (int earlier = 0; earlier < place; earlier++) REQUIRE(deleted[earlier] != block);
}

static void *make_and_use_queue(void *index) {
    pthread_barrier_wait(&all_ready);
    is_making_queue = 1;
    hsa_queue_t *queue = make_queue(64);
    is_making_queue = 0;
    launch(queue, kernel("empty"), NULL, 64, NO_SIGNAL);
    synchronize(queue);
    return NULL;
}

static void at_once(void) {
    start();
    pthread_barrier_init(&all_ready, NULL, THREADS);
    on_threads(THREADS, make_and_use_queue);
}

int main(int count, char **words) {
    return run_scenario(count, words, (scenario_t[]){{"at_once", at_once}, {0}});
}
