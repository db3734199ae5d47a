/* Readies the pages of the files of calls on a thread of its own. Their faults would otherwise be most of
 * what a recorded call costs. The thread exists only while calls come quickly. */
#include <errno.h>
#include <semaphore.h>
#include <time.h>

#include "probe.h"

#define IDLE_SECONDS 1

static void *ready_pages(void *unused) {
    for (struct timespec deadline;;) {
        stream_prepare(&probe.calls);
        if (probe.arguments.header) stream_prepare(&probe.arguments);
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += IDLE_SECONDS;
        if (sem_timedwait(&probe.call_pages.wanted, &deadline)) break;
    }
    __atomic_store_n(&probe.call_pages.has_thread, false, __ATOMIC_RELEASE);
    return unused;
}

void call_pages_hurry(void) {
    int application_errno = errno;
    pthread_t thread;
    if (__atomic_exchange_n(&probe.call_pages.has_thread, true, __ATOMIC_ACQUIRE))
        sem_post(&probe.call_pages.wanted);
    else if (start_thread(&thread, ready_pages, NULL)) pthread_detach(thread);
    errno = application_errno;
}
